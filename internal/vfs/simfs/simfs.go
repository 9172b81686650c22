// Package simfs is a file system in memory that fails and loses power, for tests.
//
// It keeps what a program sees apart from what has reached the disk. [FS.AfterKill] and [FS.AfterPowerLoss] return
// what the next run would find, and leave the original running, so one run yields a crash at each of its operations.
package simfs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/seawall/seawall/internal/vfs"
)

// Op is a call of the file system or of one of its files.
type Op struct {
	N    int    // counts from 0
	Name string // the method's
	Path string
}

// ErrShort is a hook's way to cut an operation short: a Write or CreateSegment that fails with it has done half its job.
var ErrShort = errors.New("no space left on the simulated device")

// FS implements vfs.FS.
type FS struct {
	// Hook, if set, runs before each operation, on its goroutine. If it returns an error the operation fails with it.
	// As on Linux, the bytes of a sync that failed are not written by a later one.
	Hook func(Op) error

	mu      sync.Mutex
	ops     int
	dirs    map[string]bool
	locked  map[string]bool
	files   map[string]*file
	durable map[string]*file // files, before pending
	pending []move
}

// A move is an atomic change of names. A creation has no from, and a removal no to.
type move struct {
	from, to string
	file     *file
}

func (m move) apply(names map[string]*file) {
	if delete(names, m.from); m.to != "" {
		names[m.to] = m.file
	}
}

// New returns an empty file system.
func New() *FS {
	return &FS{dirs: map[string]bool{}, locked: map[string]bool{}, files: map[string]*file{}, durable: map[string]*file{}}
}

// try counts an operation, and runs it under the lock with the hook's verdict.
func (s *FS) try(name, path string, run func(fault error) error) error {
	s.mu.Lock()
	op := Op{s.ops, name, path}
	s.ops++
	s.mu.Unlock()
	var err error
	if s.Hook != nil {
		err = s.Hook(op)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err = run(err); err != nil {
		return &fs.PathError{Op: name, Path: path, Err: err}
	}
	return nil
}

// do is try for an operation that does nothing when it fails.
func (s *FS) do(name, path string, run func() error) error {
	return s.try(name, path, func(fault error) error {
		if fault != nil {
			return fault
		}
		return run()
	})
}

// with is do for an operation on a file that must exist.
func (s *FS) with(name, path string, run func(*file)) error {
	return s.do(name, path, func() error {
		f := s.files[path]
		if f == nil {
			return fs.ErrNotExist
		}
		run(f)
		return nil
	})
}

func (s *FS) move(m move) {
	m.apply(s.files)
	s.pending = append(s.pending, m)
}

// create returns the file at path, with size zeros in it.
func (s *FS) create(path string, size int) (*file, error) {
	if !s.dirs[filepath.Dir(path)] {
		return nil, fs.ErrNotExist
	}
	if s.files[path] == nil {
		s.move(move{to: path, file: new(file)})
	}
	f := s.files[path]
	f.data = make([]byte, size)
	return f, nil
}

// MkdirAll implements vfs.FS.
func (s *FS) MkdirAll(dir string) error {
	return s.do("MkdirAll", dir, func() error {
		for d := filepath.Clean(dir); !s.dirs[d]; d = filepath.Dir(d) {
			s.dirs[d] = true
		}
		return nil
	})
}

// List implements vfs.FS.
func (s *FS) List(dir string) (names []string, err error) {
	err = s.do("List", dir, func() error {
		if dir = filepath.Clean(dir); !s.dirs[dir] {
			return fs.ErrNotExist
		}
		for path := range s.files {
			if filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

// Open implements vfs.FS.
func (s *FS) Open(path string) (r vfs.Reader, err error) {
	err = s.with("Open", path, func(f *file) { r = &reader{handle{s, path, f}, int64(len(f.data))} })
	return r, err
}

// Create implements vfs.FS.
func (s *FS) Create(path string) (w vfs.Writer, err error) {
	err = s.do("Create", path, func() error {
		f, err := s.create(path, 0)
		if err == nil {
			w = writer{handle{s, path, f}}
		}
		return err
	})
	return w, err
}

// CreateSegment implements vfs.FS.
func (s *FS) CreateSegment(path string, size int) (seg vfs.Segment, err error) {
	err = s.try("CreateSegment", path, func(fault error) error {
		if errors.Is(fault, ErrShort) {
			_, _ = s.create(path, size/2)
		}
		if fault != nil {
			return fault
		}
		f, err := s.create(path, size)
		if err == nil {
			seg = segment{handle{s, path, f}, f.data}
		}
		return err
	})
	return seg, err
}

// Truncate implements vfs.FS.
func (s *FS) Truncate(path string, size int64) error {
	return s.with("Truncate", path, func(f *file) { f.data = resized(f.data, int(size)) })
}

// Rename implements vfs.FS.
func (s *FS) Rename(from, to string) error {
	return s.with("Rename", from, func(f *file) { s.move(move{from, to, f}) })
}

// Remove implements vfs.FS.
func (s *FS) Remove(path string) error {
	return s.with("Remove", path, func(*file) { s.move(move{from: path}) })
}

// SyncFile implements vfs.FS.
func (s *FS) SyncFile(path string, from int64) error {
	return s.try("SyncFile", path, func(fault error) error {
		f := s.files[path]
		if f == nil {
			return fs.ErrNotExist
		}
		f.dirty(int(from))
		return f.sync(0, len(f.data), fault)
	})
}

// SyncDir implements vfs.FS.
func (s *FS) SyncDir(dir string) error {
	return s.do("SyncDir", dir, func() error {
		dir = filepath.Clean(dir)
		s.pending = slices.DeleteFunc(s.pending, func(m move) bool {
			synced := filepath.Dir(m.from) == dir || filepath.Dir(m.to) == dir
			if synced {
				m.apply(s.durable)
			}
			return synced
		})
		return nil
	})
}

// Lock implements vfs.FS.
func (s *FS) Lock(path string) (lock io.Closer, ok bool, err error) {
	err = s.do("Lock", path, func() error {
		if s.locked[path] {
			return nil
		}
		if _, err := s.create(path, 0); err != nil {
			return err
		}
		lock, ok, s.locked[path] = heldLock{s, path}, true, true
		return nil
	})
	return lock, ok, err
}

type heldLock struct {
	fs   *FS
	path string
}

func (l heldLock) Close() error {
	return l.fs.try("Unlock", l.path, func(fault error) error {
		delete(l.fs.locked, l.path)
		return fault
	})
}
