package table

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire/due"
)

type item struct {
	hash uint64
	due  int64
}

type traits struct{}

func (traits) Hash(e *item) uint64 { return e.hash }
func (traits) Due(e *item) int64   { return e.due }

type fixture struct {
	Table[item]
	rand  *rand.Rand
	items []*item
}

func newFixture() *fixture {
	f := &fixture{rand: rand.New(rand.NewPCG(1, 2))}
	f.Init(traits{})
	return f
}

func (f *fixture) insert(hash uint64, due int64) *item {
	e := &item{hash, due}
	f.Insert(hash, e, due)
	return e
}

// resize inserts or removes random items until there are n.
func (f *fixture) resize(n int) {
	for len(f.items) < n {
		f.items = append(f.items, f.insert(f.rand.Uint64(), due.Never))
	}
	for _, e := range f.items[n:] {
		f.Remove(e.hash, e)
	}
	f.items = f.items[:n]
}

func (f *fixture) has(e *item) bool {
	return f.Find(e.hash, func(other *item) bool { return other == e }) != nil
}

func set(items []*item) map[*item]bool {
	s := map[*item]bool{}
	for _, e := range items {
		s[e] = true
	}
	return s
}

func TestAPresizedTableNeedsNoMoreRoomAndStillShrinks(t *testing.T) {
	for _, n := range []int{1, 1000, 4000, 30_000} {
		f, grown := newFixture(), newFixture()
		f.Presize(n)
		before := f.Bytes()
		f.resize(n)
		grown.resize(n)
		assert.Equal(t, before, f.Bytes())
		assert.Equal(t, grown.Bytes(), f.Bytes())
		assert.False(t, slices.ContainsFunc(f.items, func(e *item) bool { return !f.has(e) }))
		f.resize(0)
		grown.resize(0)
		assert.Equal(t, grown.Bytes(), f.Bytes())
	}
}

func TestGrowsAndShrinksKeepingItsEntries(t *testing.T) {
	f := newFixture()
	for _, n := range []int{0, 1, 11, 3000, 50_000, 6000, 20_000, 3, 0} {
		before := slices.Clone(f.items)
		f.resize(n)
		require.Equal(t, n, f.Len())
		require.True(t, maps.Equal(set(f.items), set(slices.Collect(f.All))))
		require.False(t, slices.ContainsFunc(f.items, func(e *item) bool { return !f.has(e) }))
		require.False(t, slices.ContainsFunc(before[min(n, len(before)):], f.has))
		require.LessOrEqual(t, f.Bytes(), int64(400+60*n))
	}
}

func TestEntriesWithOneHashAreAllFound(t *testing.T) {
	f := newFixture()
	for range 600 { // enough to saturate a bucket's count
		f.items = append(f.items, f.insert(42, due.Never))
	}
	f.resize(300)
	assert.False(t, slices.ContainsFunc(f.items, func(e *item) bool { return !f.has(e) }))
	assert.False(t, f.has(&item{hash: 42}))
}

func TestScanGivesEachStableEntryOnceAcrossResizes(t *testing.T) {
	for _, stable := range []int{5, 4000} {
		f := newFixture()
		f.resize(stable)
		seen := map[*item]int{}
		for cursor, step := uint64(0), 0; step == 0 || cursor != 0; step++ {
			var batch []*item
			batch, cursor = f.Scan(cursor, nil)
			require.Less(t, cursor, uint64(1)<<CursorBits)
			for _, e := range batch {
				seen[e]++
			}
			if step%200 == 0 {
				f.resize(stable + f.rand.IntN(2)*f.rand.IntN(15_000))
			}
		}
		for _, e := range f.items[:stable] {
			require.Equal(t, 1, seen[e])
		}
	}
}

func TestTakeDueLooksOnlyWhereSomethingIsDue(t *testing.T) {
	f := newFixture()
	want := map[*item]bool{}
	for i := range 30_000 {
		e := f.insert(f.rand.Uint64(), 1000)
		if i%300 == 0 {
			e.due = 10
			f.Hasten(e.hash, e, e.due)
			want[e] = true
		}
	}
	counting := &countingTraits{}
	f.Init(counting)

	batch, next := f.TakeDue(9, nil)
	assert.Empty(t, batch)
	assert.Equal(t, int64(10), next)
	for next <= 10 {
		batch, next = f.TakeDue(10, batch)
	}
	assert.Equal(t, want, set(batch))
	assert.Equal(t, int64(1000), next)
	assert.LessOrEqual(t, counting.looks, slotsPerBucket*len(want))
}

type countingTraits struct {
	traits
	looks int
}

func (c *countingTraits) Due(e *item) int64 {
	c.looks++
	return e.due
}

func TestRandomIsUniform(t *testing.T) {
	f := newFixture()
	assert.Nil(t, f.Random(f.rand.Uint64))
	for i := range 6000 { // one half of the directory splits deeper than the other
		hash := f.rand.Uint64() &^ splitBit(1)
		if i < 1000 {
			hash |= splitBit(1)
		}
		f.insert(hash, due.Never)
	}
	inSmallHalf := 0
	for range 60_000 {
		if f.Random(f.rand.Uint64).hash&splitBit(1) != 0 {
			inSmallHalf++
		}
	}
	assert.InEpsilon(t, 10_000, inSmallHalf, 0.05)
}

func TestReadersNeverMissAStableEntry(t *testing.T) {
	f := newFixture()
	f.resize(100)
	stable := slices.Clone(f.items)
	var (
		stop    atomic.Bool
		readers sync.WaitGroup
	)
	for range 2 {
		readers.Go(func() {
			for ok := true; ok && !stop.Load(); {
				ok = assert.False(t, slices.ContainsFunc(stable, func(e *item) bool { return !f.has(e) }))
			}
		})
	}
	for range 5 {
		f.resize(12_000)
		f.resize(100)
	}
	stop.Store(true)
	readers.Wait()
}
