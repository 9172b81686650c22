package guard

import (
	"cmp"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/internal/store"
)

// Tier is a level between memory and the source that many instances share. Package remote makes one.
type Tier interface {
	fleet.Carrier
	// Stats returns the tier's figures.
	Stats() TierStats
}

// TierStats is what a tier has done since it was made, for all the caches that use it.
type TierStats struct {
	InTouch    bool  // invalidations arrive; if not, MaxStale applies and nothing is read from Redis
	Open       bool  // the breaker of some node lets only probes through
	RoundTrips int64 // pipelines sent to a node for entries and leases
	Failures   int64 // calls of Redis that failed or outlasted Budget
	Sent       int64 // invalidations sent
	Received   int64 // invalidations received from other instances
	Pending    int   // invalidations waiting to be sent now
	Gaps       int64 // times that invalidations may have been missed, so that local values were distrusted
}

// A sharing is a loader's side of its tier. A loader without one has nil.
type sharing[K comparable, V any] struct {
	*member
	name   string
	codec  *codec.Codec[K, V]
	shape  uint64
	limit  atomic.Int64 // while invalidations may not arrive, the longest lifetime in milliseconds; else 0
	visits sync.WaitGroup
	warned atomic.Bool
}

func newSharing[K comparable, V any](c *Config[K, V]) (*sharing[K, V], error) {
	if v := reflect.ValueOf(c.Shared); v.Kind() == reflect.Pointer && v.IsNil() || fleet.Of(c.Shared) == nil {
		return nil, invalid("Shared", "must come from remote.New")
	}
	coder, err := codec.New[K, V](c.Codec, "leave Shared out")
	if err != nil {
		return nil, err
	}
	return &sharing[K, V]{name: c.Name, codec: coder, shape: coder.Fingerprint(c.Version)}, nil
}

// join begins to hear of the fleet's changes. Those from before were missed.
func (l *Loader[K, V]) join() (err error) {
	if l.sharing != nil {
		if l.sharing.member, err = joinFleet(l.store, fleet.Of(l.config.Shared), l.config.Name, l); err == nil {
			l.distrust()
		}
	}
	return err
}

func (s *sharing[K, V]) close() {
	if s != nil && s.member != nil {
		s.quit(s.name)
		s.visits.Wait()
	}
}

func (s *sharing[K, V]) key(key K) fleet.Key {
	return fleet.Key{Loader: s.name, Key: string(s.codec.AppendKey(nil, &key))}
}

func propagated() error { return nil }

// announce begins to tell the fleet of a change of some keys, or with none of the whole loader. The change must be made
// here only afterwards, or a read could take the old value from the tier again. But its lag begins before, or a load
// in between could share the old row for a whole lifetime.
func (l *Loader[K, V]) announce(kind fleet.Kind, keys ...K) (wait func() error) {
	s := l.sharing
	if s == nil || len(keys) == 0 && kind != fleet.Clear {
		return propagated
	}
	if kind == fleet.Clear {
		l.lag.beginAll()
	}
	changes := make([]fleet.Change, max(1, len(keys)))
	changes[0] = fleet.Change{Kind: kind, Key: fleet.Key{Loader: s.name}}
	for i, key := range keys {
		l.lag.begin(l.values.Hash(key))
		changes[i] = fleet.Change{Kind: kind, Key: s.key(key)}
	}
	return s.tier.Announce(s.id, changes)
}

// bound returns a lifetime, shortened if the loader may not hear of its invalidation.
func (s *sharing[K, V]) bound(life time.Duration) time.Duration {
	if s != nil {
		if limit := time.Duration(s.limit.Load()) * time.Millisecond; limit > 0 {
			return min(life, expire.Jitter(limit, wideJitter))
		}
	}
	return life
}

// apply makes another instance's change. It fails only if the loader is closed.
func (l *Loader[K, V]) apply(c fleet.Change) {
	var key K
	switch {
	case c.Kind == fleet.Clear:
		_ = l.clear()
	case l.sharing.codec.DecodeKey(c.Key.Key, &key) != nil: // of a version with another key type
	case c.Kind == fleet.Age:
		_ = l.markStale(key)
	default:
		_ = l.invalidate(key)
	}
}

// isolate ends every lifetime within limit, at scattered times, so that the source gets no burst.
func (l *Loader[K, V]) isolate(limit int64) {
	l.sharing.limit.Store(limit)
	l.filter.suspend(true)
	l.passStripes() // a flight that has not seen the limit holds its stripe until its result is stored
	_ = l.markers.Clear()
	now := l.store.Now()
	l.shortenAll(func() int64 { return now + store.Millis(l.sharing.bound(time.Duration(limit)*time.Millisecond)) })
}

func (l *Loader[K, V]) resume(missed bool) {
	if missed {
		l.distrust()
	}
	l.filter.suspend(false)
	l.sharing.limit.Store(0)
}

// overruleLoads bars the running loads from being stored, and lets none begin or land until meanwhile has returned.
func (l *Loader[K, V]) overruleLoads(meanwhile func()) {
	defer l.pins.reviewAll()
	_ = l.overruleAll(func() error {
		meanwhile()
		return nil
	})
}

// distrust is MarkStale of every key, here only. Each is then read again when it is wanted, and from the tier first.
func (l *Loader[K, V]) distrust() {
	l.filter.distrust()
	_ = l.overruleAll(func() error {
		l.lag.beginAll()
		return l.markers.Clear()
	})
	now := l.store.Now()
	l.shortenAll(func() int64 { return now })
}

// shortenAll ends each value's lifetime by the time that end gives for it.
func (l *Loader[K, V]) shortenAll(end func() int64) {
	defer l.pins.reviewAll()
	_ = l.values.Each(func(e *store.Entry[K, item[V]]) bool {
		if until := end(); until < e.Value.stale {
			hash := l.values.Hash(e.Key)
			s := l.lock(hash)
			defer s.mu.Unlock()
			_ = l.age(hash, e.Key, until)
		}
		return true
	})
}

// encode readies a value for the tier. If that fails the value is not shared. The codec gets a copy, or every arrival
// would have to be on the heap.
func (l *Loader[K, V]) encode(a *arrival[K, V]) {
	if a.absent {
		a.shared = &fleet.Entry{Absent: true}
	} else if data, err := l.sharing.codec.Encode(new(a.value)); err == nil {
		a.shared = &fleet.Entry{Value: string(data)}
	} else if !l.sharing.warned.Swap(true) {
		l.store.Logger().Error("seawall: a value cannot be encoded, so it is not shared", "loader", l.config.Name, "error", err)
	}
}

// entryAt returns what the tier is to have of an arrival that was kept, or nil.
func (a *arrival[K, V]) entryAt(now int64) *fleet.Entry {
	e := a.shared
	if e == nil || a.deadline <= now {
		return nil
	}
	e.Born, e.Due, e.Stale, e.Deadline, e.Left = a.born, a.due, a.stale, a.deadline, a.deadline-now
	return e
}

// announceTags is announce for the tags of all of a cache's loaders.
func announceTags(s *store.Store, tags []string) (wait func() error) {
	changes := make([]fleet.Change, len(tags))
	for i, tag := range tags {
		changes[i] = fleet.Change{Kind: fleet.Tag, Key: fleet.Key{Key: tag}}
	}
	var waits []func() error
	for _, m := range membersOf(s).all() {
		waits = append(waits, m.tier.Announce(m.id, changes))
	}
	return func() (err error) {
		for _, wait := range waits {
			err = cmp.Or(err, wait())
		}
		return err
	}
}

// sharesBackups reports whether a key that has no backup here may get one from the tier.
func (l *Loader[K, V]) sharesBackups() bool {
	return l.sharing != nil && (l.config.Backup > 0 || l.config.Lifetime != nil)
}
