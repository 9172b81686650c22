package guard

import (
	"sync"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// A flight is one load of one key, from its launch until its callers have their answer.
type flight[K comparable, V any] struct {
	job
	loader *Loader[K, V]
	hash   uint64
	began  int64
	key    K
	value  V // like job.err, written before done is closed

	// Under the stripe's lock.
	prev, next *flight[K, V]
	detached   bool // no one may join it, and its result is not stored
	ended      bool
}

// A stripe holds the flights of a share of the keys.
type stripe[K comparable, V any] struct {
	mu             sync.Mutex
	current        map[K]*flight[K, V]
	oldest, newest *flight[K, V] // all that have not ended, detached ones too; their deadlines are in this order
	_              [32]byte
}

func (s *stripe[K, V]) add(f *flight[K, V]) {
	if s.current == nil {
		s.current = map[K]*flight[K, V]{}
	}
	s.current[f.key] = f
	if f.prev = s.newest; f.prev == nil {
		s.oldest = f
	} else {
		f.prev.next = f
	}
	s.newest = f
}

func (s *stripe[K, V]) detach(f *flight[K, V]) {
	if !f.detached {
		f.detached = true
		delete(s.current, f.key)
	}
}

// end takes the flight out. The caller then closes done.
func (s *stripe[K, V]) end(f *flight[K, V], err error) {
	s.detach(f)
	if f.prev == nil {
		s.oldest = f.next
	} else {
		f.prev.next = f.next
	}
	if f.next == nil {
		s.newest = f.prev
	} else {
		f.next.prev = f.prev
	}
	f.prev, f.next, f.ended, f.err = nil, nil, true, err
}

// launch starts a flight for a key that has none, with its stripe locked.
func (l *Loader[K, V]) launch(hash uint64, key K, now int64, background bool) (*flight[K, V], error) {
	f := &flight[K, V]{loader: l, hash: hash, began: now, key: key}
	f.task, f.backend, f.done, f.deadline = f, l.backend, make(chan struct{}), store.Never
	if l.config.Timeout > 0 {
		f.deadline = now + store.Millis(l.config.Timeout)
		l.watchdog.watch(f.deadline)
	}
	if err := l.backend.submit(&f.job, background); err != nil {
		l.counts.refused.Inc()
		l.postpone(hash, key, now)
		return nil, err
	}
	if background {
		l.counts.refreshes.Inc()
	}
	l.stripe(hash).add(f)
	return f, nil
}

func (f *flight[K, V]) clock() expire.Clock { return f.loader.store.Clock() }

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
	if f.ended {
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
	f.cause = cause
	f.backend.withdraw(&f.job)
	f.settle(cause, now)
}

func (f *flight[K, V]) settle(err error, now int64) {
	l := f.loader
	failed := err != nil && !isAbsent(err)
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
	l.stripe(f.hash).end(f, err)
	close(f.done)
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
