package table

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACloneKeepsWhatTheOriginalLoses(t *testing.T) {
	for _, n := range []int{0, 100, 2 * capacity(maxBuckets)} { // the last has segments of two depths
		f, clone := newFixture(), new(fixture)
		f.resize(n)
		timed := f.insert(f.rand.Uint64(), 5)
		f.CloneTo(&clone.Table)
		require.Equal(t, f.Bytes(), clone.Bytes())
		clone.items = slices.Clone(f.items)
		f.TakeDue(5, nil)
		f.resize(0)

		batch, _ := clone.TakeDue(5, nil)
		require.Equal(t, []*item{timed}, batch)
		require.False(t, slices.ContainsFunc(clone.items, func(e *item) bool { return !clone.has(e) }))
		clone.resize(0)
		require.Equal(t, []*item{timed}, slices.Collect(clone.All))
	}
}
