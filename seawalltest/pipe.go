package seawalltest

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// pipeBuffer is how many bytes can be on their way in each direction.
const pipeBuffer = 1 << 20

// A pipe is an end of a connection in memory. Unlike [net.Pipe] it has buffers, as clients expect of a socket.
type pipe struct {
	changed *sync.Cond // of both ends; its lock guards them
	peer    *pipe
	addr    net.Addr

	inbox           bytes.Buffer
	closed          bool
	readBy, writeBy time.Time
}

// newPipe returns the ends of a connection that seems to come from a port on loopback.
func newPipe(port int) (client, server *pipe) {
	const redisPort = 6379
	changed, loopback := sync.NewCond(new(sync.Mutex)), net.IPv4(127, 0, 0, 1)
	client = &pipe{changed: changed, addr: &net.TCPAddr{IP: loopback, Port: port}}
	server = &pipe{changed: changed, addr: &net.TCPAddr{IP: loopback, Port: redisPort}, peer: client}
	client.peer = server
	return client, server
}

// lock returns the function that unlocks, and wakes whoever waits.
func (p *pipe) lock() (unlock func()) {
	p.changed.L.Lock()
	return func() {
		p.changed.L.Unlock()
		p.changed.Broadcast()
	}
}

// await returns once ready says so or the peer has closed. It fails if this end is closed, or at the deadline.
func (p *pipe) await(op string, deadline *time.Time, ready func() bool) error {
	for {
		switch {
		case p.closed:
			return p.failure(op, net.ErrClosed)
		case !deadline.IsZero() && time.Until(*deadline) <= 0:
			return p.failure(op, os.ErrDeadlineExceeded)
		case p.peer.closed || ready():
			return nil
		case deadline.IsZero():
			p.changed.Wait()
		default:
			alarm := time.AfterFunc(time.Until(*deadline), func() { p.lock()() })
			p.changed.Wait()
			alarm.Stop()
		}
	}
}

func (p *pipe) failure(op string, cause error) error {
	return &net.OpError{Op: op, Net: "tcp", Source: p.addr, Addr: p.peer.addr, Err: cause}
}

func (p *pipe) Read(b []byte) (int, error) {
	defer p.lock()()
	if err := p.await("read", &p.readBy, func() bool { return p.inbox.Len() > 0 || len(b) == 0 }); err != nil {
		return 0, err
	}
	return p.inbox.Read(b)
}

func (p *pipe) Write(b []byte) (written int, err error) {
	defer p.lock()()
	for out := &p.peer.inbox; written < len(b); p.changed.Broadcast() {
		if err := p.await("write", &p.writeBy, func() bool { return out.Len() < pipeBuffer }); err != nil {
			return written, err
		}
		if p.peer.closed {
			return written, io.EOF // which clients know as a reason to reconnect
		}
		n, _ := out.Write(b[written:min(len(b), written+pipeBuffer-out.Len())])
		written += n
	}
	return written, nil
}

func (p *pipe) Close() error {
	defer p.lock()()
	p.closed = true
	return nil
}

func (p *pipe) LocalAddr() net.Addr  { return p.addr }
func (p *pipe) RemoteAddr() net.Addr { return p.peer.addr }

func (p *pipe) SetDeadline(t time.Time) error {
	defer p.lock()()
	p.readBy, p.writeBy = t, t
	return nil
}

func (p *pipe) SetReadDeadline(t time.Time) error {
	defer p.lock()()
	p.readBy = t
	return nil
}

func (p *pipe) SetWriteDeadline(t time.Time) error {
	defer p.lock()()
	p.writeBy = t
	return nil
}
