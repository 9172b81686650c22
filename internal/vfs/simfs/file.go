package simfs

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// SectorSize is the number of bytes that reach the disk together.
const SectorSize = 512

type file struct {
	data    []byte // what the program sees
	disk    []byte // what is sure to survive a power loss
	written []byte // what the system takes to be on the disk: more than disk after a failed sync
}

// resized returns b cut to size, or with zeros added.
func resized(b []byte, size int) []byte {
	if size <= len(b) {
		return b[:size]
	}
	return append(b, make([]byte, size-len(b))...)
}

// load copies bytes that the program may be storing to through a mapping, as a disk does without asking.
//
//go:norace
func load(mapped []byte) []byte {
	b := make([]byte, len(mapped))
	for i := range b {
		b[i] = mapped[i]
	}
	return b
}

func sector(b []byte, at int) []byte { return b[min(at, len(b)):min(at+SectorSize, len(b))] }

// sync writes out the size and the changed sectors that hold data[from:to]. With a fault it only pretends to.
func (f *file) sync(from, to int, fault error) error {
	if f.written = resized(f.written, len(f.data)); fault == nil {
		f.disk = resized(f.disk, len(f.data))
	}
	for at := from - from%SectorSize; at < to; at += SectorSize {
		if now := load(sector(f.data, at)); !bytes.Equal(now, sector(f.written, at)) {
			if copy(sector(f.written, at), now); fault == nil {
				copy(sector(f.disk, at), now)
			}
		}
	}
	return fault
}

// dirty stands for writing the bytes from an offset on again.
func (f *file) dirty(from int) {
	from -= from % SectorSize
	f.written = slices.Concat(f.written[:min(from, len(f.written))], f.disk[min(from, len(f.written), len(f.disk)):])
}

type handle struct {
	fs   *FS
	path string
	file *file
}

func (h handle) Close() error { return h.fs.do("Close", h.path, func() error { return nil }) }

type reader struct {
	handle
	size int64
}

func (r *reader) Size() int64 { return r.size }

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	err = r.fs.do("ReadAt", r.path, func() error {
		n = copy(p, r.file.data[min(offset, int64(len(r.file.data))):])
		return nil
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

type writer struct{ handle }

func (w writer) Write(p []byte) (n int, err error) {
	err = w.fs.try("Write", w.path, func(fault error) error {
		if fault == nil {
			n = len(p)
		} else if errors.Is(fault, ErrShort) {
			n = len(p) / 2
		}
		w.file.data = append(w.file.data, p[:n]...)
		return fault
	})
	return n, err
}

func (w writer) Sync() error {
	return w.fs.try("Sync", w.path, func(fault error) error { return w.file.sync(0, len(w.file.data), fault) })
}

type segment struct {
	handle
	mapping []byte
}

func (s segment) Bytes() []byte { return s.mapping }

func (s segment) Sync(from, to int) error {
	return s.fs.try("Sync", s.path, func(fault error) error { return s.file.sync(from, to, fault) })
}
