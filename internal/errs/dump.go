package errs

import "fmt"

// Ways in which the payload of a dump is invalid.
var (
	ErrChecksum = fmt.Errorf("%w: the payload's version or checksum is wrong", ErrInvalid)
	ErrPayload  = fmt.Errorf("%w: the payload cannot be restored", ErrInvalid)
)
