// Package errs holds the sentinel errors, so that every public package reports one cause with one value.
package errs

import "errors"

// Causes that any call can have.
var (
	ErrNotFound    = errors.New("seawall: not found")
	ErrWrongType   = errors.New("seawall: the key holds another type")
	ErrOutOfMemory = errors.New("seawall: the cache is full")
	ErrTooLarge    = errors.New("seawall: too large")
	ErrInvalid     = errors.New("seawall: invalid argument")
	ErrClosed      = errors.New("seawall: closed")
)

// ErrReentrant is the answer to a call that would wait for the function it was made from.
var ErrReentrant = errors.New("seawall: call would deadlock")

// ErrConflict is the answer to an optimistic transaction that came too late.
var ErrConflict = errors.New("seawall: a watched key has changed")

// ErrPersist is the cause of a write that could not be made durable.
var ErrPersist = errors.New("seawall: persistence failed")
