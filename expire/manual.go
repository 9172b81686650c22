package expire

import (
	"time"

	"github.com/seawall/seawall/internal/timers"
)

// Manual is a [Clock] that moves only when told to. Its zero value stands at the zero time.
type Manual struct {
	timers timers.Queue
	now    time.Time // under the lock of timers
}

// NewManual returns a clock that stands at start.
func NewManual(start time.Time) *Manual { return &Manual{now: start.Round(0)} }

// Now returns the clock's time.
func (m *Manual) Now() time.Time {
	m.timers.Lock()
	defer m.timers.Unlock()
	return m.now
}

// Advance moves the clock forward by d in one leap, then runs the timers that are due, earliest first, in the
// caller's goroutine. Time does not run backwards: a negative d counts as zero.
func (m *Manual) Advance(d time.Duration) {
	m.timers.Lock()
	m.now = m.now.Add(max(d, 0))
	for t := m.timers.Due(m.now); t != nil; t = m.timers.Due(m.now) {
		m.timers.Remove(t)
		m.timers.Unlock()
		t.Run()
		m.timers.Lock()
	}
	m.timers.Unlock()
}

// AfterFunc runs f in the first call of [Manual.Advance] that ends d or more from now.
func (m *Manual) AfterFunc(d time.Duration, f func()) Timer {
	return m.timers.AfterFunc(d, f, func(t *timers.Timer, d time.Duration) { t.At = m.now.Add(d) })
}
