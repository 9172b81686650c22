package dict_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/errs"
)

func TestScanGivesWhatStaysExactlyOnce(t *testing.T) {
	const stay = 1000
	d, seen := dict.New(), map[string]int{}
	for i := range stay {
		d.Put(strconv.Itoa(i), "stays")
	}
	for cursor, added := uint64(0), 0; cursor != 0 || added == 0; {
		cursor = d.Scan(cursor, 50, func(name, value string) {
			if value == "stays" {
				seen[name]++
			}
		})
		for range 100 {
			added++
			d.Put(strconv.Itoa(-added), "")
		}
	}
	require.Len(t, seen, stay)
	for name, n := range seen {
		require.Equal(t, 1, n, name)
	}
}

func TestSample(t *testing.T) {
	const size = 40
	sample := func(count int64) ([]int, error) {
		return dict.Sample(size, count, func() []int { return rand.Perm(size) }, func() int { return rand.IntN(size) })
	}
	for count := int64(-50); count <= 50; count++ {
		picks, err := sample(count)
		require.NoError(t, err)
		if count > 0 {
			picks = slices.Compact(slices.Sorted(slices.Values(picks)))
		}
		assert.Len(t, picks, int(max(-count, min(count, size))))
	}
	for _, count := range []int64{math.MinInt64, -dict.MaxRepeats - 1} {
		_, err := sample(count)
		assert.ErrorIs(t, err, errs.ErrTooLarge)
	}
}
