package queue

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/evict"
)

func TestAScanLeavesTheWorkingSet(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	for range 3 {
		s.scan(0, 800, 1000)
	}
	s.scan(1000, 20_000, 1000)
	// Crossing a run of used entries costs one of them for every maxLooks.
	assert.GreaterOrEqual(t, s.scan(0, 800, 1000), 800-800/maxLooks)
}

func TestALoopLargerThanTheCacheStillHits(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	for range 10 {
		s.scan(0, 1500, 1000)
	}
	assert.Greater(t, s.scan(0, 1500, 1000), 950)
}

func TestANewWorkingSetReplacesTheOld(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	for _, first := range []int{0, 5000, 10_000} {
		for range 10 {
			s.scan(first, first+900, 1000)
		}
		assert.Greater(t, s.scan(first, first+900, 1000), 850)
	}
}

func TestTheWindowGrowsForKeysThatReturnSoonAndOnce(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	r := rand.New(rand.NewPCG(7, 8))
	for key := range 20_000 {
		s.get(key, 1000)
		s.get(max(0, key-r.IntN(100)), 1000)
	}
	assert.Greater(t, s.queue.(*adaptiveQueue).windowTarget(1000), 50)
}

func TestNewRoomIsFilledWithoutABacklog(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	s.scan(0, 500, 100)
	s.scan(500, 5500, 5000)
	assert.Less(t, s.looks, 1000, "after the limit rose")

	for key := range s.keys {
		s.del(key)
	}
	s.looks = 0
	s.scan(10_000, 15_200, 5000)
	assert.Less(t, s.looks, 1000, "after everything was deleted")
}

func TestGentleEvictionLooksOnceAndSparesUsedEntries(t *testing.T) {
	s := newShard(NewTracker(evict.Volatile))
	s.fill(100)
	s.scan(0, 50, 100)
	for range 20 {
		require.Equal(t, none, s.evict(nil, true))
	}
	assert.Equal(t, 20, s.looks)
	for len(s.keys) > 60 {
		key := s.evict(nil, true)
		require.True(t, key == none || key >= 50, key)
	}
}

// A slab is Entries that never allocates: a hash holds its entry's index.
type slab struct {
	marks []Mark
	queue Queue
	next  int
}

func newSlab(p evict.Policy, n int) *slab {
	s := &slab{marks: make([]Mark, 4*n)}
	s.queue = NewTracker(p).NewQueue(s)
	for range n {
		s.add()
	}
	return s
}

func (s *slab) First(hash uint64) *Mark { return s.Candidates(hash, make([]*Mark, 0, 1))[0] }

func (s *slab) Candidates(hash uint64, buf []*Mark) []*Mark {
	return append(buf, &s.marks[hash>>lowBits])
}

func (*slab) Describe(*Mark) (uint64, int64) { panic("the default algorithm does not rehash keys") }

func (s *slab) add() *Mark {
	for s.marks[s.next].Queued() {
		s.next = (s.next + 1) % len(s.marks)
	}
	m := &s.marks[s.next]
	s.queue.Add(uint64(s.next)<<lowBits, m, 0)
	return m
}

func (s *slab) miss(times int) {
	for range times {
		s.queue.Evict(s.add(), false)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryFollowsTheLength(t *testing.T) {
	const n = 200_000
	before := liveHeap()
	s := newSlab(evict.Volatile, n)
	assert.LessOrEqual(t, float64(s.queue.Bytes())/n, 8.5, "before the first eviction")

	s.miss(n)
	assert.LessOrEqual(t, float64(s.queue.Bytes())/n, 16.5, "with the ghost")
	assert.InEpsilon(t, liveHeap()-before-int64(4*len(s.marks)), s.queue.Bytes(), 0.03)

	for range n - n/100 {
		s.queue.Evict(nil, false)
	}
	assert.LessOrEqual(t, float64(s.queue.Bytes())/(n/100), 18.0, "after shrinking")
}

func TestSteadyMissesDoNotAllocate(t *testing.T) {
	s := newSlab(evict.Volatile, 1000)
	assert.Zero(t, testing.AllocsPerRun(10, func() { s.miss(10_000) }))
}

func BenchmarkMiss(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newSlab(evict.Volatile, n)
			for b.Loop() {
				s.miss(1)
			}
		})
	}
}
