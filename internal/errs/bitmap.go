package errs

import "fmt"

// Ways in which the arguments of a bitmap command are invalid.
var (
	ErrBitOffset    = fmt.Errorf("%w: a bit offset must be from 0 to 2^32-1", ErrInvalid)
	ErrBitFieldType = fmt.Errorf("%w: a bit field has 1 to 64 bits if it is signed, and 1 to 63 if not", ErrInvalid)
	ErrBitFieldRO   = fmt.Errorf("%w: a read-only bit field command can only get", ErrInvalid)
)
