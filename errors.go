package seawall

import "github.com/seawall/seawall/internal/errs"

// Each cause has one error value, the same in every package. Match them with [errors.Is].
var (
	// ErrNotFound means that the key, or the element asked for, is missing.
	ErrNotFound = errs.ErrNotFound
	// ErrWrongType means that the key holds another type than the command works on.
	ErrWrongType = errs.ErrWrongType
	// ErrInvalid means that an argument or option cannot be used, or that a stored value is not the number that the
	// command needs. The error's text says which.
	ErrInvalid = errs.ErrInvalid
	// ErrTooLarge means that a key or value would have more than 512 MiB.
	ErrTooLarge = errs.ErrTooLarge
	// ErrOutOfMemory means that a write does not fit in MaxMemory or MaxKeys beside what the policy may not evict.
	ErrOutOfMemory = errs.ErrOutOfMemory
	// ErrReentrant means that a function called by the cache made a call that would have waited for that function.
	ErrReentrant = errs.ErrReentrant
	// ErrConflict means that a watched key has changed, so the transaction did not run.
	ErrConflict = errs.ErrConflict
	// ErrLocked means that a lock, or the directory, has another owner.
	ErrLocked = errs.ErrLocked
	// ErrLeaseLost means that a lease has expired or was released, so its lock may have another owner.
	ErrLeaseLost = errs.ErrLeaseLost
	// ErrBacklog means that a subscription or a queue of events was ended because its receiver fell too far behind.
	ErrBacklog = errs.ErrBacklog
	// ErrPersist means that the log or a snapshot could not be written. The error's text says whether the write took effect.
	ErrPersist = errs.ErrPersist
	// ErrClosed means that the cache, or the part of it that was called, was closed.
	ErrClosed = errs.ErrClosed
)
