//go:build !race

package resp

import (
	"syscall"
	"unsafe"
)

// The socket never blocks, so the scheduler need not know of these calls. Telling it wakes its monitor thread whenever
// the process was idle, which is once a request for a client that does not pipeline. buf is not empty.

func sysRead(fd int, buf []byte) (int, error)  { return transfer(syscall.SYS_READ, fd, buf) }
func sysWrite(fd int, buf []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, buf) }

func transfer(call uintptr, fd int, buf []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)))
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
