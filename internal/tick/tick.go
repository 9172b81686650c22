// Package tick tells the time to the millisecond, exactly, for less than a read of the system clock costs.
//
// A reading of the system clock stays true until its millisecond ends. On amd64 the processor's cycle counter shows
// cheaply that this moment has not come. No ticker is involved, so a process that was frozen sees the right time at
// its first call.
package tick

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
)

const millisecond = int64(time.Millisecond)

// Source gives a clock's time in Unix milliseconds.
type Source struct {
	_ [64]byte
	// ms is the time while the cycle counter is less than a millisecond's worth below until. Writers raise ms before
	// they store until, so any until that a reader sees vouches for the ms it reads next.
	until atomic.Uint64
	ms    atomic.Int64
	_     [48]byte

	other  expire.Clock // set unless this is the real system clock
	start  time.Time
	offset atomic.Int64 // wall time minus time since start, the largest seen
}

// Init makes the source follow clock.
func (s *Source) Init(clock expire.Clock) {
	s.start = clock.Now()
	// Inside testing/synctest, times have no monotonic reading and pass at no fixed rate.
	if _, system := clock.(expire.System); !system || s.start == s.start.Round(0) { //nolint:staticcheck // Equal ignores that reading
		s.other = clock
	}
}

// Now returns the time. Under the system clock it never goes back, and it follows the wall clock when that leaps ahead.
func (s *Source) Now() int64 {
	// Unsigned, so that a counter that was reset is as stale as one that ran on.
	if s.until.Load()-cycles() < uint64(millisecond) {
		return s.ms.Load()
	}
	return s.read()
}

func (s *Source) read() int64 {
	if s.other != nil {
		return s.other.Now().UnixMilli()
	}
	before := cycles()
	t := time.Now()
	ns := s.steady(t.UnixNano(), int64(t.Sub(s.start)))
	if !hasCycles {
		return ns / millisecond
	}
	ms := raise(&s.ms, ns/millisecond)
	// Any counter faster than 750 MHz gets this far before the millisecond ends.
	s.until.Store(before + uint64(millisecond-ns%millisecond)*3/4)
	return ms
}

// steady merges a wall and a monotonic reading into a time that leaps ahead with the first but never back.
func (s *Source) steady(wall, elapsed int64) int64 {
	return elapsed + raise(&s.offset, wall-elapsed)
}

// raise makes x at least to, and returns it.
func raise(x *atomic.Int64, to int64) int64 {
	for {
		if old := x.Load(); old >= to {
			return old
		} else if x.CompareAndSwap(old, to) {
			return to
		}
	}
}
