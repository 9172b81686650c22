//go:build !race

package seawall_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
)

// Each cache here is used by one goroutine, so the race detector would only slow these tests down.

func TestAWriteIsReadableAtOnceInAFullCache(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, policy evict.Policy) {
		for _, limit := range []int{1, 2, 1000} {
			c := cachetest.Open(t, seawall.Options{MaxKeys: limit, Evict: policy})
			for i := range 3000 {
				ttl := time.Hour - time.Duration(i)*time.Second // each is the soonest to expire
				require.NoError(t, c.Set(key(i), "1", ttl))
				require.Equal(t, "1", must(c.Get(key(i))))
				require.NoError(t, c.Set(key(i), "2", ttl))
				require.Equal(t, "2", must(c.Get(key(i))))
				if i%3 == 0 {
					require.Equal(t, int64(1), must(c.Del(key(i))))
					_, err := c.Get(key(i))
					require.ErrorIs(t, err, seawall.ErrNotFound)
				}
			}
			assert.Equal(t, int64(limit), must(c.DBSize()))
		}
	})
}

func TestAWriteOfSeveralKeysIsReadableAtOnceInAFullCache(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, policy evict.Policy) {
		for _, limit := range []int{2, 4, 1000} {
			c := cachetest.Open(t, seawall.Options{MaxKeys: limit, Evict: policy})
			for i := range 1500 {
				keys := []string{key(2 * i), key(2*i + 1)}
				ttl := time.Hour - time.Duration(i)*time.Second // each is the soonest to expire
				require.NoError(t, c.Update(keys, func(tx *seawall.Tx) error {
					return errors.Join(tx.Set(keys[0], "v", ttl), tx.Set(keys[1], "v", ttl))
				}))
				require.EqualValues(t, 2, must(c.Touch(keys...)))
			}
			assert.EqualValues(t, limit, must(c.DBSize()))
		}
	})
}

func TestWhatAPolicyMayNotEvictSurvivesAFlood(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, policy evict.Policy) {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 500, Evict: policy, Pin: []string{"pin:"}})
		require.NoError(t, errors.Join(c.Set("pin:a", "v", time.Minute), c.Set("data", "v", 0), c.Set("kept", "v", time.Minute)))
		must(c.Persist("kept"))
		for i := range 20_000 {
			require.NoError(t, c.Set(key(i), "v", time.Hour))
		}
		assert.Equal(t, int64(1), must(c.Exists("pin:a")))
		if !policy.Covers(false) {
			assert.Equal(t, int64(2), must(c.Exists("data", "kept")))
		}
	})
}

func TestABusyNamespaceTakesRoomFromAnIdleOneOnly(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 10_000})
	fill := func(name string, n int) *seawall.Map[int, int] {
		m := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: name}))
		for i := range n {
			require.NoError(t, m.Set(i, i, time.Hour))
		}
		return m
	}
	idle, hot := fill("idle", 9000), fill("hot", 1000)
	hotMisses := 0
	for i := range 60_000 {
		require.NoError(t, c.Set(key(i), "v", time.Hour))
		if _, err := hot.Get(i % 1000); err != nil {
			hotMisses++
			require.NoError(t, hot.Set(i%1000, i, time.Hour))
		}
	}
	assert.Less(t, must(idle.Len()), int64(500))
	assert.Less(t, hotMisses, 1500)
}
