package store

import (
	"fmt"
	"sync/atomic"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/errs"
)

// Usage is a number of keys and of bytes.
type Usage struct{ Keys, Bytes int64 }

func (u Usage) plus(v Usage) Usage  { return Usage{u.Keys + v.Keys, u.Bytes + v.Bytes} }
func (u Usage) minus(v Usage) Usage { return Usage{u.Keys - v.Keys, u.Bytes - v.Bytes} }

func (u Usage) exceeds(limits Usage) bool {
	return limits.Keys > 0 && u.Keys > limits.Keys || limits.Bytes > 0 && u.Bytes > limits.Bytes
}

// An account is a Usage that shards share. Adding nothing writes nothing, so a full cache that swaps one entry for
// another of the same size leaves its cache line alone.
type account struct{ keys, bytes atomic.Int64 }

func (a *account) load() Usage { return Usage{a.keys.Load(), a.bytes.Load()} }

func (a *account) add(u Usage) {
	if u.Keys != 0 {
		a.keys.Add(u.Keys)
	}
	if u.Bytes != 0 {
		a.bytes.Add(u.Bytes)
	}
}

// A ledger is what a shard has so far put in the shared accounts.
type ledger struct {
	used, fixed, queued Usage
	index               int64
}

func (sh *Shard) indexBytes() int64 {
	if sh.queue == nil {
		return sh.table.Bytes()
	}
	return sh.table.Bytes() + sh.queue.Bytes()
}

// metered leaves out the bytes if they have no limit.
func (s *Store) metered(u Usage) Usage {
	if s.config.Limits.Bytes == 0 {
		u.Bytes = 0
	}
	return u
}

func (sh *Shard) used() Usage {
	if sh.space.store.config.Limits.Bytes == 0 {
		return Usage{Keys: sh.entries.Keys}
	}
	return Usage{sh.entries.Keys, sh.entries.Bytes + sh.indexBytes()}
}

// Publish brings the shared accounts up to date with the shard. Unlocking does so too.
func (sh *Shard) Publish() {
	if sh.dirty {
		sh.publish()
	}
}

func (sh *Shard) publish() {
	sh.dirty = false
	sp, s := sh.space, sh.space.store
	if sp.queues {
		if queued := s.metered(sh.queued); queued != sh.ledger.queued {
			sp.queued.add(queued.minus(sh.ledger.queued))
			sh.queuedLen.Store(queued.Keys)
			sh.ledger.queued = queued
		}
		if s.tracker.Ranked() {
			sh.rank.Store(sh.queue.Rank())
		}
	}
	if !s.limited {
		return
	}
	used, fixed := sh.used(), s.metered(sh.entries)
	if index := used.Bytes - fixed.Bytes; index != sh.ledger.index {
		s.index.Add(index - sh.ledger.index)
		sh.ledger.index = index
	}
	if sp.yields {
		fixed = fixed.minus(sh.ledger.queued)
	}
	s.used.add(used.minus(sh.ledger.used))
	s.fixed.add(fixed.minus(sh.ledger.fixed))
	sh.ledger.used, sh.ledger.fixed = used, fixed
}

// Limited reports whether the cache has a limit.
func (s *Store) Limited() bool { return s.limited }

// Admit decides whether a key may grow from the oldSize of its entry, which may be nil, to a larger size. It may if
// that fits beside what eviction cannot take. A write that does not grow, or a cache that is not Limited, need not ask.
func (sh *Shard) Admit(old *Header, oldSize, size int64, evictable bool) error {
	sp, s := sh.space, sh.space.store
	need := Usage{1, size}
	if old != nil && (!sp.yields || !old.mark.Queued()) {
		need = Usage{0, size - oldSize}
	}
	need = s.metered(need)

	if sp.yields && evictable {
		return s.fit(s.fixed.load().plus(need), need)
	}
	// Take the room now, or writers in other shards could be promised the same. Publishing settles the difference.
	sh.ledger.fixed, sh.dirty = sh.ledger.fixed.plus(need), true
	return s.fit(Usage{s.fixed.keys.Add(need.Keys), s.fixed.bytes.Add(need.Bytes)}, need)
}

// CheckFixed returns ErrOutOfMemory if eviction could not bring the cache within its limits. Admit lets a key become
// unevictable because it is there already, but in a transaction others may have been admitted to take its place.
func (s *Store) CheckFixed() error { return s.fit(s.fixed.load(), Usage{Keys: 1}) }

// fit checks what eviction may not take, need included, against the limits.
func (s *Store) fit(fixed, need Usage) error {
	limits := s.config.Limits
	if need.Keys > 0 && limits.Keys > 0 && fixed.Keys > limits.Keys {
		return s.full("MaxKeys", limits.Keys)
	}
	if index := s.index.Load(); limits.Bytes > 0 && fixed.Bytes+index > limits.Bytes {
		// The indexes shrink as entries are evicted. Count only the share of those that would stay.
		share := min(1, float64(fixed.Keys)/float64(max(1, s.used.keys.Load())))
		if fixed.Bytes+int64(float64(index)*share) > limits.Bytes {
			return s.full("MaxMemory", limits.Bytes)
		}
	}
	return nil
}

func (s *Store) full(option string, limit int64) error {
	remedy := "or pin fewer"
	switch policy := s.config.Policy; {
	case policy == evict.NoEviction:
		remedy = "or set Evict to a policy that evicts"
	case !policy.Covers(false):
		remedy = "give keys a TTL, or set Evict to evict.AllKeys"
	}
	return fmt.Errorf("%w: the write does not fit in %s of %d beside what policy %s keeps; raise %s, delete keys, %s",
		errs.ErrOutOfMemory, option, limit, s.config.Policy, option, remedy)
}
