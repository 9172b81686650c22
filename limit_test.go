package seawall_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/racetest"
)

var evicting = []evict.Policy{
	evict.Volatile, evict.AllKeys, evict.AllKeysLRU, evict.AllKeysLFU, evict.AllKeysRandom,
	evict.VolatileLRU, evict.VolatileLFU, evict.VolatileRandom, evict.VolatileTTL, evict.FIFO,
}

func forEachPolicy(t *testing.T, test func(*testing.T, evict.Policy)) {
	for _, policy := range evicting {
		t.Run(policy.String(), func(t *testing.T) { test(t, policy) })
	}
}

// inParallel calls f for 0 to n-1 from four goroutines.
func inParallel(n int, f func(i int)) {
	var all sync.WaitGroup
	for g := range 4 {
		all.Go(func() {
			for i := g; i < n; i += 4 {
				f(i)
			}
		})
	}
	all.Wait()
}

func TestExactlyMaxKeysAreAllKept(t *testing.T) {
	for _, ttl := range []time.Duration{0, time.Hour} {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 10_000})
		inParallel(10_000, func(i int) { assert.NoError(t, c.Set(key(i), "v", ttl)) })
		assert.Equal(t, int64(10_000), must(c.DBSize()))
		assert.Zero(t, must(c.Stats()).Evictions)
	}
}

func TestConcurrentWritersCannotPassTheLimit(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, policy evict.Policy) {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 2000, MaxMemory: 1 << 20, Evict: policy})
		m := must(seawall.NewMap(c, seawall.MapConfig[int, string]{Name: "m"}))
		longest := strings.Repeat("v", 4000)
		inParallel(20_000/racetest.Thinning, func(i int) {
			value := longest[:i%7*i*racetest.Thinning/30]
			assert.NoError(t, c.Set(key(i%5000), value, time.Hour))
			assert.NoError(t, m.Set(i%5000, value, time.Hour))
		})
		stats := must(c.Stats())
		assert.LessOrEqual(t, stats.Entries, int64(2000))
		assert.LessOrEqual(t, stats.Memory, int64(1<<20))
		assert.Greater(t, stats.Memory, int64(1<<20)*9/10)
	})

	t.Run("data", func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 5000})
		var stored atomic.Int64
		inParallel(10_000, func(i int) {
			if c.Set(key(i), "v", 0) == nil {
				stored.Add(1)
			}
		})
		assert.Equal(t, int64(5000), stored.Load())
	})
}

func TestDataStaysAndAFullCacheSaysWhatToDo(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 1 << 20})
	value := strings.Repeat("v", 1000)
	require.NoError(t, c.Set("cached", value, time.Hour))
	var err error
	n := 0
	for ; err == nil; n++ {
		err = c.Set(key(n), value, 0)
	}
	require.ErrorIs(t, err, seawall.ErrOutOfMemory)
	for _, remedy := range []string{"raise MaxMemory", "TTL", "AllKeys"} {
		require.ErrorContains(t, err, remedy)
	}
	assert.Equal(t, int64(n-1), must(c.DBSize()), "only the key with a TTL has made room")
	assert.Greater(t, n, 950)

	require.ErrorIs(t, c.Set("cached", value, time.Hour), seawall.ErrOutOfMemory)
	require.ErrorIs(t, c.Set(key(0), value+value+value, 0), seawall.ErrOutOfMemory)
	assert.Equal(t, value, must(c.Get(key(0))))
	require.NoError(t, c.Set(key(0), strings.ToUpper(value), 0), "a write that does not grow")
	require.NoError(t, c.Rename(key(0), "renamed"))
	assert.Equal(t, int64(2), must(c.Del(key(1), key(2))))
	require.NoError(t, c.Set("new", value, 0))
}

func TestAValueThatCannotFitEvictsNothing(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 1 << 20, Evict: evict.AllKeys})
	for i := range 100 {
		require.NoError(t, c.Set(key(i), "v", 0))
	}
	require.ErrorIs(t, c.Set("huge", strings.Repeat("v", 1<<20), 0), seawall.ErrOutOfMemory)
	assert.Equal(t, int64(100), must(c.DBSize()))
}

func TestExpiredKeysMakeRoomUnderEveryPolicy(t *testing.T) {
	for _, options := range []seawall.Options{{Evict: evict.NoEviction}, {Pin: []string{"key:"}}} {
		clock := cachetest.Clock()
		options.MaxKeys, options.Clock = 10, clock
		c := cachetest.Open(t, options)
		for i := range 10 {
			require.NoError(t, c.Set(key(i), "v", time.Second))
		}
		require.ErrorIs(t, c.Set("more", "v", time.Second), seawall.ErrOutOfMemory)
		clock.Advance(time.Second)
		require.NoError(t, c.Set("more", "v", time.Second))
	}
}

func TestNamedPoliciesRankAcrossShards(t *testing.T) {
	const limit, extra = 4096, 100
	// Keys are written in order, the later with the shorter TTL; then the first half is read.
	for policy, firstVictim := range map[evict.Policy]int{
		evict.FIFO:        0,
		evict.AllKeysLRU:  limit / 2,
		evict.VolatileLRU: limit / 2,
		evict.VolatileTTL: limit - extra,
	} {
		c := cachetest.Open(t, seawall.Options{MaxKeys: limit, Evict: policy, Clock: cachetest.Clock()})
		for i := range limit {
			require.NoError(t, c.Set(key(i), "v", time.Duration(limit-i)*time.Second))
		}
		for i := range limit / 2 {
			must(c.Get(key(i)))
		}
		for i := range extra {
			require.NoError(t, c.Set(key(limit+i), "v", 24*time.Hour))
		}
		for i := range extra {
			require.Zero(t, must(c.Exists(key(firstVictim+i))), "%s kept %s", policy, key(firstVictim+i))
		}
	}
}

func TestAWriteOfMoreKeysThanFitKeepsTheLimit(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 2, Evict: evict.AllKeys})
	require.NoError(t, c.MSet(map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}))
	assert.EqualValues(t, 2, must(c.DBSize()))
}

func TestRenameToALongerNameKeepsMaxMemory(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 4096})
	require.NoError(t, errors.Join(c.Set("data", "v", 0), c.Set("session", "v", time.Hour)))
	for _, name := range []string{"data", "session"} {
		require.ErrorIs(t, c.Rename(name, strings.Repeat("k", 5000)), seawall.ErrOutOfMemory)
	}
	assert.EqualValues(t, 2, must(c.Exists("data", "session")))
}
