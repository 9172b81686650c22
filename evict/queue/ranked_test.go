package queue

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/evict"
)

// evictLowest evicts across shards as the store does.
func evictLowest(shards []*shard) int {
	byRank := func(a, b *shard) int { return cmp.Compare(a.queue.Rank(), b.queue.Rank()) }
	for {
		s := slices.MinFunc(shards, byRank)
		if s.queue.Refresh(); s == slices.MinFunc(shards, byRank) {
			return s.evict(nil, false)
		}
	}
}

func TestVictimsMatchAModelAcrossShards(t *testing.T) {
	type history struct{ added, used, deadline int64 }
	lastUse := func(h history) int64 { return h.used }
	for p, score := range map[evict.Policy]func(history) int64{
		evict.AllKeysLRU:  lastUse,
		evict.VolatileLRU: lastUse,
		evict.VolatileTTL: func(h history) int64 { return h.deadline },
		evict.FIFO:        func(h history) int64 { return h.added },
	} {
		t.Run(p.String(), func(t *testing.T) {
			tracker, r := NewTracker(p), rand.New(rand.NewPCG(3, 4))
			shards := []*shard{newShard(tracker), newShard(tracker), newShard(tracker)}
			model := map[int]history{}
			for now := range int64(20_000) {
				key := r.IntN(100)
				s := shards[key%len(shards)]
				h, stored := model[key]
				switch op := r.IntN(8); {
				case op == 0:
					s.del(key)
					delete(model, key)
					continue
				case !stored:
					h.added = now
					fallthrough
				case op < 3:
					h.deadline = r.Int64N(1 << 50)
					s.set(key, h.deadline)
				default:
					s.hit(key)
				}
				h.used = now
				if model[key] = h; len(model) > 50 {
					want := slices.MinFunc(slices.Collect(maps.Keys(model)), func(a, b int) int {
						return cmp.Compare(score(model[a]), score(model[b]))
					})
					require.Equal(t, want, evictLowest(shards))
					delete(model, want)
				}
			}
		})
	}
}

func TestLRUOrdersALargeCacheAcrossItsClocksWrap(t *testing.T) {
	const n = 20_000
	s := newShard(NewTracker(evict.AllKeysLRU))
	s.tracker.clock.Store(scoreMask - lap)
	s.fill(n)
	s.scan(0, n/2, n)
	for _, key := range s.drain()[:n/3] {
		require.GreaterOrEqual(t, key, n/2)
	}
}

func TestLRUHitOnARecentEntryWritesNothing(t *testing.T) {
	s := newShard(NewTracker(evict.AllKeysLRU))
	s.fill(1000)
	word := s.keys[995].mark.word.Load()
	s.hit(995)
	assert.Equal(t, word, s.keys[995].mark.word.Load())
}

func TestLRUIsExactAgainAfterALargeQueueIsDiscarded(t *testing.T) {
	tracker := NewTracker(evict.AllKeysLRU)
	s := newShard(tracker)
	s.fill(5 * lap)
	s.queue.Discard()
	s = newShard(tracker)
	s.fill(4)
	s.hit(1)
	s.hit(0)
	assert.Equal(t, []int{2, 3, 1, 0}, s.drain())
}

func TestLFUEvictsTheLeastUsed(t *testing.T) {
	for _, p := range []evict.Policy{evict.AllKeysLFU, evict.VolatileLFU} {
		s := newShard(NewTracker(p))
		s.fill(50)
		want := rand.New(rand.NewPCG(5, 6)).Perm(50)
		for uses, key := range slices.Backward(want) {
			for range uses {
				s.hit(key)
			}
		}
		assert.Equal(t, want, s.drain())
	}
}

func TestLFUCountsFade(t *testing.T) {
	s := newShard(NewTracker(evict.AllKeysLFU))
	for range 4 {
		s.get(0, 10)
	}
	s.scan(1, halfLife, 10)
	assert.Contains(t, s.keys, 0)
	s.scan(halfLife, 3*halfLife, 10)
	assert.NotContains(t, s.keys, 0)
}

func TestRandomFavoursNeitherOldNorUsedKeys(t *testing.T) {
	for _, p := range []evict.Policy{evict.AllKeysRandom, evict.VolatileRandom} {
		const n, rounds = 4, 20_000
		s := newShard(NewTracker(p))
		s.fill(n - 1)
		var byAge [n]int
		for key := n; key < n+rounds; key++ {
			s.set(key, 1)
			stored := slices.Sorted(maps.Keys(s.keys))
			s.hit(stored[0])
			byAge[slices.Index(stored, s.evict(nil, false))]++
		}
		for _, victims := range byAge {
			assert.InEpsilon(t, rounds/n, victims, 0.1) // eight standard deviations
		}
	}
}
