package seawalltest

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall/expire"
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
	mu      sync.Mutex
	base    time.Time // the clock's time at anchor
	anchor  time.Time
	frozen  bool
	pending map[*timer]struct{}
	started uint64
	ringing int       // timers whose function is running
	quiet   sync.Cond // one of those has returned
}

func newClock() *clock {
	now := time.Now()
	k := &clock{base: now.Round(0), anchor: now, pending: map[*timer]struct{}{}}
	k.quiet.L = &k.mu
	return k
}

func (k *clock) Now() time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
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
	k.mu.Lock()
	defer k.mu.Unlock()
	k.base, k.anchor = k.now(), time.Now()
	edit(k)
	for until := k.base; ; {
		due := k.dueBy(until)
		for _, t := range due {
			t.runIfDue()
		}
		if len(due) > 0 {
			continue
		}
		if k.ringing == 0 {
			break
		}
		k.quiet.Wait()
	}
	for t := range k.pending {
		t.arm()
	}
}

// dueBy returns the timers that are due by a time that has come, earliest first.
func (k *clock) dueBy(until time.Time) (due []*timer) {
	now := k.now() // a concurrent SetTime may have gone back
	for t := range k.pending {
		if !t.at.After(until) && !t.at.After(now) {
			due = append(due, t)
		}
	}
	slices.SortFunc(due, func(a, b *timer) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.order, b.order)) })
	return due
}

func (k *clock) AfterFunc(d time.Duration, f func()) expire.Timer {
	t := &timer{clock: k, f: f}
	t.Reset(d)
	return t
}

// A timer's fields are under its clock's lock.
type timer struct {
	clock *clock
	f     func()
	at    time.Time
	order uint64
	alarm *time.Timer // rings when the clock would get to at by itself
}

func (t *timer) Stop() bool {
	t.clock.mu.Lock()
	defer t.clock.mu.Unlock()
	return t.cancel()
}

func (t *timer) Reset(d time.Duration) bool {
	k := t.clock
	k.mu.Lock()
	defer k.mu.Unlock()
	wasPending := t.cancel()
	k.started++
	t.at, t.order, k.pending[t] = k.now().Add(d), k.started, struct{}{}
	t.arm()
	return wasPending
}

func (t *timer) cancel() bool {
	_, wasPending := t.clock.pending[t]
	delete(t.clock.pending, t)
	t.disarm()
	return wasPending
}

func (t *timer) disarm() {
	if t.alarm != nil {
		t.alarm.Stop()
	}
}

func (t *timer) arm() {
	t.disarm()
	if left := t.at.Sub(t.clock.now()); left <= 0 || !t.clock.frozen {
		t.alarm = time.AfterFunc(left, func() {
			t.clock.mu.Lock()
			defer t.clock.mu.Unlock()
			t.runIfDue()
		})
	}
}

// runIfDue releases the lock while the function runs.
func (t *timer) runIfDue() {
	k := t.clock
	if t.at.After(k.now()) || !t.cancel() {
		return
	}
	k.ringing++
	k.mu.Unlock()
	defer func() {
		k.mu.Lock()
		k.ringing--
		k.quiet.Broadcast()
	}()
	t.f()
}
