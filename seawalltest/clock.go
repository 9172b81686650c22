package seawalltest

import (
	"sync"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/timers"
)

// Now returns the cache's time, which TTLs, stream ids, TIME, the timeouts of blocking commands, and loaders all follow.
// It begins as the system's, and runs by itself unless it is frozen.
func (c *Cache) Now() time.Time { return c.clock.Now() }

// Advance moves the time forward in one leap. When it returns, what has expired is gone and what was due has begun;
// [Cache.Settle] waits for the loads among that. A negative d counts as zero.
func (c *Cache) Advance(d time.Duration) {
	c.clock.change(func(k *clock) { k.base = k.base.Add(max(d, 0)) })
}

// SetTime is [Cache.Advance] to a time, which may be in the past. Deadlines stay where they are.
func (c *Cache) SetTime(t time.Time) { c.clock.change(func(k *clock) { k.base = t.Round(0) }) }

// Freeze stops the time, so that only [Cache.Advance] and [Cache.SetTime] move it.
func (c *Cache) Freeze() { c.clock.change(func(k *clock) { k.frozen = true }) }

// Thaw lets the time run on from where it stands.
func (c *Cache) Thaw() { c.clock.change(func(k *clock) { k.frozen = false }) }

// A clock runs at the pace of package time, or not at all, and can leap.
type clock struct {
	timers  timers.Queue // its lock guards the rest
	base    time.Time    // the clock's time at anchor
	anchor  time.Time
	frozen  bool
	ringing int       // timers whose function is running
	quiet   sync.Cond // one of those has returned
}

func newClock() *clock {
	now := time.Now()
	k := &clock{base: now.Round(0), anchor: now}
	k.quiet.L = &k.timers
	return k
}

func (k *clock) Now() time.Time {
	k.timers.Lock()
	defer k.timers.Unlock()
	return k.now()
}

func (k *clock) now() time.Time {
	if k.frozen {
		return k.base
	}
	return k.base.Add(time.Since(k.anchor))
}

// change applies edit, and returns once every timer that is then due has run.
func (k *clock) change(edit func(*clock)) {
	k.timers.Lock()
	defer k.timers.Unlock()
	k.base, k.anchor = k.now(), time.Now()
	edit(k)
	for until := k.base; ; {
		if t := k.timers.Due(until); t != nil && k.runIfDue(t) { // a concurrent SetTime may have gone back
			continue
		}
		if k.ringing == 0 {
			break
		}
		k.quiet.Wait()
	}
	for _, t := range k.timers.Pending() {
		k.arm(t)
	}
}

func (k *clock) AfterFunc(d time.Duration, f func()) expire.Timer {
	return k.timers.AfterFunc(d, f, func(t *timers.Timer, d time.Duration) {
		t.At = k.now().Add(d)
		k.arm(t)
	})
}

// arm sets the timer's alarm for when the clock would get there by itself.
func (k *clock) arm(t *timers.Timer) {
	if t.Alarm != nil {
		t.Alarm.Stop()
	}
	if left := t.At.Sub(k.now()); left <= 0 || !k.frozen {
		t.Alarm = time.AfterFunc(left, func() {
			k.timers.Lock()
			defer k.timers.Unlock()
			k.runIfDue(t)
		})
	}
}

// runIfDue releases the lock while the timer's function runs, and reports whether it did.
func (k *clock) runIfDue(t *timers.Timer) bool {
	if t.At.After(k.now()) || !k.timers.Remove(t) {
		return false
	}
	k.ringing++
	k.timers.Unlock()
	defer func() {
		k.timers.Lock()
		k.ringing--
		k.quiet.Broadcast()
	}()
	t.Run()
	return true
}
