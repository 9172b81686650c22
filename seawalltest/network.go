package seawalltest

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"sync"
	"syscall"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/resp"
)

// Addr returns the address on loopback at which the cache speaks Redis's protocol. The first call begins to listen.
// Inside testing/synctest, use [Cache.Dial] instead.
func (c *Cache) Addr() string {
	c.t.Helper()
	addr, err := c.network.listen()
	if err != nil {
		c.t.Fatalf("seawalltest: %v", err)
	}
	return addr
}

// Dial returns a connection to the cache that is in memory, so it also works inside testing/synctest. It ignores the
// network and the address, and fits the Dialer option of go-redis. Inside a bubble, also give go-redis a numeric Addr,
// such as "127.0.0.1:0", or it asks the system's resolver for "localhost".
func (c *Cache) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.network.dial()
}

// DialRueidis is [Cache.Dial] for the DialCtxFn option of rueidis and valkey-go.
func (c *Cache) DialRueidis(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
	return c.Dial(ctx, "tcp", addr)
}

// A network is a cache's server, which starts when it is first needed, and the ways to it.
type network struct {
	cache     *seawall.Cache
	options   resp.Options
	failures  failures
	accepting sync.WaitGroup

	mu           sync.Mutex
	server       *resp.Server
	listener     net.Listener
	conns        map[net.Conn]chan struct{} // each is closed once the server is done with its connection
	dialed       int
	down, closed bool
}

// start needs the lock, once the network is shared.
func (n *network) start() (err error) {
	if n.closed {
		return seawall.ErrClosed
	}
	if n.server == nil {
		options := n.options
		options.Intercept = n.intercept
		n.conns = map[net.Conn]chan struct{}{}
		n.server, err = resp.New(n.cache, options)
	}
	return err
}

func (n *network) listen() (addr string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return "", seawall.ErrClosed
	}
	if n.listener == nil {
		var config net.ListenConfig
		config.SetMultipathTCP(false) // it costs time, and is of no use on loopback
		if n.listener, err = config.Listen(context.Background(), "tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
		n.accepting.Go(n.accept)
	}
	return n.listener.Addr().String(), nil
}

func (n *network) accept() {
	defer n.listener.Close() // so that clients fail rather than wait, should Accept have failed
	for {
		conn, err := n.listener.Accept()
		if err != nil {
			return
		}
		n.mu.Lock()
		n.serve(conn)
		n.mu.Unlock()
	}
}

func (n *network) dial() (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.start(); err != nil {
		return nil, err
	}
	const firstPort, ports = 10_000, 50_000
	n.dialed++
	client, server := newPipe(firstPort + n.dialed%ports)
	if !n.serve(server) {
		return nil, client.failure("dial", syscall.ECONNREFUSED)
	}
	return client, nil
}

// serve hands a connection to the server, or closes it and reports false. It needs the lock.
func (n *network) serve(conn net.Conn) bool {
	if n.down || n.start() != nil {
		_ = conn.Close()
		return false
	}
	done := make(chan struct{})
	n.conns[conn] = done
	go func() {
		defer close(done)
		n.server.ServeConn(conn)
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.conns, conn)
	}()
	return true
}

// drop closes the connections, and waits until the server has forgotten them.
func (n *network) drop() {
	n.mu.Lock()
	conns := maps.Clone(n.conns)
	n.mu.Unlock()
	for conn := range conns {
		_ = conn.Close()
	}
	for _, done := range conns {
		<-done
	}
}

func (n *network) setDown(down bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = down
}

func (n *network) close() {
	n.mu.Lock()
	n.closed = true // so neither the listener nor the server changes any more
	n.mu.Unlock()
	if n.listener != nil {
		_ = n.listener.Close()
		n.accepting.Wait()
	}
	if n.server != nil {
		_ = n.server.Close()
	}
	n.drop()
}
