package queue

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/evict"
)

func forEachOrder(t *testing.T, test func(*testing.T, *shard)) {
	t.Helper()
	for _, p := range []evict.Policy{evict.AllKeys, evict.AllKeysLRU, evict.AllKeysLFU, evict.AllKeysRandom, evict.VolatileTTL, evict.FIFO} {
		t.Run(p.String(), func(t *testing.T) { test(t, newShard(NewTracker(p))) })
	}
}

// shuffle applies random operations, then checks that the queue holds each stored key once.
func shuffle(t *testing.T, s *shard, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 1))
	for _, keys := range []int{2, 5, 700, 40} {
		for range 5000 {
			switch key, op := r.IntN(keys), r.IntN(10); {
			case op < 5:
				s.set(key, r.Int64N(1000))
			case op < 7:
				s.del(key)
			case op == 7:
				s.evict(nil, true)
			case s.keys[key] == nil:
			case op == 8:
				s.hit(key)
			default:
				alone := len(s.keys) == 1
				require.Equal(t, alone, s.evict(&s.keys[key].mark, false) == none)
			}
		}
		stored := slices.Sorted(maps.Keys(s.keys))
		require.Equal(t, stored, slices.Sorted(slices.Values(s.drain())))
		require.Equal(t, int64(math.MaxInt64), s.queue.Rank())
	}
}

func TestQueuesHoldExactlyTheStoredEntries(t *testing.T) {
	forEachOrder(t, func(t *testing.T, s *shard) {
		s.tagMask = 0x3f << 58
		for seed := range uint64(3) {
			shuffle(t, s, seed)
		}
	})
}

func TestPositionsSurviveWrapAround(t *testing.T) {
	for _, end := range []uint32{1 << (32 - posShift), 0} {
		for before := uint32(chunkLen); before < 5000; before *= 4 {
			s := newShard(NewTracker(evict.AllKeys))
			q := s.queue.(*adaptiveQueue)
			for i := range q.lines {
				q.lines[i].head, q.lines[i].tail = end-before, end-before
			}
			shuffle(t, s, uint64(before))
		}
	}
}

func TestHitsRaceSafelyWithTheQueue(t *testing.T) {
	forEachOrder(t, func(t *testing.T, s *shard) {
		var marks [64]atomic.Pointer[Mark]
		var stop atomic.Bool
		var readers sync.WaitGroup
		readers.Go(func() {
			for i := 0; !stop.Load(); i++ {
				if m := marks[i%len(marks)].Load(); m != nil {
					s.tracker.Hit(m)
				}
			}
		})
		r := rand.New(rand.NewPCG(1, 2))
		for range 20_000 {
			key := r.IntN(len(marks))
			marks[key].Store(s.set(key, 1))
			if s.del(r.IntN(4 * len(marks))); len(s.keys) > 32 {
				s.evict(nil, false)
			}
		}
		s.drain()
		stop.Store(true)
		readers.Wait()
		assert.Empty(t, s.keys)
		for i := range marks {
			assert.False(t, marks[i].Load().Queued())
		}
	})
}

func TestChurnWithoutEvictionLeavesNothingBehind(t *testing.T) {
	forEachOrder(t, func(t *testing.T, s *shard) {
		const n = 1024
		s.fill(n)
		filled := s.queue.Bytes()
		for i := range 40 * n {
			key := n/2 + i%(n/2)
			s.del(key)
			s.set(key, 2)
			s.set(key, 1)
		}
		assert.Less(t, s.queue.Bytes(), filled*3/2)
		for key := range n {
			s.del(key)
		}
		assert.Less(t, s.queue.Bytes(), filled/8)
	})
}

func TestOneEvictionDoesBoundedWork(t *testing.T) {
	forEachOrder(t, func(t *testing.T, s *shard) {
		const n = 20_000
		s.fill(n)
		s.scan(0, n, n)
		s.queue.Refresh()
		assert.NotEqual(t, none, s.evict(nil, false))
		assert.LessOrEqual(t, s.looks, 2*maxCorrections+sampleSize)
	})
}
