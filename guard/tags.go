package guard

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/store"
)

// anyTag is the mark of a result whose tags are unknown, such as a not-found. Every invalidation has it too.
const anyTag uint64 = 0

// InvalidateTags invalidates, in all of c's loaders, the values that have any of the tags, backups included. A value
// that is being loaded still answers the reads that began before, but no others. A not-found has no tags by which to
// spare it, so loaders that have Tags forget all of theirs. It takes effect even if ctx has ended.
//
// That holds in this instance when it returns. The others follow a moment later, through the tiers of c's loaders, and
// the error is [ErrNotPropagated] if they have not been told.
func InvalidateTags(_ context.Context, c *seawall.Cache, tags ...string) error {
	s, err := storeOf(c)
	if err != nil {
		return err
	}
	// The fleet may hear before the sweep is over. What is loaded from the values that it has yet to drop must not be shared.
	sweep := overtakeTags(s, tags)
	sent := announceTags(s, tags)
	sweep()
	if err := sent(); !s.Closing() { // only now: a loader that closed meanwhile may have saved the values
		return err
	}
	return ErrClosed
}

// overtakeTags bars the loads of values with the tags from being stored, until sweep has dropped those that are cached.
func overtakeTags(s *store.Store, tags []string) (sweep func()) {
	if len(tags) == 0 {
		return func() {}
	}
	g := taggingOf(s)
	marks := append(g.marks(tags), anyTag)
	loaders := g.begin(marks)
	return func() {
		defer g.end(marks)
		for _, l := range loaders {
			l.dropTags(tags)
		}
		// At one time for all, or an outer value would end first and be made again from an inner one of the old row.
		start := lagStart(s)
		for _, l := range loaders {
			l.beginLag(start, marks)
		}
	}
}

type tagged interface {
	dropTags(tags []string)
	beginLag(start int64, marks []uint64)
}

// A tagging is what the loaders of one cache share about tags. A mark is a tag's hash. A loader without Tags has nil.
//
// A load is overtaken by an invalidation of one of its marks that is active or has ended since the load's epoch. That
// it counts until its end matters for nested loads: the outer loader may be swept first, and reload from the inner
// one's old value before that is swept too.
type tagging struct {
	seed  maphash.Seed
	epoch atomic.Int64 // invalidations that have ended

	mu      sync.Mutex // comes after a stripe's lock
	loaders map[tagged]struct{}
	active  map[uint64]int
	ended   recent // the epoch that each mark's last invalidation began
}

func taggingOf(s *store.Store) *tagging {
	return store.Attached(s, func() *tagging {
		return &tagging{seed: maphash.MakeSeed(), loaders: map[tagged]struct{}{}}
	})
}

func (g *tagging) enrol(l tagged, on bool) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if on {
		g.loaders[l] = struct{}{}
	} else {
		delete(g.loaders, l)
	}
}

func (g *tagging) marks(tags []string) []uint64 {
	marks := make([]uint64, len(tags))
	for i, tag := range tags {
		marks[i] = maphash.String(g.seed, tag)
	}
	return marks
}

func (g *tagging) current() int64 {
	if g == nil {
		return 0
	}
	return g.epoch.Load()
}

func (g *tagging) begin(marks []uint64) []tagged {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.active == nil {
		g.active = map[uint64]int{}
	}
	for _, mark := range marks {
		g.active[mark]++
	}
	return slices.Collect(maps.Keys(g.loaders))
}

func (g *tagging) end(marks []uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	epoch := g.epoch.Add(1)
	for _, mark := range marks {
		g.ended.note(mark, epoch)
		if g.active[mark]--; g.active[mark] == 0 {
			delete(g.active, mark)
		}
	}
	if len(g.active) == 0 {
		g.active = nil // a map never shrinks
	}
}

func (g *tagging) overtook(epoch int64, marks []uint64) bool {
	if len(marks) == 0 {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ended.stamp(marks...) > epoch || slices.ContainsFunc(marks, func(mark uint64) bool { return g.active[mark] > 0 })
}

// marks returns those of an arrival.
func (l *Loader[K, V]) marks(a *arrival[K, V]) []uint64 {
	switch {
	case l.tagging == nil:
		return nil
	case a.absent || a.tagsUnknown:
		return []uint64{anyTag}
	}
	return l.tagging.marks(a.tags)
}

func (l *Loader[K, V]) beginLag(start int64, marks []uint64) { l.lag.beginAt(start, marks...) }

func (l *Loader[K, V]) dropTags(tags []string) {
	// A flight that found the marks inactive holds its stripe until its result is stored and indexed.
	l.passStripes()
	// These fail only if the loader is closed, and then it has nothing to be stale.
	if l.hasMarkers() {
		_ = l.markers.Clear()
	}
	for _, key := range l.index.keys(tags) {
		_ = l.invalidate(key)
	}
}

// track keeps the index in step with the table. It runs under the shard's lock, and a value is stored only under its
// stripe's.
func (l *Loader[K, V]) track(e store.Event[K]) bool {
	switch hash := l.values.Hash(e.Key); e.Type {
	case store.Stored:
		l.index.part(hash).set(e.Key, l.stripe(hash).tags)
	case store.Cleared, store.Ended:
		l.index.clear()
	default:
		l.index.part(hash).set(e.Key, nil)
	}
	return true
}
