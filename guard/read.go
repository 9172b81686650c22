package guard

import (
	"context"
	"time"

	"github.com/seawall/seawall/internal/store"
)

// Origin says where an answer came from.
type Origin string

// The origins of an answer.
const (
	FromCache    Origin = "cache"    // a value within its lifetime
	FromSource   Origin = "source"   // a load that the caller started or shared
	FromTier     Origin = "tier"     // a value within its lifetime, from the shared tier
	FromBackup   Origin = "backup"   // a value past its lifetime, or one that a load made from a backup or a fallback
	FromFallback Origin = "fallback" // the loader's Fallback
)

// Result is an answer of [Loader.Lookup].
type Result[V any] struct {
	Value  V
	Origin Origin
	Age    time.Duration // since the value was loaded or set
}

// Get returns the key's value, and loads it if the cache has no fresh one. A key that the source lacks gives
// [ErrNotFound]. If the load fails or is slow and there is a backup, or it fails and there is a Fallback, Get returns
// that with a nil error. When ctx ends, Get returns its error at once, and a load that has started goes on.
func (l *Loader[K, V]) Get(ctx context.Context, key K) (V, error) {
	hash, e := l.values.Lookup(key)
	if e != nil && l.store.Now() < e.Value.due {
		l.values.Hit(e)
		if l.config.Clone == nil {
			return e.Value.value, nil
		}
		return l.config.Clone(e.Value.value), nil
	}
	r, err := l.read(ctx, hash, key)
	return r.Value, err
}

// Lookup is [Loader.Get] that also tells where the value came from and how old it is.
func (l *Loader[K, V]) Lookup(ctx context.Context, key K) (Result[V], error) {
	return l.read(ctx, l.values.Hash(key), key)
}

func (l *Loader[K, V]) read(ctx context.Context, hash uint64, key K) (Result[V], error) {
	e, now, err := l.peek(hash, key)
	switch {
	case err != nil:
		return Result[V]{}, err
	case e != nil:
		return l.answer(ctx, e, now), nil
	}
	r := l.newReading(ctx, now)
	for {
		t := r.claim(hash, key, false)
		if result, done, err := r.redeem(t); done {
			return result, err
		}
		r.uncounted = true
	}
}

// peek answers a read that needs no lock: with an entry that is not due, or with an error. Otherwise both are nil.
func (l *Loader[K, V]) peek(hash uint64, key K) (*store.Entry[K, item[V]], int64, error) {
	e, now := l.values.Find(hash, key), l.store.Now()
	switch {
	case e == nil || now >= e.Deadline():
		return nil, now, l.screen(key, now)
	case now < e.Value.due:
		l.values.Hit(e)
		return e, now, nil
	}
	return nil, now, nil
}

// screen stops a key that has no value, if it is known that a load would find none.
func (l *Loader[K, V]) screen(key K, now int64) error {
	if l.closed.Load() {
		return ErrClosed
	}
	switch m := l.marker(key, now); {
	case m != nil:
		l.markers.Hit(m)
	case l.config.Valid != nil && !l.config.Valid(key):
		l.noteRead(key, l.counts.invalid.Inc())
	case l.filter.rejects(key, now):
		l.noteRead(key, l.counts.filtered.Inc())
	default:
		return nil
	}
	return errAbsent
}

// answer makes a result of an entry that was found before its deadline.
func (l *Loader[K, V]) answer(ctx context.Context, e *store.Entry[K, item[V]], now int64) Result[V] {
	origin := FromCache
	if now >= e.Value.stale && e.Value.stale < e.Deadline() {
		origin = l.degrade(ctx)
	}
	return Result[V]{l.clone(e.Value.value), origin, ageOf(e.Value.born, now)}
}

func ageOf(born, now int64) time.Duration { return time.Duration(max(0, now-born)) * time.Millisecond }

// redeem returns the answer that a ticket stands for. It is not done if the key must be claimed again.
func (r *reading[K, V]) redeem(t ticket[K, V]) (result Result[V], done bool, err error) {
	result, done, err = r.resolve(t)
	if done && (t.missed || r.uncounted) { // only a miss claims its key again
		r.loader.counts.ends.count(result.Origin, t.launched, err)
	}
	if err != nil {
		result.Origin = ""
	}
	return result, done, err
}

// resolve is redeem without the counting. It also tells the origin of a not-found.
func (r *reading[K, V]) resolve(t ticket[K, V]) (_ Result[V], done bool, _ error) {
	l := r.loader
	if t.flight == nil {
		if t.err != nil {
			return Result[V]{}, true, t.err
		}
		return l.answer(r.ctx, t.entry, l.store.Now()), true, nil
	}
	if t = r.depend(t); t.flight == nil {
		return r.resolve(t)
	}
	f := t.flight
	early, ok, err := r.await(t)
	switch {
	case ok || err != nil:
		return early, true, err
	case f.fate == putOff:
		return Result[V]{}, false, nil
	case f.fate == withCall && f.call.err != nil:
		result, err := l.rescue(r.ctx, f)
		return result, true, err
	case r.began >= f.until, f.overtaken && r.epoch > f.call.epoch:
		// Which tags a flight has is known only now, so this read could not be kept from joining it.
		return Result[V]{}, false, nil
	}
	result := Result[V]{Origin: FromSource}
	if f.fate == taken {
		result.Origin, result.Age = FromTier, ageOf(f.born, l.store.Now())
	} else if f.call.degraded.Load() {
		result.Origin = l.degrade(r.ctx)
	}
	if f.absent {
		return Result[V]{Origin: result.Origin}, true, errAbsent
	}
	result.Value = l.clone(f.value)
	return result, true, nil
}

// depend notes that the load that is reading, if any, waits for the ticket's flight until await returns.
//
// A cycle through a batch may be an accident of batching: the load of a needs b, and b was put in the same batch. So
// the key is then loaded alone. Only a cycle between single loads is an error.
func (r *reading[K, V]) depend(t ticket[K, V]) ticket[K, V] {
	for r.reader != nil && t.flight != nil && !r.reader.dependOn(&t.flight.call.job) {
		f := t.flight
		f.call.leave()
		if !f.call.shared() && !r.reader.task.shared() {
			return ticket[K, V]{err: ErrCycle}
		}
		t = r.claim(f.hash, f.key, true)
	}
	return t
}

// await waits until the ticket's call is over, the tier has settled its flight, the context ends, or a backup answers instead.
func (r *reading[K, V]) await(t ticket[K, V]) (backup Result[V], ok bool, err error) {
	c, early := t.flight.call, t.flight.early
	if r.many {
		early = nil // its window counts the calls that it waits for
	}
	if r.reader != nil {
		defer r.reader.release(&c.job)
	}
	if (t.entry != nil || !r.fetching && r.loader.sharesBackups()) && r.loader.config.BackupAfter > 0 && r.slow(c, early) {
		if backup, ok = r.loader.backup(r.ctx, t.flight); ok {
			return backup, true, nil // without leaving, so that the load goes on
		}
	}
	if !c.over.Load() {
		if err = c.wait(r.ctx, early); t.flight.leftBatch() {
			c.leave()
			return backup, false, nil
		}
		if err != nil {
			c.leave()
		}
	}
	return backup, false, err
}
