package guard

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/internal/store"
)

// A peer is a shared loader, whatever its key and value types.
type peer interface {
	apply(fleet.Change)
	isolate(limit int64)
	resume(missed bool)
	overruleLoads(meanwhile func())
}

// A member is one cache's place in one tier's fleet. It lasts while the cache has a loader on that tier.
type member struct {
	store *store.Store
	tier  fleet.Tier
	id    uint64
	leave func()

	doubting atomic.Bool // some loader may have values that are yet to be distrusted, so no load's result is kept

	mu      sync.Mutex // is held while the loaders are told anything
	loaders map[string]peer
	limit   int64 // of Isolate, or 0
}

// members are a cache's.
type members struct {
	mu     sync.Mutex // comes before the tier's locks and the members'
	byTier map[fleet.Tier]*member
}

func membersOf(s *store.Store) *members {
	return store.Attached(s, func() *members { return &members{byTier: map[fleet.Tier]*member{}} })
}

func (ms *members) all() []*member {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return slices.Collect(maps.Values(ms.byTier))
}

// joinFleet returns the member through which p hears of the fleet's changes from now on.
func joinFleet(s *store.Store, tier fleet.Tier, name string, p peer) (_ *member, err error) {
	ms := membersOf(s)
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.byTier[tier]
	if m == nil {
		m = &member{store: s, tier: tier, id: rand.Uint64(), loaders: map[string]peer{}}
		if m.leave, err = tier.Join(m.id, m); err != nil {
			return nil, err
		}
		ms.byTier[tier] = m
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.loaders[name] = p; m.limit > 0 {
		p.isolate(m.limit)
	}
	return m, nil
}

// quit undoes a joinFleet.
func (m *member) quit(name string) {
	ms := membersOf(m.store)
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m.mu.Lock()
	delete(m.loaders, name)
	last := len(m.loaders) == 0
	m.mu.Unlock()
	if last {
		delete(ms.byTier, m.tier)
		m.leave()
	}
}

// Apply implements [fleet.Member].
func (m *member) Apply(changes []fleet.Change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var tags []string // of a run of changes, which are one invalidation
	for _, c := range changes {
		if c.Kind == fleet.Tag {
			tags = append(tags, c.Key.Key)
			continue
		}
		overtakeTags(m.store, tags)()
		if tags = nil; m.loaders[c.Loader] != nil {
			m.loaders[c.Loader].apply(c)
		}
	}
	overtakeTags(m.store, tags)()
}

// Isolate implements [fleet.Member].
func (m *member) Isolate(limit int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.limit == 0 {
		m.limit = limit
		for _, p := range m.loaders {
			p.isolate(limit)
		}
	}
}

// Resume implements [fleet.Member].
func (m *member) Resume(missed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limit = 0
	if missed && len(m.loaders) > 1 { // one's load may read another's values
		m.doubting.Store(true)
		defer m.endDoubt(slices.Collect(maps.Values(m.loaders)))
	}
	for _, p := range m.loaders {
		p.resume(missed)
	}
}

// endDoubt overrules the running loads of all the loaders at one instant, or a later load could join one of them.
func (m *member) endDoubt(loaders []peer) {
	if len(loaders) == 0 {
		m.doubting.Store(false)
		return
	}
	loaders[0].overruleLoads(func() { m.endDoubt(loaders[1:]) })
}
