package errs

import (
	"errors"
	"fmt"
)

// Causes that a user of consumer groups tells apart.
var (
	ErrNoGroup     = fmt.Errorf("%w: no such consumer group", ErrNotFound)
	ErrGroupExists = errors.New("seawall: the consumer group already exists")
)

// Ways in which a stream's ID or count is invalid. Redis has a message for each, so each has a value.
var (
	ErrStreamID           = fmt.Errorf("%w: a stream ID is two unsigned 64-bit integers, as in 1700000000000-0", ErrInvalid)
	ErrStreamIDTooSmall   = fmt.Errorf("%w: the ID is not greater than the stream's last", ErrInvalid)
	ErrStreamExhausted    = fmt.Errorf("%w: the stream has used the greatest ID", ErrInvalid)
	ErrStreamBelowTop     = fmt.Errorf("%w: the ID is less than that of the stream's last entry", ErrInvalid)
	ErrStreamBelowDeleted = fmt.Errorf("%w: the ID is less than the greatest that was deleted", ErrInvalid)
	ErrStreamAdded        = fmt.Errorf("%w: EntriesAdded is less than the stream's length", ErrInvalid)
)
