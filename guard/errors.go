package guard

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/seawall/seawall/internal/errs"
)

var (
	// ErrNotFound says that the source has no such key. A Load function returns it or [sql.ErrNoRows], and the error
	// that callers then get matches both.
	ErrNotFound = errs.ErrNotFound
	// ErrClosed says that the loader or its cache was closed.
	ErrClosed = errs.ErrClosed
	// ErrUnavailable says that a load was refused to protect the source.
	ErrUnavailable = errors.New("seawall: the source is unavailable")
	// ErrNotPropagated says that a write or an invalidation has taken effect here, but that other instances may still
	// answer with the old value, as the shared tier could not be told. The tier keeps trying.
	ErrNotPropagated = errs.ErrNotPropagated
	// ErrCycle says that a load asked for its own result, directly or through other loads.
	ErrCycle = fmt.Errorf("%w: a load needs its own result", errs.ErrReentrant)
)

var (
	errAbsent      error = absentError{}
	errTimeout           = fmt.Errorf("seawall: the load outlasted Timeout: %w", context.DeadlineExceeded)
	errAbandoned         = errors.New("seawall: nobody waits for the load") // no caller ever gets it
	errUncached          = errors.New("seawall: the value could not be stored; it may not fit in the cache's limits")
	errNestedWrite       = fmt.Errorf("%w: a Write's change writes the same key", errs.ErrReentrant)
)

// Permanent marks a load's error as the key's own, such as a refusal of access, rather than the source's. Callers get
// it instead of a backup or a fallback, the key's value is dropped, and the breaker does not count it. From LoadMany it
// holds for all of the batch's keys. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func isPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type absentError struct{}

func (absentError) Error() string { return ErrNotFound.Error() }

func (absentError) Is(target error) bool { return target == ErrNotFound || target == sql.ErrNoRows }

func isAbsent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, sql.ErrNoRows) }
