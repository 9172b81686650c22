package bloom_test

import (
	"fmt"
	"iter"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/bloom"
)

func newFilter(tb testing.TB, opts bloom.Options) *bloom.Filter[int] {
	tb.Helper()
	f, err := bloom.New[int](opts)
	require.NoError(tb, err)
	return f
}

// keysBelow yields the keys from 0 to n-1.
func keysBelow(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for key := range n {
			if !yield(key, nil) {
				return
			}
		}
	}
}

func addAll(f *bloom.Filter[int], from, to int) {
	for key := from; key < to; key++ {
		f.Add(key)
	}
}

// passing returns the share of the keys in [from, to) that the filter lets through.
func passing(f *bloom.Filter[int], from, to int) float64 {
	n := 0
	for key := from; key < to; key++ {
		if f.MayContain(key) {
			n++
		}
	}
	return float64(n) / float64(to-from)
}

func requireHolds(t *testing.T, f *bloom.Filter[int], from, to int) {
	t.Helper()
	require.Zero(t, 1-passing(f, from, to), "share of keys %d to %d rejected", from, to)
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, rate := range []float64{-0.1, 1e-300, 1, math.NaN(), math.Inf(1)} {
		_, err := bloom.New[int](bloom.Options{FalsePositives: rate})
		require.ErrorIs(t, err, bloom.ErrInvalid)
		require.ErrorContains(t, err, "FalsePositives")
	}
	_, err := bloom.New[int](bloom.Options{Capacity: -1})
	require.ErrorIs(t, err, bloom.ErrInvalid)
	require.ErrorContains(t, err, "Capacity")
}

func TestEmptyFilterRejectsEverything(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	assert.Zero(t, passing(f, 0, 1000))
	require.NoError(t, f.Rebuild(t.Context(), keysBelow(0)))
	assert.Zero(t, passing(f, 0, 1000))
	assert.Zero(t, f.Len())
	assert.Zero(t, f.Bytes())
}

func TestCapacitySparesGrowth(t *testing.T) {
	f := newFilter(t, bloom.Options{Capacity: 100_000})
	addAll(f, 0, 100_000)
	assert.Less(t, f.Bytes(), int64(200_000))
}

func TestRepeatedAddsTakeNoRoom(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	addAll(f, 0, 1000)
	size := f.Bytes()
	for range 20 {
		addAll(f, 0, 1000)
	}
	assert.Equal(t, size, f.Bytes())
}

func TestFiltersErrOnDifferentKeys(t *testing.T) {
	a, b := newFilter(t, bloom.Options{FalsePositives: 0.1}), newFilter(t, bloom.Options{FalsePositives: 0.1})
	addAll(a, 0, 10_000)
	addAll(b, 0, 10_000)
	first, both := 0, 0
	for key := -50_000; key < 0; key++ {
		if a.MayContain(key) {
			first++
			if b.MayContain(key) {
				both++
			}
		}
	}
	assert.Less(t, both, first/4)
}

func TestStructKeysAreComparedByValueWithoutAllocating(t *testing.T) {
	type key struct {
		tenant string
		id     int64
	}
	f, err := bloom.New[key](bloom.Options{})
	require.NoError(t, err)
	f.Add(key{fmt.Sprint("t", 1), 7})
	assert.True(t, f.MayContain(key{"t1", 7}))
	assert.Zero(t, testing.AllocsPerRun(100, func() { f.MayContain(key{"t1", 7}) }))
}

func BenchmarkMayContainAbsent(b *testing.B) {
	f := newFilter(b, bloom.Options{})
	require.NoError(b, f.Rebuild(b.Context(), keysBelow(1_000_000)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for key := -1; pb.Next(); key-- {
			f.MayContain(key)
		}
	})
}
