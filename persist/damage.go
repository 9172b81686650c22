package persist

import (
	"fmt"

	"github.com/seawall/seawall/internal/errs"
)

// A DamageError is a part of a file that cannot be used, as seawall.Open and seawall.Restore report it. It matches
// seawall.ErrPersist.
type DamageError struct {
	File   string // a path, or "backup" for a stream
	Offset int64
	Length int64 // of what was dropped or skipped; 0 if unknown
	Err    error // what is wrong
}

// Error names the file, the offset and the cause.
func (e *DamageError) Error() string {
	return fmt.Sprintf("%s, offset %d: %v", e.File, e.Offset, e.Err)
}

// Unwrap returns ErrPersist and the cause.
func (e *DamageError) Unwrap() []error { return []error{errs.ErrPersist, e.Err} }
