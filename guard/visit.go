package guard

import (
	"context"
	"time"

	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/internal/store"
)

const (
	// A key that another instance is loading is asked for again after a quarter of the wait so far, within these bounds.
	// Like the leases they are in real time.
	shortestPoll, longestPoll = time.Millisecond, 200 * time.Millisecond
	// nestedWait is how long a load waits for another instance's. Two instances' batches may each need a key of the other.
	nestedWait = 2 * time.Second
	// longestFetch is how long a loader without a Timeout waits for a tier that is busy.
	longestFetch = time.Minute
	// clockSlack is by how many milliseconds two clocks may differ before Redis's word on an entry's end is taken.
	clockSlack = 100
)

// A visit is a call's turn at the shared tier, which comes before its turn at the backend. So a value that the fleet has
// needs no place there, and is found while the source is down.
//
// It has a hold on the call. It settles the flights that the tier answers; the others go to the source, with a lease
// if the tier gave one. A call never waits for another instance while it has a lease or an answer, since that instance may
// be waiting for the lease: it puts the key off, and the readers claim it again.
type visit[K comparable, V any] struct {
	ctx      context.Context
	cancel   context.CancelFunc
	leases   map[*flight[K, V]]*fleet.Lease
	outcomes []fleet.Outcome
}

// beginVisit turns the last hold of a call into a visit's. The call's state is locked.
func (c *call[K, V]) beginVisit() {
	l, v := c.loader, new(visit[K, V])
	v.ctx, v.cancel = context.WithCancel(context.Background())
	c.visit, c.holds = v, 1
	c.retain()
	c.waiters++ // a caller's cancellation must not stop a load that would have begun but for the visit
	l.store.Work().Go(&l.sharing.visits, func() {
		defer c.leave()
		defer c.release()
		defer v.cancel()
		c.epoch, c.calledAt = l.tagging.current(), l.store.Now()
		c.consult()
	})
}

func (c *call[K, V]) consult() {
	l, s, v := c.loader, c.loader.sharing, c.visit
	var (
		flights []*flight[K, V]
		asks    []fleet.Ask
	)
	for f := range c.flights {
		flights = append(flights, f)
		asks = append(asks, fleet.Ask{Key: s.key(f.key), Shape: s.shape, Tagged: l.tagging != nil, ReadOnly: c.scout})
	}
	limit := longestFetch
	if l.config.Timeout > 0 {
		limit = l.config.Timeout / 4 // with the half that tired allows, the source is left a quarter
	}
	for began, all := time.Now(), len(flights); len(flights) > 0 && v.ctx.Err() == nil; {
		open, pause := 0, longestPoll
		for i, answer := range s.tier.Fetch(v.ctx, asks, limit) {
			f, ask := flights[i], asks[i]
			switch {
			case answer.Lease != nil:
				v.hold(f, answer.Lease)
				continue
			case answer.Entry != nil && f.take(ask.Key, answer.Entry):
				continue
			case c.scout:
				f.putOff()
				continue
			case answer.Busy > 0:
				pause = min(pause, time.Duration(answer.Busy)*time.Millisecond)
			case answer.Entry != nil:
				ask.Declined, pause = answer.Entry.ID, 0
			case answer.Other != "":
				ask.Declined, pause = answer.Other, 0
			default:
				continue
			}
			flights[open], asks[open] = f, ask
			open++
		}
		flights, asks = flights[:open], asks[:open]
		waited := time.Since(began)
		switch {
		case c.tired(waited):
			return
		case pause == 0:
		case open < all:
			for _, f := range flights {
				f.putOff()
			}
			return
		default:
			select {
			case <-time.After(min(pause, max(shortestPoll, waited/4))):
			case <-v.ctx.Done():
			}
		}
	}
}

func (v *visit[K, V]) hold(f *flight[K, V], lease *fleet.Lease) {
	if v.leases == nil {
		v.leases = map[*flight[K, V]]*fleet.Lease{}
	}
	v.leases[f] = lease
}

// tired reports whether the call must load without a lease, to have time left for that.
func (c *call[K, V]) tired(waited time.Duration) bool {
	c.state.Lock()
	defer c.state.Unlock()
	timeout := c.loader.config.Timeout
	return c.rank == needed && waited > nestedWait || timeout > 0 && waited > timeout/2
}

// take settles the flight with a shared entry, or reports that it will not do. One that is past its lifetime is kept as
// a backup, if the key has none.
func (f *flight[K, V]) take(key fleet.Key, e *fleet.Entry) bool {
	l := f.call.loader
	a, ok := l.receive(f.key, e)
	if !ok || !l.sharing.tier.Current(key, e.Position, a.tags, a.absent && l.tagging != nil) {
		return false
	}
	own, now := l.live(f.hash, f.key)
	switch {
	case now >= a.stale:
		if own == nil {
			f.keepBackup(&a, now)
		}
		return false
	case own != nil && now < own.Value.stale && a.born <= own.Value.born && (a.absent || a.due <= own.Value.due):
		return false // it is what is being refreshed
	case l.lag.cut(a.span, a.ttl) && l.lag.until(f.call.calledAt, f.hash, l.marks(&a)) == store.Never:
		return false // it may be the old row, from an instance whose lag began later than this one's
	}
	l.counts.tierHits.Add(1)
	f.born, f.fate = a.born, taken
	if f.land(&a, now); f.overtaken {
		f.fate = putOff
		l.pins.review(f.key)
	}
	f.leaveBatch()
	return true
}

// receive makes an arrival of a shared entry, for no longer than this loader's settings allow.
func (l *Loader[K, V]) receive(key K, e *fleet.Entry) (a arrival[K, V], ok bool) {
	var early int64 // by how much this clock is behind, or the entry was cut short in Redis
	if over := e.Deadline - e.Left - l.store.Now(); over > clockSlack {
		early = over
	}
	a.absent, a.received = e.Absent, true
	if e.Absent {
		a.ttl = l.config.NullTTL
	} else {
		if l.sharing.codec.Decode(e.Value, &a.value) != nil {
			return a, false
		}
		l.prepare(key, &a)
		l.filter.learn(key)
	}
	a.span = span{e.Born, e.Due - early, e.Stale - early, e.Deadline - early}.within(e.Born+store.Millis(a.ttl), a.backup)
	return a, a.ttl > 0
}

func (f *flight[K, V]) keepBackup(a *arrival[K, V], now int64) {
	l := f.call.loader
	s := l.lock(f.hash)
	defer s.mu.Unlock()
	if !a.absent && now < a.deadline && !f.detached && !l.tagging.overtook(f.call.epoch, l.marks(a)) {
		_ = l.keep(f.hash, f.key, a, now, store.Never) // it is only a backup
	}
}

// putOff settles the flight without an answer.
func (f *flight[K, V]) putOff() {
	f.fate = putOff
	f.fail(errAbandoned, 0)
	f.leaveBatch()
}

func (f *flight[K, V]) leaveBatch() {
	if f.early != nil {
		close(f.early)
	}
}

// leftBatch reports whether the flight has its fate, whether or not its call is over.
func (f *flight[K, V]) leftBatch() bool {
	if f.early == nil {
		return false
	}
	select {
	case <-f.early:
		return true
	default:
		return false
	}
}

// conclude notes what becomes of a flight's lease. a is nil if the flight has failed. With erase, the shared entry goes
// even if there is none to take its place.
func (v *visit[K, V]) conclude(f *flight[K, V], a *arrival[K, V], erase bool, now int64) {
	if v == nil || v.leases[f] == nil {
		return
	}
	o := fleet.Outcome{Lease: v.leases[f], Erase: erase}
	if a != nil && f.call.loader.sharing.tier.Current(o.Lease.Key, o.Lease.Position, a.tags, a.absent && f.call.loader.tagging != nil) {
		o.Entry = a.entryAt(now)
	}
	v.outcomes = append(v.outcomes, o)
}
