//go:build !unix

package resp

import "net"

// A directSocket exists only on Unix. Elsewhere every reply goes through the outbox's writer.
type directSocket struct{}

func newDirectSocket(net.Conn) *directSocket   { return nil }
func (*directSocket) read([]byte) (int, error) { return 0, net.ErrClosed }
func (*directSocket) tryWrite([]byte) int      { return 0 }
func (*directSocket) peerClosed() bool         { return false }
