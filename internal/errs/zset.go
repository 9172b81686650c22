package errs

import "fmt"

// ErrScoreNaN is the answer to adding infinities of opposite signs in a sorted set.
var ErrScoreNaN = fmt.Errorf("%w: the resulting score would be NaN", ErrInvalid)
