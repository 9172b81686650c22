package resp

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/types"
)

// waitState is for commands that block. While one sleeps, another goroutine reads ahead, to see the client leave. That
// reader's last read outlasts the wait, and the connection takes its input from it until it has ended.
type waitState struct {
	waiter    command.Waiter
	readAhead bool // input may come from the reader; only the connection's goroutine uses it
	blocked   atomic.Bool

	mu      sync.Mutex // for these, and for changes of blocked
	changed sync.Cond
	cancel  context.CancelCauseFunc // of waiter.Context
	reading bool
	input   bytes.Buffer
	err     error // that ended the input
}

func (c *conn) prepareToBlock() {
	w := &c.wait
	w.changed.L = &w.mu
	w.waiter.BeforeWait, w.waiter.Probe = c.beginWait, c.probe
}

// runBlocking is run for a command that may block. It reports whether it did, and so sent the replies before its own.
func (c *conn) runBlocking(cmd *command.Command, args []string) bool {
	w := &c.wait
	if w.waiter.Context == nil || w.waiter.Context.Err() != nil {
		w.waiter.Context, w.cancel = context.WithCancelCause(c.life)
	}
	w.waiter.Blocking, c.call.Waiter = types.Blocking(c.call.DB), &w.waiter
	c.run(cmd, args)
	c.call.Waiter = nil
	if !c.endWait() {
		return false
	}
	c.holdPushes()
	c.streak.since = c.server.uptime()
	return true
}

func (c *conn) beginWait() {
	w := &c.wait
	c.settle()
	c.lastActive.Store(int64(c.server.uptime()))
	w.mu.Lock()
	c.server.stats.blocked.Add(1)
	w.blocked.Store(true)
	ended := w.err != nil
	if !ended && !w.reading {
		w.reading, w.readAhead = true, true
		go c.readWhileBlocked()
	}
	w.mu.Unlock()
	if c.flush(); ended {
		c.end()
	}
}

// endWait reports whether the client was blocked.
func (c *conn) endWait() bool {
	w := &c.wait
	if !w.blocked.Load() {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blocked.Store(false)
	c.server.stats.blocked.Add(-1)
	return true
}

// unblock ends the client's wait, and reports whether it had one. The cause ErrNotFound gives the reply of a timeout,
// and a command.Error gives itself. Any goroutine may call it.
func (c *conn) unblock(cause error) bool {
	w := &c.wait
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.blocked.Load() || w.waiter.Context.Err() != nil {
		return false
	}
	w.cancel(cause)
	return true
}

// probe keeps an element from a client that has left, even if the reader has not seen that yet.
func (c *conn) probe() {
	if c.wait.blocked.Load() && c.direct != nil && c.direct.peerClosed() {
		c.end()
	}
}

func (c *conn) readWhileBlocked() {
	w, buf := &c.wait, make([]byte, firstBuffer)
	for more := true; more; {
		n, err := c.socket.Read(buf)
		w.mu.Lock()
		w.input.Write(buf[:n])
		if w.err = err; err != nil && w.blocked.Load() {
			c.end()
		} else if w.input.Len() > requestLimit(c.server.limits.bulk.Load()) {
			c.server.stats.inputDisconnects.Add(1)
			c.end()
		}
		more = w.blocked.Load() && !c.killed()
		w.reading = more
		w.changed.Broadcast()
		w.mu.Unlock()
	}
}

// read returns the client's next bytes.
func (c *conn) read(buf []byte) (int, error) {
	if c.wait.readAhead {
		if n, err := c.takeReadAhead(buf); n > 0 || err != nil {
			return n, err
		}
	}
	if c.direct != nil {
		return c.direct.read(buf)
	}
	return c.socket.Read(buf)
}

// takeReadAhead returns nothing once the reader has ended and what it read has been taken.
func (c *conn) takeReadAhead(buf []byte) (int, error) {
	w := &c.wait
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.reading && w.input.Len() == 0 {
		w.changed.Wait()
	}
	if n, _ := w.input.Read(buf); n > 0 {
		if w.input.Len() == 0 {
			w.input = bytes.Buffer{}
		}
		return n, nil
	}
	w.readAhead = false
	return 0, w.err
}

// awaitReader needs the socket closed.
func (c *conn) awaitReader() {
	w := &c.wait
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.reading {
		w.changed.Wait()
	}
}
