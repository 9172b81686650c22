package errs

import "fmt"

// Ways in which a number is invalid. Redis has a message for each, so each has a value.
var (
	ErrNotInteger = fmt.Errorf("%w: the value is not a 64-bit integer in plain decimal", ErrInvalid)
	ErrNotFloat   = fmt.Errorf("%w: the value is not a floating-point number", ErrInvalid)
	ErrOverflow   = fmt.Errorf("%w: the result would overflow an int64", ErrInvalid)
	ErrNegation   = fmt.Errorf("%w: the decrement cannot be negated in an int64", ErrInvalid)
	ErrNotFinite  = fmt.Errorf("%w: the result would be NaN or infinite", ErrInvalid)
)

// ErrNoDatabase is the answer to a database number that is out of range.
var ErrNoDatabase = fmt.Errorf("%w: no database has that number", ErrInvalid)
