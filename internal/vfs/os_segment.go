package vfs

import (
	"errors"
	"io/fs"
	"os"

	"github.com/edsrzf/mmap-go"
)

type segment struct {
	file    *os.File
	mapping mmap.MMap
}

// CreateSegment implements FS.
func (OS) CreateSegment(path string, size int) (Segment, error) {
	f, err := create(path)
	if err != nil {
		return nil, err
	}
	s := &segment{file: f}
	if err = reserve(f, size); err == nil {
		s.mapping, err = mmap.MapRegion(f, size, mmap.RDWR, 0, 0)
		err = pathError("mmap", f, err)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	prefault(s.mapping)
	return s, nil
}

func (s *segment) Bytes() []byte { return s.mapping }

func (s *segment) Close() error {
	return errors.Join(pathError("munmap", s.file, s.mapping.Unmap()), s.file.Close())
}

func writeZeros(f *os.File, size int) error {
	zeros := make([]byte, min(size, 256<<10))
	for ; size > 0; size -= len(zeros) {
		if _, err := f.Write(zeros[:min(size, len(zeros))]); err != nil {
			return err
		}
	}
	return nil
}

func pathError(op string, f *os.File, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: f.Name(), Err: err}
}
