package hot_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/hot"
)

func TestSamplingIsFairToEveryPhaseOfAPeriodicPattern(t *testing.T) {
	const turns = 256 * 200
	for _, period := range []int64{1, 2, 3, 16, 89, 100, 256} {
		for phase := range period {
			samples := 0
			for turn := range int64(turns) {
				if hot.Sampled(turn*period + phase) {
					samples++
				}
			}
			assert.InDelta(t, 200, samples, 70, "period %d, phase %d", period, phase)
		}
	}
}

func TestFindsHotKeysAmongManyColdOnes(t *testing.T) {
	const perSecond, seconds = 100_000, 100
	random, s := rand.New(rand.NewPCG(1, 2)), hot.New[int](0)
	for n := range int64(perSecond * seconds) {
		if !hot.Sampled(n) {
			continue
		}
		key := 3 + random.IntN(1_000_000)
		if share := random.IntN(100); share < 10 {
			key = 0
		} else if share < 15 {
			key = 1
		} else if share < 17 {
			key = 2
		}
		s.Add(key, n*1000/perSecond)
	}
	top := s.Top(3, seconds*1000)
	require.Len(t, top, 3)
	for key, want := range []float64{10_000, 5000, 2000} {
		assert.Equal(t, key, top[key].Key)
		assert.InEpsilon(t, want, top[key].PerSecond, 0.2)
	}
	assert.Empty(t, s.Top(-1, seconds*1000))
}

func TestRatesDecayAndNewKeysTakeOver(t *testing.T) {
	s := hot.New[string](0)
	for range 1000 {
		s.Add("old", 100_000)
	}
	before := s.Top(1, 100_000)[0].PerSecond
	assert.InEpsilon(t, before/2, s.Top(1, 114_000)[0].PerSecond, 0.05)

	const year = 365 * 86_400_000
	assert.Empty(t, s.Top(1, year))
	s.Add("new", year)
	assert.Empty(t, s.Top(1, year), "one sample is chance")
	s.Add("new", year-1)
	assert.Equal(t, "new", s.Top(5, year)[0].Key)
}
