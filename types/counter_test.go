package types_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/errs"
)

func TestIntegerCounters(t *testing.T) {
	rule(t, "start at 0", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 1, cachetest.Must(f.Incr("a")))
		assert.EqualValues(t, -1, cachetest.Must(f.Decr("b")))
	})
	rule(t, "keep the TTL", func(t *testing.T, f fixture) {
		cachetest.Must(f.Expire("p", time.Hour))
		assert.EqualValues(t, 15, cachetest.Must(f.IncrBy("p", 5)))
		assert.EqualValues(t, -5, cachetest.Must(f.DecrBy("p", 20)))
		f.holds("p", "-5", time.Hour)
	})
	rule(t, "refuse other text and overflow", func(t *testing.T, f fixture) {
		require.ErrorIs(t, errOf(f.Incr("k")), errs.ErrNotInteger)
		require.ErrorIs(t, errOf(f.IncrBy("p", math.MaxInt64)), errs.ErrOverflow)
		require.ErrorIs(t, errOf(f.DecrBy("p", math.MinInt64)), errs.ErrNegation)
		require.ErrorIs(t, errOf(f.Decr("k")), seawall.ErrInvalid)
		f.unchanged()
	})
}

func TestIncrByFloat(t *testing.T) {
	rule(t, "starts at 0, keeps the TTL and stores Redis's text", func(t *testing.T, f fixture) {
		cachetest.Must(f.IncrByFloat("x", 0.1))
		cachetest.Must(f.Expire("x", time.Hour))
		assert.InDelta(t, 0.3, cachetest.Must(f.IncrByFloat("x", 0.2)), 0)
		f.holds("x", "0.3", time.Hour)
	})
	rule(t, "refuses other text and sums that are not finite", func(t *testing.T, f fixture) {
		require.ErrorIs(t, errOf(f.IncrByFloat("k", 1)), errs.ErrNotFloat)
		require.ErrorIs(t, errOf(f.IncrByFloat("p", math.NaN())), errs.ErrNotFloat)
		require.ErrorIs(t, errOf(f.IncrByFloat("no", math.Inf(-1))), errs.ErrNotFinite)
		f.unchanged()
	})
	rule(t, "goes beyond a float64 only as text", func(t *testing.T, f fixture) {
		assert.Equal(t, "9007199254741003.5", cachetest.Must(f.IncrByFloatText("p", "9007199254740993.5")))
		sum := cachetest.Must(f.IncrByFloatText("x", "2e400"))
		assert.Len(t, sum, 401)
		require.ErrorIs(t, errOf(f.IncrByFloat("x", 1e300)), errs.ErrNotFinite)
		f.holds("x", sum, 0)
	})
}
