package store

import "sync/atomic"

// pins is the keys of a table that eviction may not take. A pin belongs to the key rather than to an entry, and changes
// only together with the entry's place in the queue, so an entry that replaces another can inherit that place.
type pins[K comparable] struct {
	count   atomic.Int64
	byShard []map[K]struct{} // each under its shard's lock
}

// pinned needs the key's shard locked.
func (t *Table[K, V]) pinned(key K) (pinned bool) {
	if t.pins.count.Load() > 0 {
		_, pinned = t.pins.byShard[t.space.Index(t.Hash(key))][key]
	}
	return pinned
}

// SetPinned exempts a key's present and future entries from eviction and from MaxEntries, or ends that.
func (t *Table[K, V]) SetPinned(key K, on bool) error {
	hash := t.Hash(key)
	sh := t.space.Shard(hash)
	if err := sh.Lock(); err != nil {
		return err
	}
	defer sh.Release(nil)
	switch keys := &t.pins.byShard[t.space.Index(hash)]; {
	case on == t.pinned(key):
		return nil
	case !on:
		delete(*keys, key)
		t.pins.count.Add(-1)
	default:
		if *keys == nil {
			*keys = map[K]struct{}{}
		}
		(*keys)[key] = struct{}{}
		t.pins.count.Add(1)
	}
	if e := t.Find(hash, key); e != nil {
		sh.requeue(hash, &e.Header, int64(e.Shape))
	}
	return nil
}
