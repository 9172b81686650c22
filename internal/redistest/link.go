package redistest

import (
	"bufio"
	"context"
	"net"
	"strings"
	"sync/atomic"
)

// link is one connection through a proxy.
type link struct {
	proxy          *Proxy
	addr           string
	client, server *net.TCPConn
	subscribed     atomic.Bool
	dropped        atomic.Pointer[chan struct{}] // set once no more replies may pass
}

// connect returns a link to a server, and the client's end of it. That is a real socket, since clients look at
// theirs to see whether an idle connection is alive.
func (p *Proxy) connect(ctx context.Context, addr string) (*link, net.Conn, error) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, nil, err
	}
	near, far, err := socketPair()
	if err != nil {
		server.Close()
		return nil, nil, err
	}
	l := &link{proxy: p, addr: addr, client: far, server: server.(*net.TCPConn)}
	return l, &countingConn{TCPConn: near, link: l}, nil
}

func socketPair() (near, far *net.TCPConn, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if near, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		return nil, nil, err
	}
	if far, err = listener.AcceptTCP(); err != nil {
		near.Close()
		return nil, nil, err
	}
	return near, far, nil
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

// relayCommands ends by closing its half of the connection. The server runs what it has and hangs up, which ends
// relayReplies.
func (l *link) relayCommands() {
	defer func() { _ = l.server.CloseWrite() }()
	reader := bufio.NewReaderSize(l.client, 64<<10)
	var batch []byte
	for {
		command, err := Read(reader)
		if err != nil || len(command.Elems) == 0 {
			return
		}
		args := command.Strings()
		batch = appendCommand(batch, args)
		args[0] = strings.ToLower(args[0])
		if strings.HasSuffix(args[0], "subscribe") {
			l.subscribed.Store(true)
		}
		if l.dropped.Load() == nil {
			if done := l.proxy.takeDrop(args); done != nil {
				l.dropped.Store(&done)
			}
		}
		if reader.Buffered() > 0 {
			continue
		}
		if !l.proxy.admit(l) {
			return
		}
		if _, err := l.server.Write(batch); err != nil || l.dropped.Load() != nil {
			return
		}
		batch = batch[:0]
	}
}

func (l *link) relayReplies() {
	buffer := make([]byte, 16<<10)
	for {
		n, err := l.server.Read(buffer)
		if !l.proxy.admit(l) || err != nil {
			break
		}
		if l.dropped.Load() == nil {
			if _, err := l.client.Write(buffer[:n]); err != nil {
				break
			}
		}
	}
	if done := l.dropped.Load(); done != nil {
		close(*done)
	}
	l.close()
	l.proxy.change(func() { delete(l.proxy.links, l) })
}

// countingConn counts a round trip whenever the client turns from reading to writing. Counting at the client's end
// keeps a long pipeline one trip, however its bytes and replies interleave on the way.
type countingConn struct {
	*net.TCPConn
	link    *link
	writing atomic.Bool
}

func (c *countingConn) Read(b []byte) (int, error) {
	c.writing.Store(false)
	return c.TCPConn.Read(b)
}

func (c *countingConn) Write(b []byte) (int, error) {
	if l := c.link; !c.writing.Swap(true) && !l.subscribed.Load() {
		l.proxy.change(func() { l.proxy.trips[l.addr]++ })
	}
	return c.TCPConn.Write(b)
}
