package due

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
)

const (
	// shortestWait gathers deadlines that lie close together into one sweep.
	shortestWait = 100 * time.Millisecond
	// longestWait bounds how late a sweep is after a suspend, which timers do not count.
	longestWait = time.Minute
)

// Alarm runs a sweep soon after the earliest deadline it was told of. While nothing is due it has no goroutine.
type Alarm struct {
	clock expire.Clock
	now   func() int64
	sweep func() int64
	next  atomic.Int64

	mu      sync.Mutex
	timer   expire.Timer
	stopped bool
	running sync.WaitGroup
}

// NewAlarm returns an alarm whose timer is clock's and whose time in Unix milliseconds is now's. sweep returns the
// earliest deadline that it leaves behind.
func NewAlarm(clock expire.Clock, now, sweep func() int64) *Alarm {
	a := &Alarm{clock: clock, now: now, sweep: sweep}
	a.next.Store(Never)
	return a
}

// Set makes sure that a sweep follows deadline.
func (a *Alarm) Set(deadline int64) {
	if deadline >= a.next.Load() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || deadline >= a.next.Load() {
		return
	}
	a.next.Store(deadline)
	now := a.now()
	wait := max(shortestWait, time.Duration(min(max(deadline, now), now+longestWait.Milliseconds())-now)*time.Millisecond)
	if a.timer == nil {
		a.timer = a.clock.AfterFunc(wait, a.ring)
	} else {
		a.timer.Reset(wait)
	}
}

func (a *Alarm) ring() {
	a.mu.Lock()
	if a.stopped {
		a.mu.Unlock()
		return
	}
	a.running.Add(1)
	defer a.running.Done()
	a.next.Store(Never) // before the sweep, so that a deadline which it misses sets the alarm anew
	a.mu.Unlock()
	a.Set(a.sweep())
}

// Stop turns the alarm off for good and waits for a running sweep.
func (a *Alarm) Stop() {
	a.mu.Lock()
	a.stopped = true
	if a.timer != nil {
		a.timer.Stop()
	}
	a.mu.Unlock()
	a.running.Wait()
}
