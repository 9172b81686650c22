// Package vfs is the little that persistence needs of a file system, so that tests can supply one
// that fails and loses power.
//
// What a call has done survives the death of the process. It survives a power loss only once it is
// synced: a file's bytes and size by a sync of the file, its name by a sync of its directory.
package vfs

import "io"

// FS is a file system. Paths are joined with path/filepath, and a missing file is fs.ErrNotExist.
// Its methods are called from many goroutines.
type FS interface {
	// MkdirAll durably creates a private directory and its missing parents.
	MkdirAll(dir string) error
	// List returns the sorted names of the files in dir, without subdirectories.
	List(dir string) ([]string, error)
	// Open opens a file for reading.
	Open(path string) (Reader, error)
	// Create creates or empties a private file.
	Create(path string) (Writer, error)
	// CreateSegment creates or empties a private file, fills it with size zeros whose room on the disk
	// is reserved, and maps it. It may leave a shorter file behind when it fails.
	CreateSegment(path string, size int) (Segment, error)
	// Truncate shortens a file that is not mapped.
	Truncate(path string, size int64) error
	// Rename moves a file atomically, replacing any at the new path.
	Rename(from, to string) error
	// Remove deletes a file.
	Remove(path string) error
	// SyncFile makes the bytes and the size of a file durable, whoever wrote them. It first writes the
	// bytes from an offset on again: after a sync has failed, the system may show bytes that it will
	// never write.
	SyncFile(path string, from int64) error
	// SyncDir makes the creations, renames and removals in dir durable.
	SyncDir(dir string) error
	// Lock takes the exclusive lock that the file at path stands for, creating the file if need be.
	// It does not wait: ok is false while another holds the lock.
	Lock(path string) (lock io.Closer, ok bool, err error)
}

// Reader is a file that is open for reading.
type Reader interface {
	io.ReaderAt
	io.Closer
	// Size returns the length that the file had when it was opened.
	Size() int64
}

// Writer is a file that is written from start to end.
type Writer interface {
	io.WriteCloser
	// Sync makes what was written durable.
	Sync() error
}

// Segment is a file of fixed size that is written through memory.
type Segment interface {
	// Bytes returns the mapping, which is valid until Close. What is stored there is in the file at
	// once, and its sectors reach the disk at any time and in any order. A store may fault.
	Bytes() []byte
	// Sync makes Bytes()[from:to] and the file's size durable. Bytes outside that range may be stored
	// to meanwhile.
	Sync(from, to int) error
	// Close unmaps the file without syncing it.
	Close() error
}
