package guard

import (
	"cmp"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// The functions of this file change what is cached for a key, and need the key's stripe locked.

// keep caches a prepared value, to be gone by until at the latest. If it is not stored, the one it was to replace goes
// all the same.
func (l *Loader[K, V]) keep(hash uint64, key K, a *arrival[K, V], now, until int64) error {
	err := a.err
	if e := a.entry; e != nil {
		l.date(a, now, until)
		e.Value.born, e.Value.due, e.Value.stale = a.born, a.due, a.stale
		if err = l.put(hash, a, a.deadline); err == nil {
			return l.unmark(key)
		}
	}
	return cmp.Or(l.erase(hash, key), err)
}

// date gives an arrival its span.
func (l *Loader[K, V]) date(a *arrival[K, V], now, until int64) {
	if !a.received {
		jitter := l.config.Jitter
		if a.spread {
			jitter = max(jitter, wideJitter)
		}
		life := store.Millis(l.sharing.bound(expire.Jitter(a.ttl, jitter)))
		a.span = span{now, now + int64(float64(life)*cmp.Or(l.config.Refresh, 1)), now + life, store.Never}
	} else if life := l.sharing.bound(a.ttl); life < a.ttl {
		a.stale = min(a.stale, now+store.Millis(life))
	}
	a.span = a.within(until, a.backup)
	a.deadline = min(a.deadline, until)
}

func (l *Loader[K, V]) put(hash uint64, a *arrival[K, V], deadline int64) error {
	s := l.stripe(hash)
	s.tags = a.tags
	err := l.values.PutEntry(hash, a.entry, deadline)
	s.tags = nil
	return err
}

// keepAbsent records that the source does not have the key.
func (l *Loader[K, V]) keepAbsent(hash uint64, key K, a *arrival[K, V], now, until int64) error {
	if err := l.drop(hash, key); err != nil || l.config.NullTTL == 0 {
		return err
	}
	a.ttl, a.spread = l.config.NullTTL, false
	l.date(a, now, until)
	return l.markers.Put(l.markers.Hash(key), key, struct{}{}, a.deadline)
}

// age ends the lifetime of the key's value by end. Its backup time follows.
func (l *Loader[K, V]) age(hash uint64, key K, end int64) error {
	e, now := l.live(hash, key)
	if e == nil || e.Value.stale == e.Deadline() && end <= now {
		return l.erase(hash, key)
	}
	aged := e.Copy() // readers look at the times with no lock
	it := &aged.Value
	due := end - int64(float64(end-now)*(1-cmp.Or(l.config.Refresh, 1)))
	it.due, it.stale, it.retry = min(it.due, due, end), min(it.stale, end), noRetry
	// Eviction does not take the stripe's lock. The copy has the entry's tags only if the entry is still there after it.
	a := arrival[K, V]{entry: aged}
	if l.index != nil {
		a.tags = l.index.part(hash).tagsOf(key)
	}
	s := l.stripe(hash)
	s.aging = true
	defer func() { s.aging = false }()
	if l.values.Find(hash, key) != e || l.put(hash, &a, it.stale+e.Deadline()-e.Value.stale) != nil {
		return l.erase(hash, key)
	}
	return nil
}

// postpone delays the next load of a key that still has a value to answer with.
func (l *Loader[K, V]) postpone(hash uint64, key K, now int64) {
	if e := l.values.Find(hash, key); e != nil {
		e.Value.retry = e.Value.retry.next(now)
	}
}

func (l *Loader[K, V]) erase(hash uint64, key K) error {
	return cmp.Or(l.drop(hash, key), l.unmark(key))
}

// drop takes the shard's lock only if there is a value, since none can come while the stripe is locked.
func (l *Loader[K, V]) drop(hash uint64, key K) (err error) {
	if l.values.Find(hash, key) != nil || l.values.Closed() {
		_, err = l.values.Delete(hash, key)
	}
	return err
}

func (l *Loader[K, V]) unmark(key K) (err error) {
	if !l.hasMarkers() {
		return nil
	}
	if hash, m := l.markers.Lookup(key); m != nil {
		_, err = l.markers.Delete(hash, key)
	}
	return err
}
