package resp

import (
	"log/slog"
	"net"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestNewRefusesBadOptions(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	for _, options := range []Options{{MaxClients: -1}, {MaxBulk: -1}, {MaxBulk: 1 << 30}, {MaxBacklog: -1}, {ScriptTimeout: -1}} {
		_, err := New(cache, options)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	}
	_, err := New(nil, Options{})
	assert.ErrorIs(t, err, seawall.ErrInvalid)
	require.NoError(t, cache.Close())
	_, err = New(cache, Options{})
	assert.ErrorIs(t, err, seawall.ErrClosed)
}

// Both claim to be reachable from anywhere, and are not.
type (
	publicListener struct{ net.Listener }
	publicConn     struct{ net.Conn }
)

func (publicListener) Addr() net.Addr   { return &net.TCPAddr{IP: net.IPv4zero} }
func (publicConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func (r rig) publicPipe() *peer {
	near, far := net.Pipe()
	go r.ServeConn(publicConn{far})
	return r.peerOn(near)
}

func TestOnlyLoopbackIsServedWithoutAPassword(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	assert.ErrorIs(t, r.Serve(publicListener{cachetest.Must(net.Listen("tcp", "127.0.0.1:0"))}), seawall.ErrInvalid)
	r.publicPipe().expect("-" + string(errDenied))

	require.NoError(t, r.setPassword("secret"))
	r.publicPipe().check("AUTH secret", "+OK")
	assert.Error(t, r.setPassword(""))
}

func TestHTTPRequestRunsNothing(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		for _, head := range []string{"POST / HTTP/1.1\r\n", "PUT / HTTP/1.1\r\nHost: localhost\r\n"} {
			p := r.pipe()
			p.raw(head + "\r\nSET a 1\r\n")
			p.expectEnd()
		}
		r.pipe().check("DBSIZE", ":0")
	})
}

func TestProtocolErrorFollowsEarlierRepliesAndCloses(t *testing.T) {
	inBubble(t, Options{MaxBulk: 10}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.raw("PING\r\n*1\r\n$11\r\n")
		p.expect("+PONG -ERR Protocol error: invalid bulk length")
		p.expectEnd()
	})
}

func TestClientsAreLimited(t *testing.T) {
	inBubble(t, Options{MaxClients: 1}, func(_ *testing.T, r rig) {
		first := r.pipe()
		first.check("PING", "+PONG")
		r.pipe().expect("-" + string(errMaxClients))
		first.check("QUIT", "+OK")
		synctest.Wait()
		r.pipe().check("PING", "+PONG")
	})
}

func TestLongPipelineNeedsNoReader(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	echo := strings.Repeat("x", 4000)
	for _, p := range []*peer{r.pipe(), r.listen()()} {
		var requests strings.Builder
		for i := range 5000 {
			requests.WriteString(encode("ECHO", echo+strconv.Itoa(1000+i)))
		}
		p.raw(requests.String())
		if tcp, ok := p.Conn.(*net.TCPConn); ok {
			require.NoError(t, tcp.CloseWrite())
		}
		for i := range 5000 {
			p.expect("$4004 " + echo + strconv.Itoa(1000+i))
		}
	}
}

func TestBacklogSlowsAReaderAndDropsOneThatStops(t *testing.T) {
	inBubble(t, Options{MaxBacklog: 1000}, func(t *testing.T, r rig) {
		value := strings.Repeat("x", 100_000)
		require.NoError(t, r.cache.Set("a", value, 0))
		p := r.pipe()
		p.send(strings.Repeat("GET a; ", 9) + "DEL a")
		for range 3 {
			time.Sleep(patience - 1)
			assert.Less(t, r.client(1).out.backlog.Load(), int64(2*len(value)))
			p.expect("$100000 " + value)
		}
		time.Sleep(patience + 1)
		assert.Empty(t, r.clients())
	})
}

func TestEndlessReplyDropsTheClient(t *testing.T) {
	inBubble(t, Options{MaxBulk: 1000, MaxBacklog: 1000}, func(t *testing.T, r rig) {
		require.NoError(t, r.cache.Set("a", strings.Repeat("x", 1000), 0))
		p := r.pipe()
		p.send("MGET" + strings.Repeat(" a", 100))
		p.expectEnd()
	})
}

func TestIdleConnectionKeepsLittle(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		before := cachetest.LiveHeap()
		p.send("SET small 1; ECHO " + strings.Repeat("x", 8<<20) + "; PING")
		p.skipTo("+PONG")
		synctest.Wait()
		assert.Less(t, cachetest.LiveHeap()-before, int64(1<<20))
	})
}

func TestPanicClosesOnlyItsConnection(t *testing.T) {
	var log strings.Builder
	options := Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	inBubble(t, options, func(t *testing.T, r rig) {
		r.table.Lookup("auth").Run = onConn(func(*conn, []string) error { panic("broken") })
		other, p := r.pipe(), r.pipe()
		p.send("WATCH a; MULTI; SET a 1; AUTH x; EXEC")
		p.expectEnd()
		other.check("GET a; SET a 2", "$-1 +OK")
		assert.Contains(t, log.String(), "broken")
	})
}

func TestClosingEndsEveryKindOfClient(t *testing.T) {
	for _, closer := range []func(rig) error{rig.Close, func(r rig) error { return r.cache.Close() }} {
		inBubble(t, Options{}, func(t *testing.T, r rig) {
			idle := r.pipe()
			for _, commands := range []string{"BLPOP a 0", "SUBSCRIBE a", "WATCH a; MULTI", "QUIT"} {
				r.pipe().send(commands)
			}
			synctest.Wait()
			start := time.Now()
			require.NoError(t, closer(r))
			assert.Zero(t, time.Since(start))
			assert.Empty(t, r.conns)
			idle.expectEnd()
			near, far := net.Pipe()
			r.ServeConn(far)
			_, err := near.Read(nil)
			assert.Error(t, err)
		})
	}
}

func TestCommandsAndErrorsAreCounted(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.send("SET a x; SET a x; SET; MULTI; LPOP a; SET a y; EXEC; NOPE; PING")
		p.skipTo("+PONG")
		for name, want := range map[string][3]int64{"set": {3, 1, 0}, "lpop": {1, 0, 1}, "exec": {1, 0, 0}} {
			got := &r.stats.commands[r.table.Lookup(name).Index()]
			assert.Equal(t, want, [3]int64{got.calls.Load(), got.rejected.Load(), got.failed.Load()}, name)
		}
		assert.Equal(t, map[string]int64{"ERR": 2, "WRONGTYPE": 1}, r.stats.errorCounts())
		r.stats.reset()
		assert.Empty(t, r.stats.errorCounts())
	})
}

func BenchmarkPipeline(b *testing.B) {
	p := newRig(b, seawall.Options{}, Options{}).listen()()
	const depth = 128
	requests, replies := []byte(strings.Repeat(encode("SET", "key:000000000001", "xxx"), depth)), depth*len("+OK\r\n")
	b.ReportAllocs()
	for i := 0; i < b.N; i += depth {
		cachetest.Must(p.Write(requests))
		cachetest.Must(p.reader.Discard(replies))
	}
}

func BenchmarkNewAndClose(b *testing.B) {
	cache := cachetest.Open(b, seawall.Options{})
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, cachetest.Must(New(cache, Options{})).Close())
	}
}

func TestClientsThatShareLargeBuffersGetTheirOwnBytes(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	peers := []*peer{r.listen()(), r.pipe(), r.pipe()}
	for _, size := range []int{70_000, 300_000, 100_000, 300_000} {
		value := func(i int) string { return strings.Repeat(strconv.Itoa(i), size) }
		for i, p := range peers {
			p.send("ECHO " + value(i))
		}
		for i, p := range peers {
			p.expect("$" + strconv.Itoa(size) + " " + value(i))
		}
	}
}
