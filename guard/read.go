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
	FromCache  Origin = "cache"  // a value within its lifetime
	FromSource Origin = "source" // a load that the caller started or shared
	FromBackup Origin = "backup" // a value past its lifetime, or one that a load made from such a value
)

// Result is an answer of [Loader.Lookup].
type Result[V any] struct {
	Value  V
	Origin Origin
	Age    time.Duration // since the value was loaded or set
}

// Get returns the key's value, and loads it if the cache has no fresh one. A key that the source lacks gives
// [ErrNotFound]. If the load fails or is slow and there is a backup, Get returns that with a nil error. When ctx ends,
// Get returns its error at once and the load goes on.
func (l *Loader[K, V]) Get(ctx context.Context, key K) (V, error) {
	hash := l.values.Hash(key)
	if e := l.values.Find(hash, key); e != nil && l.store.Now() < e.Value.due {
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
	e := l.values.Find(hash, key)
	now := l.store.Now()
	if e != nil && now < e.Value.due {
		l.values.Hit(e)
		return l.answer(ctx, e, now), nil
	}
	if e == nil || now >= e.Deadline() {
		if err := l.screen(key, now); err != nil {
			return Result[V]{}, err
		}
	}
	e, f, err := l.route(ctx.Err(), hash, key)
	switch {
	case f != nil:
		return l.await(ctx, f, e != nil)
	case e != nil:
		return l.answer(ctx, e, l.store.Now()), nil
	}
	return Result[V]{}, err
}

// screen stops a key that has no value, if it is known that a load would find none.
func (l *Loader[K, V]) screen(key K, now int64) error {
	switch {
	case l.closed.Load():
		return ErrClosed
	case l.marked(key, now):
	case l.config.Valid != nil && !l.config.Valid(key):
		l.counts.invalid.Inc()
	case l.filter.rejects(key, now):
		l.counts.filtered.Inc()
	default:
		return nil
	}
	return errAbsent
}

// route decides, under the stripe's lock, what answers a read: a flight, with the entry as its backup if there is one;
// else the entry; else the error. It looks at the tables again, since a flight may have landed after the caller looked.
// cancelled is the error of the caller's context.
func (l *Loader[K, V]) route(cancelled error, hash uint64, key K) (*store.Entry[K, item[V]], *flight[K, V], error) {
	s := l.stripe(hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.closed.Load() {
		return nil, nil, ErrClosed
	}
	e, now := l.values.Find(hash, key), l.store.Now()
	switch {
	case e == nil || now >= e.Deadline():
		if e = nil; l.marked(key, now) {
			return nil, nil, errAbsent
		}
	case now < l.staleAt(e):
		l.values.Hit(e)
		if now >= e.Value.due && e.Value.retry.allows(now) && s.current(key) == nil {
			_, _ = l.launch(hash, key, now, true) // a refused refresh is tried again later
		}
		return e, nil, nil
	}

	l.counts.misses.Inc()
	if cancelled != nil {
		return nil, nil, cancelled
	}
	if f := s.current(key); f != nil {
		l.counts.shared.Inc()
		return e, f, nil
	}
	if e != nil && !e.Value.retry.allows(now) {
		return e, nil, nil
	}
	f, err := l.launch(hash, key, now, false)
	return e, f, err
}

// answer makes a result of an entry that was found before its deadline.
func (l *Loader[K, V]) answer(ctx context.Context, e *store.Entry[K, item[V]], now int64) Result[V] {
	origin := FromCache
	if l.config.Backup > 0 && now >= l.staleAt(e) {
		origin = l.degrade(ctx)
	}
	return Result[V]{l.clone(e.Value.value), origin, time.Duration(max(0, now-e.Value.born)) * time.Millisecond}
}

// degrade notes an answer that is not fresh. If the reader is a load, its own result is not fresh either.
func (l *Loader[K, V]) degrade(ctx context.Context) Origin {
	l.counts.backups.Inc()
	if reader := jobOf(ctx); reader != nil {
		reader.degraded.Store(true)
	}
	return FromBackup
}

// await waits for a flight's result, or for the moment at which a backup answers instead.
func (l *Loader[K, V]) await(ctx context.Context, f *flight[K, V], hasBackup bool) (Result[V], error) {
	if reader := jobOf(ctx); reader != nil {
		if !reader.dependOn(&f.job) {
			return Result[V]{}, ErrCycle
		}
		defer reader.release(&f.job)
	}
	if hasBackup && l.config.BackupAfter > 0 && l.slow(ctx, f) {
		if r, ok := l.backup(ctx, f); ok {
			return r, nil
		}
	}
	if err := f.wait(ctx); err != nil {
		return Result[V]{}, err
	}

	switch {
	case f.err == nil && f.degraded.Load():
		return Result[V]{Value: l.clone(f.value), Origin: l.degrade(ctx)}, nil
	case f.err == nil:
		return Result[V]{Value: l.clone(f.value), Origin: FromSource}, nil
	case !isAbsent(f.err):
		if r, ok := l.backup(ctx, f); ok {
			return r, nil
		}
	}
	return Result[V]{}, f.err
}

// slow waits until the flight is BackupAfter old, and reports false if it or ctx ends sooner. Counting from the
// flight's start spares each later caller the wait.
func (l *Loader[K, V]) slow(ctx context.Context, f *flight[K, V]) bool {
	left := l.config.BackupAfter - time.Duration(max(0, l.store.Now()-f.began))*time.Millisecond
	if left <= 0 {
		return true
	}
	late := make(chan struct{})
	defer l.store.Clock().AfterFunc(left, func() { close(late) }).Stop()
	select {
	case <-late:
		return true
	case <-f.Done():
	case <-ctx.Done():
	}
	return false
}

// backup looks the key up anew: during the wait its value may have been invalidated, or have reached its deadline.
func (l *Loader[K, V]) backup(ctx context.Context, f *flight[K, V]) (Result[V], bool) {
	e, now := l.values.Find(f.hash, f.key), l.store.Now()
	if e == nil || now >= e.Deadline() {
		return Result[V]{}, false
	}
	return l.answer(ctx, e, now), true
}
