//go:build unix && (!linux || race)

package resp

import "syscall"

// The race detector learns from these that a reply comes after its request.

func sysRead(fd int, buf []byte) (int, error)  { return syscall.Read(fd, buf) }
func sysWrite(fd int, buf []byte) (int, error) { return syscall.Write(fd, buf) }
