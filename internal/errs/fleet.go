package errs

import "errors"

// ErrNotPropagated is the answer to an invalidation that has taken effect in this process only.
var ErrNotPropagated = errors.New("seawall: the invalidation has not reached the other instances yet")
