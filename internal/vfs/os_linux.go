package vfs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func reserve(f *os.File, size int) error {
	err := unix.Fallocate(int(f.Fd()), 0, 0, int64(size))
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINTR) {
		return writeZeros(f, size)
	}
	return pathError("fallocate", f, err)
}

// prefault spares the writer a page fault for each page. It is a hint, which older kernels refuse.
func prefault(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_POPULATE_WRITE) }

// Sync leaves the pages beyond the range alone: writing them out would undo prefault. On Linux, msync is a ranged
// fdatasync.
func (s *segment) Sync(from, to int) error {
	from -= from % os.Getpagesize()
	return pathError("msync", s.file, unix.Msync(s.mapping[from:to], unix.MS_SYNC))
}
