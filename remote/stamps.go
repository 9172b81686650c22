package remote

import (
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/seawall/seawall/internal/fleet"
)

// A slot is what the log keeps a stamp for: the position of its last invalidation. Tags share slots, so that any number of
// them takes bounded room. A tag that is invalidated then costs one in tagSlots of the others' shared entries as well.
type slot = uint32

const (
	tagSlots      = 1 << 15
	anyTag   slot = tagSlots

	// keyMemory is the number of the latest invalidations of keys that are sure to be remembered.
	keyMemory = 1 << 15
	// unsent is the stamp of a change that has no position yet. It is after every position, and exact in Lua.
	unsent fleet.Position = 1 << 53
)

func tagSlot(tag string) slot { return slot(xxhash.Sum64String(tag) % tagSlots) }

func loaderSlot(name string) slot { return slot(xxhash.Sum64String(name)) | 2*tagSlots }

func slotsOf(c fleet.Change) []slot {
	switch c.Kind {
	case fleet.Clear:
		return []slot{loaderSlot(c.Loader)}
	case fleet.Tag:
		return []slot{tagSlot(c.Key.Key), anyTag}
	default:
		return nil
	}
}

func keyHash(key fleet.Key) uint64 {
	return xxhash.Sum64String(key.Loader)*31 + xxhash.Sum64String(key.Key)
}

// stamps is this instance's copy of what the log says is out of date. It lets a shared entry be judged without a second
// round trip, and a tag or a loader be invalidated without finding its entries.
//
// A key's entry is erased as well, so its stamp is needed only for a while: against a load that had not heard yet, and a
// failover that loses the erasure.
type stamps struct {
	mu          sync.RWMutex
	floor       fleet.Position // of everything
	slots       map[slot]fleet.Position
	young, old  map[uint64]fleet.Position // by keyHash
	unsentSlots map[slot]int
	unsentKeys  map[uint64]int
	unsentAll   bool
}

// Current implements [fleet.Tier].
func (s *service) Current(key fleet.Key, at fleet.Position, tags []string, untagged bool) bool {
	return at >= (*Tier)(s).latest(key, tags, untagged)
}

// latest returns the position of the last invalidation that covers a key with these tags.
func (t *Tier) latest(key fleet.Key, tags []string, untagged bool) fleet.Position {
	own, sweep := t.stampsOf(key, tags, untagged)
	return max(own, sweep)
}

// stampsOf is latest in two parts: for the key's own invalidations, and for the sweeping ones, which erase no entry or lease.
func (t *Tier) stampsOf(key fleet.Key, tags []string, untagged bool) (own, sweep fleet.Position) {
	s, hash, group := &t.stamps, keyHash(key), loaderSlot(t.groupOf(key))
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.unsentAll {
		return unsent, unsent
	}
	if own = max(s.young[hash], s.old[hash]); s.unsentKeys[hash] > 0 {
		own = unsent
	}
	sweep = max(s.floor, s.of(loaderSlot(key.Loader)), s.of(group))
	if untagged {
		return own, max(sweep, s.of(anyTag))
	}
	for _, tag := range tags {
		sweep = max(sweep, s.of(tagSlot(tag)))
	}
	return own, sweep
}

func (s *stamps) of(id slot) fleet.Position {
	if s.unsentSlots[id] > 0 {
		return unsent
	}
	return s.slots[id]
}

// reset replaces what the log has said.
func (s *stamps) reset(floor fleet.Position, slots map[slot]fleet.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.floor, s.slots = floor, slots
}

func (s *stamps) note(notices []notice, at fleet.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range notices {
		ids := slotsOf(n.Change)
		for _, id := range ids {
			s.slots[id] = max(s.slots[id], at)
		}
		if ids != nil {
			continue
		}
		if s.young == nil || len(s.young) == keyMemory {
			s.young, s.old = map[uint64]fleet.Position{}, s.young
		}
		s.young[keyHash(n.Key)] = at
	}
}

// countUnsent adds n to the number of such changes that wait to be sent.
func (s *stamps) countUnsent(c fleet.Change, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := slotsOf(c)
	for _, id := range ids {
		count(&s.unsentSlots, id, n)
	}
	if ids == nil {
		count(&s.unsentKeys, keyHash(c.Key), n)
	}
}

func (s *stamps) setUnsentAll(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsentAll = on
}

func count[K comparable](counts *map[K]int, key K, n int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	if (*counts)[key] += n; (*counts)[key] == 0 {
		if delete(*counts, key); len(*counts) == 0 {
			*counts = nil // a map never shrinks
		}
	}
}
