package errs

import "fmt"

// Ways in which a list or Sort command fails. Redis has a reply for each, so each has a value.
var (
	ErrListIndex = fmt.Errorf("%w: the index is outside the list", ErrNotFound)
	ErrListPivot = fmt.Errorf("%w: the pivot is not in the list", ErrNotFound)
	ErrSortScore = fmt.Errorf("%w: a value to sort by is not a number; set Alpha to sort as text", ErrInvalid)
)
