package guard

import (
	"errors"

	"github.com/seawall/seawall/internal/store"
)

// A flight is the load of one key, from its launch until its callers have their answer.
type flight[K comparable, V any] struct {
	call *call[K, V]
	mate *flight[K, V] // the next one of the same call
	hash uint64
	key  K
	old  *store.Entry[K, item[V]] // for Reload

	// Is closed if the flight's visit settles it, ahead of the rest of its batch. It is nil without a tier or a batch.
	early chan struct{}

	// Written before the call is over.
	value     V
	until     int64 // the result may come from a replica that lags, and is no answer to a read that began from then on
	born      int64 // of a value from the tier
	fate      fate
	absent    bool
	uncached  bool
	overtaken bool // one of the result's tags was invalidated while it was loaded

	// Under the stripe's lock.
	detached   bool // no one may join it, and its result is not stored
	prev, next *flight[K, V]
}

// A fate is how a flight ends.
type fate uint8

const (
	withCall fate = iota // with the source's answer, or the call's error
	taken                // by an entry of the shared tier, whatever becomes of the call
	putOff               // without an answer; its readers must claim the key again
)

// launch adds a flight to a call that is held. The key has no current flight, and its stripe is locked.
func (c *call[K, V]) launch(hash uint64, key K, in interest) *flight[K, V] {
	f := &c.first
	if c.size > 0 {
		f = new(flight[K, V])
		c.last.mate = f
	}
	c.last = f
	c.size++
	f.call, f.hash, f.key = c, hash, key
	c.join(in)
	l := c.loader
	if c.batch && l.sharing != nil {
		f.early = make(chan struct{})
	}
	l.store.Work().Begin()
	l.stripe(hash).add(f)
	if c.batch {
		l.watchdog.arm(c.deadline) // it may be due before the flights that were launched since it began
	} else {
		l.watchdog.watch(c.deadline)
	}
	return f
}

// land stores the source's answer, unless something overtook the flight.
func (f *flight[K, V]) land(a *arrival[K, V], now int64) {
	c, l := f.call, f.call.loader
	marks := l.marks(a)
	s := l.lock(f.hash)
	defer s.mu.Unlock()
	f.value, f.absent = a.value, a.absent
	f.until = l.lag.until(c.calledAt, f.hash, marks)
	f.overtaken = l.tagging.overtook(c.epoch, marks)
	if a.absent {
		l.lookout.noteAbsent()
	}
	var unstored error
	valid := !f.detached && !f.overtaken && now < f.until && (l.sharing == nil || !l.sharing.doubting.Load())
	switch {
	case !valid:
	case c.degraded.Load():
		valid = false
		l.postpone(f.hash, f.key, now)
	case a.absent:
		unstored = l.keepAbsent(f.hash, f.key, a, now, f.until)
	default:
		unstored = l.keep(f.hash, f.key, a, now, f.until)
	}
	c.visit.conclude(f, a, valid, now)
	if f.uncached = unstored != nil; f.uncached {
		l.counts.uncached.Add(1)
	}
	s.remove(f)
	l.store.Work().End()
}

func (f *flight[K, V]) fail(err error, now int64) {
	l := f.call.loader
	permanent, abandoned := isPermanent(err), errors.Is(err, errAbandoned)
	s := l.lock(f.hash)
	defer s.mu.Unlock()
	switch {
	case f.detached, abandoned:
	case permanent:
		_ = l.erase(f.hash, f.key) // fails only when the tables are closed
	default:
		l.postpone(f.hash, f.key, now)
	}
	f.call.visit.conclude(f, nil, permanent, now)
	s.remove(f)
	l.store.Work().End()
}

// expireFlights times out the flights that are due, and returns the next deadline.
func (l *Loader[K, V]) expireFlights() int64 { return l.abortFlights(l.store.Now(), errTimeout) }

// abortFlights ends the flights with a deadline up to limit, and returns the earliest deadline of the rest.
func (l *Loader[K, V]) abortFlights(limit int64, cause error) int64 {
	next := store.Never
	var due []*call[K, V]
	for i := range l.stripes {
		s := &l.stripes[i]
		s.mu.Lock()
		f := s.oldest
		for due = due[:0]; f != nil && f.call.deadline <= limit; f = f.next {
			f.call.retain()
			due = append(due, f.call)
		}
		if f != nil {
			next = min(next, f.call.deadline)
		}
		s.mu.Unlock()
		for _, c := range due {
			if c.abort(cause) {
				l.announceApart(c)
			}
		}
	}
	return next
}
