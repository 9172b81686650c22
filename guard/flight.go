package guard

import (
	"errors"

	"github.com/seawall/seawall/internal/store"
)

// A flight is one load of one key, from its launch until its callers have their answer.
type flight[K comparable, V any] struct {
	job
	loader *Loader[K, V]
	hash   uint64
	began  int64
	key    K
	value  V // like job.err, written before the job is over

	// Under the stripe's lock.
	prev, next *flight[K, V]
	detached   bool // no one may join it, and its result is not stored
}

// launch starts a flight for a key that has none, with its stripe locked.
func (l *Loader[K, V]) launch(hash uint64, key K, now int64, refresh bool) (*flight[K, V], error) {
	f := &flight[K, V]{loader: l, hash: hash, began: now, key: key}
	f.task, f.backend, f.deadline = f, l.backend, store.Never
	f.pending.Add(1)
	if l.config.Timeout > 0 {
		f.deadline = now + store.Millis(l.config.Timeout)
		l.watchdog.watch(f.deadline)
	}
	rank := caller
	if refresh {
		rank = background
	}
	if err := l.backend.submit(&f.job, rank); err != nil {
		f.end(err)
		l.counts.refused.Inc()
		l.postpone(hash, key, now)
		return nil, err
	}
	if refresh {
		l.counts.refreshes.Inc()
	}
	l.stripe(hash).add(f)
	return f, nil
}

func (f *flight[K, V]) keyHashes() []uint64 { return []uint64{f.hash} }

func (f *flight[K, V]) refuse(err error) { f.land(f.value, err) }

// run calls the source. However that call ends, the flight lands.
func (f *flight[K, V]) run() {
	var (
		l        = f.loader
		value    V
		err      error
		returned bool
	)
	defer func() {
		if !returned {
			err = crashError("Load", recover())
			l.store.Logger().Error("seawall: a load crashed", "loader", l.config.Name, "error", err)
		}
		f.land(value, err)
	}()
	l.counts.loads.Inc()
	if value, err = l.config.Load(&f.job, f.key); err == nil {
		value = l.clone(value)
		l.filter.learn(f.key)
	} else if isAbsent(err) {
		err = errAbsent
	}
	returned = true
}

// land stores the source's answer, unless something overtook the flight, and gives it to the callers.
func (f *flight[K, V]) land(value V, err error) {
	l := f.loader
	s := l.stripe(f.hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.over.Load() {
		return
	}
	now := l.store.Now()
	if now >= f.deadline { // the watchdog is late, as after the process was frozen
		f.abort(errTimeout, now)
		return
	}
	f.value = value
	f.settle(err, now)
}

// abort ends the flight without waiting for the source. Its stripe is locked.
func (f *flight[K, V]) abort(cause error, now int64) {
	f.timedOut = errors.Is(cause, errTimeout)
	f.backend.withdraw(&f.job)
	f.settle(cause, now)
}

func (f *flight[K, V]) settle(err error, now int64) {
	l := f.loader
	failed := err != nil && !isAbsent(err)
	f.backend.report(&f.job, outcome(!failed))
	if failed {
		l.counts.failures.Inc()
	}
	var unstored error
	switch {
	case f.detached:
	case failed || f.degraded.Load():
		l.postpone(f.hash, f.key, now)
	case err == nil:
		unstored = l.keep(f.hash, f.key, f.value, now)
	default:
		unstored = l.keepAbsent(f.hash, f.key, now)
	}
	if unstored != nil {
		l.counts.uncached.Inc()
	}
	l.stripe(f.hash).remove(f)
	f.end(err)
}

// expireFlights times out the flights that are due, and returns the next deadline.
func (l *Loader[K, V]) expireFlights() int64 { return l.abortFlights(l.store.Now(), errTimeout) }

// abortFlights ends the flights with a deadline up to limit, and returns the earliest deadline of the rest.
func (l *Loader[K, V]) abortFlights(limit int64, cause error) int64 {
	next := store.Never
	for i := range l.stripes {
		s := &l.stripes[i]
		s.mu.Lock()
		for s.oldest != nil && s.oldest.deadline <= limit {
			s.oldest.abort(cause, l.store.Now())
		}
		if s.oldest != nil {
			next = min(next, s.oldest.deadline)
		}
		s.mu.Unlock()
	}
	return next
}
