package errs

import "fmt"

// Ways in which a call on a sorted set is invalid.
var (
	ErrScoreNaN      = fmt.Errorf("%w: the resulting score would be NaN", ErrInvalid)
	ErrZAddNXAndXX   = fmt.Errorf("%w: NX and XX exclude each other", ErrInvalid)
	ErrZAddDirection = fmt.Errorf("%w: GT, LT and NX exclude each other", ErrInvalid)
)
