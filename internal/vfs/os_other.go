//go:build !linux

package vfs

import "os"

func reserve(f *os.File, size int) error { return writeZeros(f, size) }

// prefault has nothing to add: reserve has brought the pages into memory.
func prefault([]byte) {}

// Sync also syncs the file, since flushing a mapping need not empty the disk's own cache.
func (s *segment) Sync(_, _ int) error {
	if err := s.mapping.Flush(); err != nil {
		return pathError("msync", s.file, err)
	}
	return s.file.Sync()
}
