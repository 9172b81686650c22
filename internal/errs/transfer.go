package errs

import "errors"

// ErrIncomplete is the answer to an export or import that ran to its end, and could not copy every key.
var ErrIncomplete = errors.New("seawall: not every key was copied")
