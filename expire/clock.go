// Package expire is a cache's sense of time: the [Clock] it follows, a [Manual] clock for tests, and [Jitter] to spread
// lifetimes.
//
// A cache keeps deadlines in whole milliseconds. An entry is gone from its deadline on: every access checks that, so
// the background sweep only gives memory back.
package expire

import "time"

// Clock tells the time and runs timers. Its methods are called from many goroutines.
type Clock interface {
	Now() time.Time
	// AfterFunc runs f once d has passed. It never runs f before returning, even if d is not positive.
	AfterFunc(d time.Duration, f func()) Timer
}

// Timer is a pending call of [Clock.AfterFunc]. Its methods mean what those of [time.Timer] do.
type Timer interface {
	Stop() bool
	Reset(d time.Duration) bool
}

// System is the clock of package time, and the default. Inside testing/synctest it is the bubble's clock.
type System struct{}

// Now returns [time.Now].
func (System) Now() time.Time { return time.Now() }

// AfterFunc returns [time.AfterFunc].
func (System) AfterFunc(d time.Duration, f func()) Timer { return time.AfterFunc(d, f) }
