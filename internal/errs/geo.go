package errs

import "fmt"

// ErrCoordinates is the answer to a place that a geohash cannot hold.
var ErrCoordinates = fmt.Errorf("%w: a longitude must be within ±180 degrees, and a latitude within ±85.05112878", ErrInvalid)
