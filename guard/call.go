package guard

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// A call is one call of the source, for the keys of one or more flights.
//
// Flights are added to it under their stripes' locks, and can be joined from then on. It goes to the backend when its
// last hold is released, with no stripe locked. Whoever wins ending settles all of its flights and then ends the job.
type call[K comparable, V any] struct {
	job
	loader *Loader[K, V]
	began  int64

	// Fixed by the time of the last release.
	first  flight[K, V] // the others follow by mate
	last   *flight[K, V]
	size   int
	values context.Context // what Context returned, or nil
	batch  bool            // it goes to LoadMany
	spread bool            // its values' lifetimes are drawn from a wide range

	scout bool // it only asks the shared tier, and puts off the keys that are not there

	visit  *visit[K, V] // set under state, before the call is submitted
	ending atomic.Bool

	// Written before the source is called. The source sees every change that was committed by then.
	calledAt, epoch int64

	state     sync.Mutex // comes after a stripe's lock and before the backend's
	holds     int32
	waiters   int32
	refreshes int32
	rank      class
	stopped   error // why it must not be submitted, or was withdrawn
}

func (l *Loader[K, V]) newCall(now int64, batch bool) *call[K, V] {
	c, _ := l.spare.Get().(*call[K, V])
	// A spare call ends with its worker, since its bell may belong to a testing/synctest bubble that is over.
	if c == nil || c.worker.gone.Load() {
		c = new(call[K, V])
	}
	c.loader, c.began, c.batch, c.holds = l, now, batch, 1
	c.task, c.backend, c.deadline = c, l.backend, store.Never
	c.ctx = &loadContext{job: &c.job, deadline: store.Never}
	c.users.Store(2) // its launcher and its worker
	if l.config.Timeout > 0 {
		c.deadline = now + store.Millis(l.config.Timeout)
	}
	if _, system := l.store.Clock().(expire.System); system {
		c.ctx.deadline = c.deadline
	}
	return c
}

// letGo makes the call a spare one after its last user. Its context may hand it out until disown, hence the second look.
func (c *call[K, V]) letGo() {
	if c.users.Add(-1) != 0 {
		return
	}
	c.ctx.disown()
	if c.users.Load() != 0 {
		return
	}
	l, bell, worker := c.loader, c.bell, c.worker
	if len(bell) > 0 {
		<-bell
	}
	*c = call[K, V]{}
	c.bell, c.worker = bell, worker
	l.spare.Put(c)
}

// flights yields the call's flights, but for those that its visit has settled.
func (c *call[K, V]) flights(yield func(*flight[K, V]) bool) {
	for f := &c.first; f != nil && (f.fate != withCall || yield(f)); {
		f = f.mate
	}
}

func (c *call[K, V]) settled() bool {
	for range c.flights {
		return false
	}
	return true
}

func (c *call[K, V]) keyHashes() []uint64 {
	hashes := make([]uint64, 0, c.size)
	for f := range c.flights {
		hashes = append(hashes, f.hash)
	}
	return hashes
}

func (c *call[K, V]) shared() bool { return c.size > 1 }

// An interest is why a read wants a flight.
type interest struct {
	refresh bool // nobody waits
	rank    class
	reader  *job // the load that waits, if any
}

// join counts an interest in the call, and reports false if the call was abandoned.
func (c *call[K, V]) join(in interest) bool {
	c.state.Lock()
	defer c.state.Unlock()
	switch {
	case errors.Is(c.stopped, errAbandoned):
		return false
	case in.refresh:
		c.refreshes++
		return true
	case c.holds > 0 && in.reader != nil:
		c.reader = in.reader
	case c.holds == 0 && in.rank > c.rank:
		c.backend.raise(&c.job, in.rank)
	}
	c.waiters++
	c.rank = max(c.rank, in.rank)
	return true
}

// leave takes back a waiter's join. A queued call that nobody wants any more is dropped.
func (c *call[K, V]) leave() {
	c.state.Lock()
	c.waiters--
	dropped := c.holds == 0 && c.waiters+c.refreshes == 0 && c.backend.withdraw(&c.job)
	if dropped {
		c.stopped = errAbandoned
	}
	c.state.Unlock()
	if dropped {
		c.fail(errAbandoned)
	}
}

// release gives up a hold, and submits the call after the last.
func (c *call[K, V]) release() {
	var refused error
	c.state.Lock()
	if c.holds--; c.holds > 0 {
		c.state.Unlock()
		return
	}
	if c.waiters+c.refreshes == 0 {
		c.stopped = errAbandoned
	}
	if c.visit != nil && c.settled() {
		c.stopped = errAbandoned
	}
	stopped := c.stopped
	if stopped == nil && c.visit == nil && c.loader.sharing != nil {
		c.beginVisit()
	} else if stopped == nil {
		if refused = c.backend.submit(&c.job, c.rank); refused == nil && c.refreshes > 0 {
			c.loader.counts.refreshes.Add(int64(c.refreshes))
		}
	}
	c.state.Unlock()
	if stopped != nil && c.fail(stopped) || refused != nil && c.turnDown(refused) {
		c.announce()
	}
}

// abort ends the call without waiting for the source, and reports whether it did. A call that is still held ends when
// it is released.
func (c *call[K, V]) abort(cause error) bool {
	c.state.Lock()
	if c.stopped == nil {
		c.stopped = cause
	}
	if c.visit != nil {
		c.visit.cancel()
	}
	held := c.holds > 0
	c.backend.withdraw(&c.job)
	c.state.Unlock()
	return !held && c.fail(cause)
}

// fail ends the call for a cause that is not the source's answer, unless it is ending already.
func (c *call[K, V]) fail(cause error) bool {
	if !c.ending.CompareAndSwap(false, true) {
		return false
	}
	if c.timedOut = errors.Is(cause, errTimeout); c.timedOut {
		c.loader.counts.failures.Add(1)
		c.backend.report(&c.job, failure)
	}
	c.finish(cause, nil, c.loader.store.Now())
	return true
}

func (c *call[K, V]) turnDown(refusal error) bool {
	c.loader.counts.refused.Add(1)
	return c.fail(refusal)
}

func (c *call[K, V]) refuse(err error) {
	if c.turnDown(err) {
		c.loader.announceApart(c)
	}
}

// land ends the call with the source's answer: an error, or an arrival for each flight.
func (c *call[K, V]) land(err error, arrivals []arrival[K, V]) {
	l := c.loader
	now := l.store.Now()
	l.counts.latency.observe(now - c.began)
	if now >= c.deadline { // the watchdog is late, as after the process was frozen
		if c.fail(errTimeout) {
			c.announce()
		}
		return
	}
	if !c.ending.CompareAndSwap(false, true) {
		return
	}
	if err != nil {
		l.counts.failures.Add(1)
	}
	c.backend.report(&c.job, outcome(err == nil || isPermanent(err)))
	c.finish(err, arrivals, now)
	c.announce()
}

func (c *call[K, V]) finish(err error, arrivals []arrival[K, V], now int64) {
	i := 0
	for f := range c.flights {
		if err != nil {
			f.fail(err, now)
		} else {
			if f.land(&arrivals[i], now); f.overtaken {
				c.loader.pins.review(f.key)
			}
			i++
		}
	}
	if c.visit != nil {
		c.loader.sharing.tier.Settle(c.visit.outcomes)
	}
	c.end(err)
}
