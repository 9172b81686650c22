package resp

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
)

const (
	flushAt  = keptBuffer / 2   // replies are sent before the end of a batch once there are so many bytes
	maxWrite = 64 << 10         // so that a slow client's progress shows
	patience = 10 * time.Second // with a client that reads nothing
)

// An outbox is what a client has yet to be sent. Nobody who adds to it waits for the client: what the socket does not
// take at once is queued, and a goroutine writes the queue for as long as it is not empty.
//
// A push that comes while the connection runs a batch is held, and joins the replies between two commands. So it
// follows the reply of every command that began before it, and precedes that of every command that begins after it.
type outbox struct {
	anyHeld  atomic.Bool
	backlog  atomic.Int64  // bytes queued or being written
	progress chan struct{} // has a token if backlog has fallen
	writer   sync.WaitGroup

	mu      sync.Mutex
	pushes  command.Reply // those held, or else those that follow the queue; its RESP3 is the connection's
	holding bool
	queue   [][]byte
	sent    int    // of the queue's first buffer
	spare   []byte // an empty buffer that the writer has finished with
	pushed  int64  // at most so much of the backlog is pushes
	writing bool
}

// push sends the client what write writes, and reports whether it is still connected. Any goroutine may call it, under
// any lock.
func (c *conn) push(write func(*command.Reply)) bool {
	o := &c.out
	o.mu.Lock()
	defer o.mu.Unlock()
	if c.killed() {
		return false
	}
	if o.pushed+int64(len(o.pushes.Buf)) > c.server.limits.pushBacklog.Load() {
		c.dropForBacklog()
		return false
	}
	switch write(&o.pushes); {
	case o.holding:
		o.anyHeld.Store(true)
	case len(o.pushes.Buf) >= flushAt:
		c.enqueuePushes()
	default:
		c.startWriter()
	}
	return true
}

func (c *conn) dropForBacklog() {
	if !c.killed() {
		c.server.stats.slowDisconnects.Add(1)
		c.kill()
	}
}

// holdPushes holds them until the next flush.
func (c *conn) holdPushes() {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	c.enqueuePushes()
	c.out.holding = true
}

// enqueuePushes queues those that are not held, under the lock.
func (c *conn) enqueuePushes() {
	if o := &c.out; !o.holding && len(o.pushes.Buf) > 0 {
		o.pushed += int64(len(o.pushes.Buf))
		o.pushes.Buf = c.enqueueBytes(o.pushes.Buf, 0)
	}
}

// collectPushes adds the held pushes to the replies, unless those end in the middle of EXEC's.
func (c *conn) collectPushes() {
	if c.out.anyHeld.Load() && !c.multi.running {
		c.out.mu.Lock()
		defer c.out.mu.Unlock()
		c.takeHeld()
	}
}

func (c *conn) takeHeld() {
	c.call.Reply.Buf = append(c.call.Reply.Buf, c.out.pushes.Buf...)
	c.out.pushes.Buf = c.server.buffers.Emptied(c.out.pushes.Buf)
	c.out.anyHeld.Store(false)
}

// setRESP3 chooses the protocol of what is written from now on.
func (c *conn) setRESP3(on bool) {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	if !c.multi.running && c.replies == repliesOn { // or they would be dropped with the reply
		c.takeHeld()
	}
	c.call.Reply.RESP3, c.out.pushes.RESP3 = on, on
}

// flush sends the replies and the held pushes.
func (c *conn) flush() {
	c.pause()
	c.server.tracker.flush()
	c.settle()
	o, reply := &c.out, &c.call.Reply
	o.mu.Lock()
	defer o.mu.Unlock()
	c.enqueuePushes()
	if o.holding = false; o.anyHeld.Load() {
		c.takeHeld()
	}
	sent := 0
	if len(reply.Buf) > 0 && !o.writing && c.direct != nil {
		sent = c.direct.tryWrite(reply.Buf)
		c.server.stats.bytesOut.Add(int64(sent))
	}
	reply.Buf = c.enqueueBytes(reply.Buf, sent)
}

// enqueueBytes queues buf, under the lock, and returns an empty buffer to take its place. Its first bytes may have been
// sent if there is no writer.
func (c *conn) enqueueBytes(buf []byte, sent int) []byte {
	o := &c.out
	if len(buf) == sent || c.killed() {
		return c.server.buffers.Emptied(buf)
	}
	o.backlog.Add(int64(len(buf) - sent))
	c.startWriter()
	if last := len(o.queue) - 1; last >= 0 && len(o.queue[last])+len(buf) <= keptBuffer {
		o.queue[last] = append(o.queue[last], buf...)
		return c.server.buffers.Emptied(buf)
	}
	o.queue, o.sent = append(o.queue, buf), o.sent+sent
	buf, o.spare = o.spare, nil
	return buf
}

func (c *conn) startWriter() {
	if !c.out.writing {
		c.out.writing = true
		c.out.writer.Go(c.writeQueue)
	}
}

func (c *conn) writeQueue() {
	runtime.Gosched() // others that are ready to run may add to this write
	for piece := c.nextPiece(0); piece != nil; piece = c.nextPiece(len(piece)) {
		n, err := c.socket.Write(piece)
		if c.server.stats.bytesOut.Add(int64(n)); err != nil {
			c.kill()
		}
	}
}

// nextPiece accounts for so many bytes written, and returns those to write next, or nil if the writer is to end.
func (c *conn) nextPiece(written int) []byte {
	o := &c.out
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pushed = min(o.pushed, o.backlog.Add(-int64(written)))
	select {
	case o.progress <- struct{}{}:
	default:
	}
	if o.sent += written; written > 0 && o.sent == len(o.queue[0]) {
		o.spare, o.sent = c.server.buffers.Emptied(o.queue[0]), 0
		o.queue[0], o.queue = nil, o.queue[1:]
	}
	if c.enqueuePushes(); len(o.queue) == 0 || c.killed() {
		o.queue, o.writing = nil, false
		return nil
	}
	rest := o.queue[0][o.sent:]
	return rest[:min(len(rest), maxWrite)]
}

func (c *conn) backlogLimit() int64 {
	if c.needsAuth() {
		return strangerBacklog
	}
	return c.server.limits.replyBacklog.Load()
}

// awaitBacklog waits until at most limit bytes are unsent, or the client has been dropped for not reading them.
func (c *conn) awaitBacklog(limit int64) {
	for c.out.backlog.Load() > limit && !c.killed() {
		select {
		case <-c.out.progress:
		case <-c.life.Done():
		case <-time.After(patience):
			c.dropForBacklog()
		}
	}
}

// awaitWriter needs the connection killed, after which no writer starts.
func (c *conn) awaitWriter() {
	c.holdPushes() // waits for a push that is starting one
	c.out.writer.Wait()
}
