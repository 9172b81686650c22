package resp

import (
	"context"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
)

// A conn is one client. One goroutine reads a batch of requests, runs them and writes their replies. It has help only
// while the client is slow to read (outbox.go) or a command blocks (block.go).
type conn struct {
	server  *Server
	id      int64
	socket  net.Conn
	direct  *directSocket // nil unless the socket is the system's
	exposed bool          // it came through an address that is not loopback
	created time.Time
	life    context.Context // ends with kill
	end     context.CancelFunc

	// These belong to the connection's goroutine.
	call          command.Call // its DB is the selected database, or EXEC's transaction
	in            parser
	window        window
	unsynced      []unsyncedWrite
	authenticated bool
	quitting      bool // close once the replies are sent
	replies       replyMode
	confirmed     bool // the command has written confirmations, which are sent whatever replies says
	multi         transaction
	subscriptions subscriptions
	streak        streak
	follower      *follower // nil unless it tracks keys; others may read it under the tracker's lock

	// These are safe for any goroutine.
	out         outbox
	wait        waitState
	lastCommand atomic.Pointer[command.Command]
	lastActive  atomic.Int64 // a Duration since the server started
	db          atomic.Int32
	queued      atomic.Int32 // commands since MULTI, or -1

	mu     sync.Mutex
	name   string
	labels labels
}

// replyMode is what CLIENT REPLY chose.
type replyMode uint8

const (
	repliesOn replyMode = iota
	repliesOff
	skipNextReply
	skipThisReply
)

// onConn makes the Run of a command that works on its connection. Such a command must have the flag NoScript.
func onConn(run func(c *conn, args []string) error) func(*command.Call) error {
	return func(call *command.Call) error { return run(call.Conn.(*conn), call.Args) }
}

func newConn(s *Server, socket net.Conn, exposed bool) *conn {
	c := &conn{server: s, socket: socket, direct: newDirectSocket(socket), exposed: exposed, created: time.Now()}
	c.life, c.end = context.WithCancel(context.Background())
	c.call.DB, c.call.Conn = s.cache.Commands, c
	c.in.buffers, c.call.Reply.Buffers, c.out.pushes.Buffers = &s.buffers, &s.buffers, &s.buffers
	c.out.progress = make(chan struct{}, 1)
	c.queued.Store(-1)
	c.lastActive.Store(int64(s.uptime()))
	c.prepareToBlock()
	return c
}

// kill closes the connection at once, without sending what is pending. Any goroutine may call it, under any lock.
func (c *conn) kill() {
	c.end()
	_ = c.socket.Close() // nobody is left to tell
}

func (c *conn) killed() bool { return c.life.Err() != nil }

func (c *conn) serve() {
	defer c.release()
	defer func() {
		if cause := recover(); cause != nil {
			c.server.options.Logger.Error("seawall: a command panicked, and its connection was closed",
				"client", c.id, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	for !c.ended() {
		n, err := c.read(c.in.space())
		c.in.received(n)
		c.server.stats.bytesIn.Add(int64(n))
		c.runBatch()
		c.quitting = c.quitting || err != nil
	}
	c.subscriptions.close()
	c.awaitBacklog(0)
}

// runBatch runs the requests that have arrived whole, and sends their replies.
func (c *conn) runBatch() {
	c.server.tracker.flush()
	c.holdPushes()
	c.call.Reply.Limit = c.server.limits.reply()
	c.streak.since = c.server.uptime()
	for more := true; more && !c.ended(); {
		err := c.openWindow()
		requests := c.window.requests
		for i := 0; i < len(requests) && !c.ended(); i++ {
			c.collectPushes()
			if c.handle(&requests[i]); len(c.call.Reply.Buf) >= flushAt {
				c.flush()
				c.awaitBacklog(c.backlogLimit())
				c.holdPushes()
				c.streak.since = c.server.uptime()
			}
		}
		c.closeWindow()
		if more = len(requests) > 0 && c.in.pending(); err != nil && !c.ended() {
			c.replyError(err)
			c.quitting = true
		}
	}
	c.multi.ownQueue()
	c.flush()
	c.awaitBacklog(c.backlogLimit())
}

func (c *conn) ended() bool { return c.quitting || c.killed() }

// release frees all that the connection has, and waits for its other goroutines.
func (c *conn) release() {
	c.window.turn.leave()
	c.kill()
	c.subscriptions.close()
	c.server.tracker.unfollow(c)
	c.endTransaction()
	c.endWait()
	c.awaitReader()
	c.awaitWriter()
}
