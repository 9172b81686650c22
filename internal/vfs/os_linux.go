package vfs

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

func reserve(f *os.File, size int) error {
	err := unix.Fallocate(int(f.Fd()), 0, 0, int64(size))
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINTR) {
		return writeZeros(f, size)
	}
	return pathError("fallocate", f, err)
}

// prefault spares the writer a page fault for each page. It is a hint, which older kernels refuse. It goes piece by
// piece, since the heap cannot grow while a call runs.
func prefault(mapping []byte) {
	for piece := range slices.Chunk(mapping, 1<<20) {
		_ = unix.Madvise(piece, unix.MADV_POPULATE_WRITE)
	}
}

// Sync leaves the pages beyond the range alone: writing them out would undo prefault. On Linux, msync is a ranged
// fdatasync.
func (s *segment) Sync(from, to int) error {
	page := os.Getpagesize()
	from -= from % page
	// To write a mapped page out, the kernel interrupts every processor that runs this process. Unmapping the full pages
	// first does that once for all of them. They stay in the file, and dirty.
	if full := to - to%page; full-from > 4*page {
		_ = unix.Madvise(s.mapping[from:full], unix.MADV_DONTNEED)
	}
	return pathError("msync", s.file, unix.Msync(s.mapping[from:to], unix.MS_SYNC))
}
