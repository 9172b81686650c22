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
	var r Result[V]
	err := l.read(ctx, hash, key, e, &r)
	return r.Value, err
}

// Lookup is [Loader.Get] that also tells where the value came from and how old it is.
func (l *Loader[K, V]) Lookup(ctx context.Context, key K) (r Result[V], err error) {
	hash, e := l.values.Lookup(key)
	err = l.read(ctx, hash, key, e, &r)
	return r, err
}

// read answers for a key whose entry, or nil, was looked up just now.
func (l *Loader[K, V]) read(ctx context.Context, hash uint64, key K, e *store.Entry[K, item[V]], result *Result[V]) error {
	now := l.store.Now()
	switch hit, err := l.peek(key, e, now); {
	case err != nil:
		return err
	case hit:
		*result = l.answer(ctx, e, now)
		return nil
	}
	r := l.newReading(ctx, now)
	for ; ; r.uncounted = true {
		t := r.claim(hash, key, false)
		done, err := r.redeem(&t, result)
		if t.discard(); done {
			return err
		}
	}
}

// peek settles a read that needs no lock: as a hit if the key's entry is not due, or with an error.
func (l *Loader[K, V]) peek(key K, e *store.Entry[K, item[V]], now int64) (hit bool, err error) {
	switch {
	case e == nil || now >= e.Deadline():
		return false, l.screen(key, now)
	case now < e.Value.due:
		l.values.Hit(e)
		return true, nil
	}
	return false, nil
}

// screen stops a key that has no value, if it is known that a load would find none.
func (l *Loader[K, V]) screen(key K, now int64) error {
	if l.closed.Load() {
		return ErrClosed
	}
	switch m := l.marker(key, now); {
	case m != nil:
		l.markers.Hit(m)
	case l.malformed(key):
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
