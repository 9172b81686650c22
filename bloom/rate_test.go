//go:build !race

package bloom_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/bloom"
)

// Each filter here is used by one goroutine, so the race detector would only slow these tests down.

func TestRateHoldsWhenAddsOutgrowTheScan(t *testing.T) {
	for _, rate := range []float64{0.1, 0.01, 0.002} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			f := newFilter(t, bloom.Options{FalsePositives: rate})
			require.NoError(t, f.Rebuild(t.Context(), keysBelow(10_000)))
			addAll(f, 10_000, 70_000)
			requireHolds(t, f, 0, 70_000)
			assert.Less(t, passing(f, -200_000, 0), rate)
		})
	}
}

func TestSizeFollowsTheScan(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	for _, n := range []int{20_000, 1_200_000, 20_000} {
		require.NoError(t, f.Rebuild(t.Context(), keysBelow(n)))
		requireHolds(t, f, 0, 20_000)
		requireHolds(t, f, n-20_000, n)
		assert.InEpsilon(t, n, f.Len(), 0.01)
		assert.Less(t, f.Bytes(), int64(3*n))
		assert.Less(t, passing(f, -50_000, 0), 0.01)
	}
}
