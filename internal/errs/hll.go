package errs

import "fmt"

// Ways in which a string is not a HyperLogLog.
var (
	ErrNotHLL     = fmt.Errorf("%w: the string is not a HyperLogLog", ErrWrongType)
	ErrCorruptHLL = fmt.Errorf("%w: the string begins as a HyperLogLog, but its registers are corrupt", ErrWrongType)
)
