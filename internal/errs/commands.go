package errs

import (
	"errors"
	"fmt"
)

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

// Ways in which the arguments of a bitmap command are invalid.
var (
	ErrBitOffset    = fmt.Errorf("%w: a bit offset must be from 0 to 2^32-1", ErrInvalid)
	ErrBitFieldType = fmt.Errorf("%w: a bit field has 1 to 64 bits if it is signed, and 1 to 63 if not", ErrInvalid)
	ErrBitFieldRO   = fmt.Errorf("%w: a read-only bit field command can only get", ErrInvalid)
)

// Ways in which the payload of a dump is invalid.
var (
	ErrChecksum = fmt.Errorf("%w: the payload's version or checksum is wrong", ErrInvalid)
	ErrPayload  = fmt.Errorf("%w: the payload cannot be restored", ErrInvalid)
)

// ErrCoordinates is the answer to a place that a geohash cannot hold.
var ErrCoordinates = fmt.Errorf("%w: a longitude must be within ±180 degrees, and a latitude within ±85.05112878", ErrInvalid)

// Ways in which a string is not a HyperLogLog.
var (
	ErrNotHLL     = fmt.Errorf("%w: the string is not a HyperLogLog", ErrWrongType)
	ErrCorruptHLL = fmt.Errorf("%w: the string begins as a HyperLogLog, but its registers are corrupt", ErrWrongType)
)

// Ways in which a list or Sort command fails. Redis has a reply for each, so each has a value.
var (
	ErrListIndex = fmt.Errorf("%w: the index is outside the list", ErrNotFound)
	ErrListPivot = fmt.Errorf("%w: the pivot is not in the list", ErrNotFound)
	ErrSortScore = fmt.Errorf("%w: a value to sort by is not a number; set Alpha to sort as text", ErrInvalid)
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

// ErrScoreNaN is the answer to adding infinities of opposite signs in a sorted set.
var ErrScoreNaN = fmt.Errorf("%w: the resulting score would be NaN", ErrInvalid)
