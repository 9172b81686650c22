package guard

import (
	"cmp"
	"context"
	"errors"

	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/internal/store"
)

// Write runs change, which alters the key's row in the source and commits, and then invalidates the key. It does so
// even if change fails or panics, since the commit may have happened. It returns change's error, or else
// [ErrNotPropagated] if the change is made but other instances have not been told.
//
// This instance's Writes of one key run one at a time, in the order in which they were called. If ctx ends before its
// turn, or the loader is closed, change does not run. A Write of the same key under change's context gets
// [seawall.ErrReentrant].
func (l *Loader[K, V]) Write(ctx context.Context, key K, change func(ctx context.Context) error) (err error) {
	if change == nil {
		return invalid("change", "is nil")
	}
	turn, err := l.takeTurn(ctx, l.values.Hash(key), key)
	if err != nil {
		return err
	}
	defer turn.leave()
	if l.closed.Load() { // only now, so that a Close either stops the change or knows of it
		return ErrClosed
	}
	l.filter.hold(key)
	defer func() {
		sent := l.announce(fleet.Drop, key)
		failed := l.invalidate(key)
		if l.filter.drop(key); errors.Is(failed, ErrClosed) {
			failed = nil // a closed loader has nothing left to be stale
		}
		err = cmp.Or(err, failed, sent())
	}()
	return change(turn)
}

// Set caches a value that the source already has, in the place of whatever is cached or being loaded. If the value
// does not fit, Set returns the cause and leaves the key invalidated. It takes effect even if ctx has ended.
//
// With [Config.Shared] the value goes to the tier too, and other instances drop theirs a moment later. The error is
// [ErrNotPropagated] if the value is set here but they have not been told.
//
// Of two Sets the later wins, whichever reached the source last. Where writers of one key can race, use [Loader.Write].
func (l *Loader[K, V]) Set(_ context.Context, key K, value V) error {
	if l.malformed(key) {
		return invalid("key", "Valid rejects it")
	}
	a := arrival[K, V]{value: l.clone(value)}
	l.prepare(key, &a)
	keep := func(hash uint64) error { return l.keep(hash, key, &a, l.store.Now(), store.Never) }
	s := l.sharing
	if s == nil {
		return l.overrule(key, keep)
	}
	l.encode(&a)
	var (
		name  = s.key(key)
		sent  func() error
		share func(*fleet.Entry)
	)
	err := l.overrule(key, func(hash uint64) error {
		// Under the stripe's lock, so that of two Sets the same one wins here and in the tier.
		sent, share = s.tier.Replace(s.id, name, s.shape, a.tags)
		return keep(hash)
	})
	unsent := sent()
	// Another instance's later change may have reached the tier first. Then it has dropped the value here by now.
	if _, kept := l.values.Lookup(key); err != nil || kept != a.entry {
		a.shared = nil
	}
	if unsent == nil {
		share(a.entryAt(l.store.Now()))
	}
	return cmp.Or(err, unsent)
}

// Invalidate forgets the keys' values, backups and not-founds, and lets them through the bloom filter. Their running
// loads still answer those who wait for them, but no one else. It takes effect even if ctx has ended.
//
// That holds in this instance when it returns. With [Config.Shared] the others follow a moment later, and the error is
// [ErrNotPropagated] if they have not been told.
func (l *Loader[K, V]) Invalidate(_ context.Context, keys ...K) error {
	return l.overruleEach(fleet.Drop, keys, l.invalidate)
}

// MarkStale is [Loader.Invalidate] that keeps the values as backups: each answers, for its backup time at most, only if
// the next load fails or is slow. Only the instances that held a value have it as a backup. The error is
// [ErrNotPropagated] if the others have not been told.
func (l *Loader[K, V]) MarkStale(_ context.Context, keys ...K) error {
	return l.overruleEach(fleet.Age, keys, l.markStale)
}

func (l *Loader[K, V]) overruleEach(kind fleet.Kind, keys []K, change func(K) error) (err error) {
	sent := l.announce(kind, keys...)
	for _, key := range keys {
		err = cmp.Or(err, change(key))
	}
	return cmp.Or(err, sent())
}

func (l *Loader[K, V]) markStale(key K) error {
	return l.overrule(key, func(hash uint64) error { return l.age(hash, key, l.store.Now()) })
}

func (l *Loader[K, V]) invalidate(key K) error {
	return l.overrule(key, func(hash uint64) error { return l.erase(hash, key) })
}

// overrule changes what is cached for a key, and bars its running load from undoing that.
func (l *Loader[K, V]) overrule(key K, change func(hash uint64) error) error {
	defer l.pins.review(key)
	l.filter.add(key)
	hash := l.values.Hash(key)
	s := l.lock(hash)
	defer s.mu.Unlock()
	if f := s.joinable.get(key); f != nil {
		s.detach(f)
	}
	l.lag.begin(hash)
	return change(hash)
}

// Clear invalidates every key. The bloom filter lets all keys through until it has been built again. Other instances
// follow as after [Loader.Invalidate], and the error is [ErrNotPropagated] if they have not been told.
func (l *Loader[K, V]) Clear(context.Context) error {
	sent := l.announce(fleet.Clear)
	return cmp.Or(l.clear(), sent())
}

func (l *Loader[K, V]) clear() error {
	defer l.pins.reviewAll()
	l.filter.distrust()
	return l.overruleAll(func() error {
		l.lag.beginAll()
		return cmp.Or(l.values.Clear(), l.markers.Clear())
	})
}

// overruleAll is overrule for every key at one instant.
func (l *Loader[K, V]) overruleAll(change func() error) error {
	for i := range l.stripes {
		s := &l.stripes[i]
		s.mu.Lock()
		defer s.mu.Unlock()
		for f := s.oldest; f != nil; f = f.next {
			s.detach(f)
		}
	}
	return change()
}
