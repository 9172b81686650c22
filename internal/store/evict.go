package store

import (
	"math/rand/v2"
	"slices"
)

// Release ends Lock after a write, and evicts until the limits hold again. It does not evict the entry written.
func (sh *Shard) Release(written *Header) {
	if !sh.dirty {
		sh.mu.Unlock()
		return
	}
	sp, spare := sh.space, []*Header{written}
	// The usual victim is in this shard: no second lock is needed, and the shared accounts may not change at all.
	var from *Space
	if sp.queues && !sp.store.tracker.Ranked() {
		for from = sh.donor(); from == sp && sh.hasItsShare() && sh.evict(spare, false); {
			from = sh.donor()
		}
	}
	sh.Unlock()
	sp.makeRoom(spare, from)
}

// MakeRoom evicts until the limits hold again. Of the entries written it never takes the first, and the others only if
// nothing else is left. The caller has no shard of the space locked.
func (sp *Space) MakeRoom(written ...*Header) {
	if sp.store.paused.Load() {
		return
	}
	if sp.makeRoom(written, nil); len(written) > 1 {
		sp.makeRoom(written[:1], nil)
	}
}

// makeRoom begins with a victim in from, if that is not nil.
func (sp *Space) makeRoom(spare []*Header, from *Space) {
	const gentleTries, randomTries = 8, 16
	for tries := 0; ; from = nil {
		own, shared := sp.excess(0, Usage{})
		if !own && !shared {
			return
		}
		var evicted bool
		switch {
		case tries >= randomTries:
			if evicted = sp.evictAnywhere(own, spare); !evicted {
				return // what is left is held by a transaction, which makes room when it ends
			}
		case sp.store.tracker.Ranked():
			evicted = sp.evictLowest(own, spare)
		default:
			if from == nil {
				if from = sp.donor(own, Usage{}); from == nil {
					return
				}
			}
			// Another namespace gives up only what it has not used lately, if this one could pay instead.
			gentle := from != sp && tries < gentleTries && sp.queued.keys.Load() > 1
			evicted = from.fullerShard().tryEvict(spare, gentle)
		}
		if tries++; evicted {
			tries = 0
		}
	}
}

// excess reports whether the space's own limit, and whether one of the cache's, is exceeded once unpublished changes
// of queued keys and of usage are counted.
func (sp *Space) excess(queued int64, used Usage) (own, shared bool) {
	s := sp.store
	own = sp.config.MaxEntries > 0 && sp.queued.keys.Load()+queued > int64(sp.config.MaxEntries)
	return own, s.limited && s.used.load().plus(used).exceeds(s.config.Limits)
}

// donor returns the space that should give up an entry, or nil if none need or can.
func (sh *Shard) donor() *Space {
	used := sh.used().minus(sh.ledger.used)
	own, shared := sh.space.excess(sh.queued.Keys-sh.ledger.queued.Keys, used)
	if !own && !shared {
		return nil
	}
	return sh.space.donor(own, used)
}

// donor picks among the spaces by their evictable size, so each loses the same share of its entries. Loaders alone pay
// while they hold over a quarter of the limit that is exceeded.
func (sp *Space) donor(own bool, unpublished Usage) *Space {
	if own {
		return sp
	}
	s := sp.store
	limits := s.config.Limits
	byKeys := limits.Bytes == 0 || limits.Keys > 0 && s.used.keys.Load()+unpublished.Keys > limits.Keys
	limit := limits.Bytes
	if byKeys {
		limit = limits.Keys
	}

	var all, reloadable lottery
	for _, other := range s.Spaces() {
		if !other.yields {
			continue
		}
		weight := other.queued.bytes.Load()
		if byKeys {
			weight = other.queued.keys.Load()
		}
		all.enter(other, weight)
		if other.config.Reloadable {
			reloadable.enter(other, weight)
		}
	}
	if reloadable.total > limit/4 {
		return reloadable.winner
	}
	return all.winner
}

// A lottery draws one of its entrants, with chances by weight.
type lottery struct {
	winner *Space
	total  int64
}

func (l *lottery) enter(sp *Space, weight int64) {
	if weight <= 0 {
		return
	}
	if l.total += weight; l.winner == nil || rand.Int64N(l.total) < weight {
		l.winner = sp
	}
}

// hasItsShare reports whether the shard's queue is near the space's average length or above it. A shorter one should
// grow at the others' cost.
func (sh *Shard) hasItsShare() bool {
	sp := sh.space
	return sh.queued.Keys*int64(len(sp.shards))*8 >= sp.queued.keys.Load()*7
}

// fullerShard returns the fuller of two shards picked at random, skipping empty ones.
func (sp *Space) fullerShard() *Shard {
	r := rand.Uint64()
	a, b := sp.Shard(r), sp.Shard(r>>32)
	if b.queuedLen.Load() > a.queuedLen.Load() {
		return b
	}
	for range sp.shards {
		if a.queuedLen.Load() > 0 {
			break
		}
		r++
		a = sp.Shard(r)
	}
	return a
}

// candidates yields the shards that have something to evict: the space's own, or all that yield to the cache's limits.
func (sp *Space) candidates(own bool, yield func(*Shard) bool) {
	for _, from := range sp.store.Spaces() {
		if own && from != sp || !own && !from.yields {
			continue
		}
		for i := range from.shards {
			if sh := &from.shards[i]; sh.queuedLen.Load() > 0 && !yield(sh) {
				return
			}
		}
	}
}

func (sp *Space) evictAnywhere(own bool, spare []*Header) (evicted bool) {
	sp.candidates(own, func(sh *Shard) bool {
		evicted = sh.tryEvict(spare, false)
		return !evicted
	})
	return evicted
}

// evictLowest evicts the entry that a named policy ranks lowest in the whole cache. Published ranks are lower bounds,
// so it may instead correct one and evict nothing.
func (sp *Space) evictLowest(own bool, spare []*Header) bool {
	var passed *Shard // its best victim is the spared entry
	for range 2 * len(sp.shards) {
		var lowest *Shard
		first, second := Never, Never
		sp.candidates(own, func(sh *Shard) bool {
			switch rank := sh.rank.Load(); {
			case sh == passed:
			case lowest == nil || rank < first:
				lowest, first, second = sh, rank, first
			default:
				second = min(second, rank)
			}
			return true
		})
		if lowest == nil || !lowest.lockUnlessHeld() {
			return false
		}
		lowest.queue.Refresh()
		lowest.dirty = true
		confirmed := lowest.queue.Rank() <= second
		evicted := confirmed && lowest.evict(spare, false)
		lowest.Unlock()
		if evicted {
			return true
		}
		if confirmed {
			passed = lowest
		}
	}
	return false
}

func (sh *Shard) tryEvict(spare []*Header, gentle bool) bool {
	if !sh.lockUnlessHeld() {
		return false
	}
	defer sh.Unlock()
	return sh.evict(spare, gentle)
}

func (sh *Shard) evict(spare []*Header, gentle bool) bool {
	hash, h := sh.victim(spare, gentle)
	if h == nil {
		return false
	}
	size := sh.space.layout.Size(h)
	sh.queued = sh.queued.minus(Usage{1, size})
	sh.Remove(hash, h, size)
	sh.evictions++
	sh.space.layout.Lost(sh, h, Evicted, "limit")
	return true
}

// victim takes an entry that is not among spare out of the queue, or returns nil. A queue passes over only one entry, so
// any other that it offers stays out until a victim is found, and then joins it again.
func (sh *Shard) victim(spare []*Header, gentle bool) (uint64, *Header) {
	var first *Header
	if len(spare) > 0 {
		first = spare[0]
	}
	hash, mark := sh.queue.Evict(markOf(first), gentle)
	h := headerOf(mark)
	if h == nil || !slices.Contains(spare, h) {
		return hash, h
	}
	hash, next := sh.victim(spare, gentle)
	sh.queue.Add(sh.space.layout.Hash(h), mark, h.Deadline())
	sh.dirty = true
	return hash, next
}
