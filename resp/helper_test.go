package resp

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a server and its cache, which are closed when the test ends.
type rig struct {
	*Server
	t testing.TB
}

func newRig(t testing.TB, cache seawall.Options, options Options) rig {
	s, err := New(cachetest.Open(t, cache), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return rig{s, t}
}

// inBubble runs a test under synctest.
func inBubble(t *testing.T, options Options, test func(*testing.T, rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, seawall.Options{}, options)) })
}

// A peer is a client that deals in the protocol's text, with a space for each "\r\n" of a reply.
type peer struct {
	net.Conn
	t      testing.TB
	reader *bufio.Reader
}

func (r rig) peerOn(socket net.Conn) *peer {
	r.t.Cleanup(func() { socket.Close() })
	require.NoError(r.t, socket.SetDeadline(time.Now().Add(2*time.Minute)))
	return &peer{socket, r.t, bufio.NewReader(socket)}
}

// pipe connects in memory, without any buffer.
func (r rig) pipe() *peer {
	near, far := net.Pipe()
	go r.ServeConn(far)
	return r.peerOn(near)
}

// listen returns a function that connects over loopback TCP.
func (r rig) listen() func() *peer {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	served := make(chan error, 1)
	go func() { served <- r.Serve(l) }()
	r.t.Cleanup(func() {
		assert.NoError(r.t, r.Close())
		assert.NoError(r.t, <-served)
	})
	return func() *peer { return r.peerOn(cachetest.Must(net.Dial("tcp", l.Addr().String()))) }
}

func encode(args ...string) string {
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return string(request)
}

func (p *peer) raw(text string) {
	p.t.Helper()
	_, err := io.WriteString(p, text)
	require.NoError(p.t, err)
}

// send pipelines commands, which are separated by "; ".
func (p *peer) send(commands string) {
	p.t.Helper()
	var request strings.Builder
	for command := range strings.SplitSeq(commands, "; ") {
		request.WriteString(encode(strings.Split(command, " ")...))
	}
	p.raw(request.String())
}

// expect reads as many lines as want has.
func (p *peer) expect(want string) {
	p.t.Helper()
	var got strings.Builder
	for got.Len() <= len(want) {
		line, err := p.reader.ReadString('\n')
		require.NoError(p.t, err, "after %.200q, of %.200q", got.String(), want)
		got.WriteString(strings.TrimSuffix(line, "\r\n") + " ")
	}
	require.Equal(p.t, want+" ", got.String())
}

func (p *peer) check(commands, want string) {
	p.t.Helper()
	p.send(commands)
	p.expect(want)
}

// skipTo reads up to and with a line.
func (p *peer) skipTo(last string) {
	p.t.Helper()
	for line := ""; line != last+"\r\n"; {
		var err error
		line, err = p.reader.ReadString('\n')
		require.NoError(p.t, err)
	}
}

func (p *peer) useRESP3() *peer {
	p.send("HELLO 3")
	p.skipTo("*0")
	return p
}

func (p *peer) expectEnd() {
	p.t.Helper()
	rest, err := io.ReadAll(p.reader)
	require.NoError(p.t, err)
	require.Empty(p.t, string(rest))
}
