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

// Causes that subscriptions, event feeds and locks have.
var (
	ErrBacklog   = errors.New("seawall: the receiver fell too far behind and was closed")
	ErrLocked    = errors.New("seawall: locked")
	ErrLeaseLost = errors.New("seawall: the lease has expired or was released")
)

// ErrNotPropagated is the answer to an invalidation that has taken effect in this process only.
var ErrNotPropagated = errors.New("seawall: the invalidation has not reached the other instances yet")

// ErrIncomplete is the answer to an export or import that ran to its end, and could not copy every key.
var ErrIncomplete = errors.New("seawall: not every key was copied")
