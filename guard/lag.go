package guard

import (
	"sync"
	"time"

	"github.com/seawall/seawall/internal/store"
)

// A lag knows until when the source may still give what an invalidation has dropped. A nil *lag is none.
type lag struct {
	store  *store.Store
	length int64
	origin int64 // stamps count from it, so that they are positive under any clock

	mu   sync.Mutex
	ends recent // by the hash of a key or a tag
}

// begin starts the lag of some keys or tags.
func (g *lag) begin(hashes ...uint64) {
	if g != nil {
		g.beginAt(lagStart(g.store), hashes...)
	}
}

func (g *lag) beginAt(start int64, hashes ...uint64) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, hash := range hashes {
		g.ends.note(hash, g.end(start))
	}
}

// beginAll starts the lag of every key.
func (g *lag) beginAll() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ends = recent{floor: max(g.end(lagStart(g.store)), g.ends.floor, g.ends.youngest)}
}

func (g *lag) end(start int64) int64 { return start + g.length - g.origin }

// lagStart rounds the time up, or a load in the lag's last fraction of a millisecond would be cached for a whole lifetime.
func lagStart(s *store.Store) int64 {
	return max(s.Now(), s.Clock().Now().Add(time.Millisecond-1).UnixMilli())
}

// cut reports whether a value that could have lived for ttl has a span so short that a lag may have ended it.
func (g *lag) cut(s span, ttl time.Duration) bool {
	return g != nil && s.stale-s.born <= g.length && g.length < store.Millis(ttl)
}

// until returns when the result of a load that began at calledAt must be gone, or Never.
func (g *lag) until(calledAt int64, key uint64, tags []uint64) int64 {
	if g == nil {
		return store.Never
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if end := max(g.ends.stamp(key), g.ends.stamp(tags...)); end > 0 && calledAt < g.origin+end {
		// An invalidation that came during the load must not lengthen the life of what the load read before it.
		return min(g.origin+end, calledAt+g.length)
	}
	return store.Never
}
