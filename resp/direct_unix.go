//go:build unix

package resp

import (
	"errors"
	"net"
	"syscall"
)

// A directSocket does what a net.Conn cannot: it writes without waiting, and looks without reading.
type directSocket struct {
	raw syscall.RawConn

	// tryWrite's argument, result and closure, which would otherwise be allocated at each call.
	data    []byte
	written int
	write   func(fd uintptr) bool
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
	d.write = func(fd uintptr) bool {
		d.written, _ = syscall.Write(int(fd), d.data)
		return true
	}
	return d
}

// tryWrite returns how much of data the socket took. A lasting error is left for whoever writes the rest.
func (d *directSocket) tryWrite(data []byte) int {
	d.data, d.written = data, 0
	_ = d.raw.Write(d.write)
	d.data = nil
	return max(d.written, 0)
}

// peerClosed reports whether the next read would find the connection's end. Any goroutine may call it.
func (d *directSocket) peerClosed() (closed bool) {
	err := d.raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		closed = err == nil && n == 0 || errors.Is(err, syscall.ECONNRESET)
	})
	return closed || err != nil
}
