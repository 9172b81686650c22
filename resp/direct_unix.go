//go:build unix

package resp

import (
	"cmp"
	"errors"
	"io"
	"net"
	"syscall"
)

// A directSocket does what a net.Conn cannot: it writes without waiting, and looks without reading.
type directSocket struct {
	raw     syscall.RawConn
	in, out exchange
}

// An exchange is the argument, the results and the closure of a system call, which would otherwise be allocated each time.
type exchange struct {
	buf  []byte
	n    int
	err  error
	call func(fd uintptr) (done bool)
}

const (
	maxDirect = 256 << 10 // bounds the time that one call keeps its thread from the scheduler
	maxTry    = 2 << 20   // and the time that tryWrite's caller holds its lock
)

func (e *exchange) run(through func(func(uintptr) bool) error, buf []byte) (int, error) {
	e.buf, e.n, e.err = buf[:min(len(buf), maxDirect)], 0, nil
	err := through(e.call)
	e.buf = nil
	return max(e.n, 0), cmp.Or(err, e.err)
}

// newDirectSocket returns nil for anything but the system's own sockets: a wrapper must see every byte.
func newDirectSocket(socket net.Conn) *directSocket {
	var (
		raw syscall.RawConn
		err = errors.ErrUnsupported
	)
	switch socket := socket.(type) {
	case *net.TCPConn:
		raw, err = socket.SyscallConn()
	case *net.UnixConn:
		raw, err = socket.SyscallConn()
	}
	if err != nil {
		return nil
	}
	d := &directSocket{raw: raw}
	d.in.call = func(fd uintptr) bool {
		for d.in.err = syscall.EINTR; errors.Is(d.in.err, syscall.EINTR); {
			d.in.n, d.in.err = sysRead(int(fd), d.in.buf)
		}
		return !errors.Is(d.in.err, syscall.EAGAIN)
	}
	d.out.call = func(fd uintptr) bool {
		d.out.n, d.out.err = sysWrite(int(fd), d.out.buf)
		return true
	}
	return d
}

func (d *directSocket) read(buf []byte) (int, error) {
	n, err := d.in.run(d.raw.Read, buf)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

// tryWrite returns how much of data the socket took. A lasting error is left for whoever writes the rest.
func (d *directSocket) tryWrite(data []byte) (sent int) {
	for n := maxDirect; n == maxDirect && sent < min(len(data), maxTry); sent += n {
		n, _ = d.out.run(d.raw.Write, data[sent:])
	}
	return sent
}

// peerClosed reports whether the next read would find the connection's end. Any goroutine may call it.
func (d *directSocket) peerClosed() (closed bool) {
	err := d.raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		closed = err == nil && n == 0 || errors.Is(err, syscall.ECONNRESET)
	})
	return closed || err != nil
}
