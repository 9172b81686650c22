package types_test

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func openMap[K comparable, V any](t *testing.T, options seawall.Options, config types.MapConfig[K, V]) *types.Map[K, V] {
	config.Name = "m"
	return cachetest.Must(seawall.NewMap(cachetest.Open(t, options), config))
}

func newMapError[K comparable](c *seawall.Cache, name string) error {
	_, err := seawall.NewMap(c, types.MapConfig[K, int]{Name: name})
	return err
}

func TestNewMapNamesWhatItRefuses(t *testing.T) {
	type tenantKey struct {
		Tenant string
		ID     [2]uint32
		Draft  bool
	}
	c := cachetest.Open(t, seawall.Options{})
	require.NoError(t, newMapError[tenantKey](c, "taken"))
	for cause, err := range map[string]error{
		"Name":     newMapError[int](c, ""),
		`"taken"`:  newMapError[int](c, "taken"),
		"float64":  newMapError[struct{ Lat float64 }](c, "a"),
		"*int":     newMapError[[1]*int](c, "b"),
		"error is": newMapError[error](c, "c"),
	} {
		require.ErrorIs(t, err, seawall.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
}

func TestMapTTLs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := openMap(t, seawall.Options{}, types.MapConfig[string, int]{})
		require.ErrorIs(t, m.Set("k", 1, -time.Second), seawall.ErrInvalid)
		require.NoError(t, m.Set("k", 1, time.Minute))
		time.Sleep(time.Second)
		require.NoError(t, m.Set("k", 2, types.KeepTTL))
		assert.Equal(t, 59*time.Second, cachetest.Must(m.TTL("k")))
		assert.True(t, cachetest.Must(m.Persist("k")))
		assert.Zero(t, cachetest.Must(m.TTL("k")))
		assert.True(t, cachetest.Must(m.Expire("k", time.Hour)))
		assert.Equal(t, time.Hour, cachetest.Must(m.TTL("k")))
		assert.True(t, cachetest.Must(m.Expire("k", 0)))
		assert.Zero(t, cachetest.Must(m.Len()))
	})
}

func TestAnExpiredMapKeyIsMissingBeforeAnySweep(t *testing.T) {
	type intMap = types.Map[int, int]
	for name, missing := range map[string]func(*intMap) bool{
		"Get":     func(m *intMap) bool { _, err := m.Get(1); return assert.ErrorIs(t, err, seawall.ErrNotFound) },
		"TTL":     func(m *intMap) bool { _, err := m.TTL(1); return assert.ErrorIs(t, err, seawall.ErrNotFound) },
		"SetNX":   func(m *intMap) bool { return cachetest.Must(m.SetNX(1, 1, 0)) },
		"Delete":  func(m *intMap) bool { return !cachetest.Must(m.Delete(1)) },
		"Expire":  func(m *intMap) bool { return !cachetest.Must(m.Expire(1, time.Hour)) },
		"Persist": func(m *intMap) bool { return !cachetest.Must(m.Persist(1)) },
		"Len":     func(m *intMap) bool { return cachetest.Must(m.Len()) == 0 },
		"All":     func(m *intMap) bool { return len(maps.Collect(m.All())) == 0 },
		"Compute": func(m *intMap) bool {
			return cachetest.Must(m.Compute(1, 0, func(n int, _ bool) (int, types.Action) { return n, types.Keep })) == 0
		},
	} {
		clock := cachetest.Clock()
		m := openMap(t, seawall.Options{Clock: clock}, types.MapConfig[int, int]{})
		require.NoError(t, m.Set(1, 7, time.Millisecond))
		clock.Advance(time.Millisecond) // a sweep waits longer
		assert.True(t, missing(m), name)
	}
}

func TestMapCloneKeepsValuesApart(t *testing.T) {
	m := openMap(t, seawall.Options{}, types.MapConfig[int, []int]{Clone: slices.Clone[[]int]})
	value := []int{1}
	require.NoError(t, m.Set(1, value, 0))
	value[0] = 2
	cachetest.Must(m.Get(1))[0] = 3
	maps.Collect(m.All())[1][0] = 4
	cachetest.Must(m.Compute(1, 0, func(v []int, _ bool) ([]int, types.Action) {
		v[0] = 5
		return v, types.Keep
	}))
	assert.Equal(t, []int{1}, cachetest.Must(m.Get(1)))
}

func TestMapSizeCountsAgainstTheLimits(t *testing.T) {
	m := openMap(t, seawall.Options{MaxMemory: 1 << 20}, types.MapConfig[int, int64]{Size: func(n int64) int64 { return n }})
	require.NoError(t, m.Set(1, 600<<10, 0))
	require.ErrorIs(t, m.Set(2, 600<<10, 0), seawall.ErrOutOfMemory)
	require.ErrorIs(t, m.Set(1, 512<<20+1, 0), seawall.ErrTooLarge)
	assert.Equal(t, map[int]int64{1: 600 << 10}, maps.Collect(m.All()))
}

func TestMapIterationMayChangeTheMap(t *testing.T) {
	m := openMap(t, seawall.Options{}, types.MapConfig[int, int]{})
	for i := range 5000 {
		require.NoError(t, m.Set(i, i, 0))
	}
	seen := map[int]int{}
	for k, v := range m.All() {
		if k >= 0 {
			require.Equal(t, k, v)
			seen[k]++
			require.NoError(t, m.Set(-1-k, 0, 0))
		}
	}
	assert.Equal(t, slices.Repeat([]int{1}, 5000), slices.Collect(maps.Values(seen)))
	require.NoError(t, m.Clear())
	assert.Zero(t, cachetest.Must(m.Len()))
}

func TestCompute(t *testing.T) {
	increment := func(n int, _ bool) (int, types.Action) { return n + 1, types.Store }
	run := func(name string, test func(*testing.T, *types.Map[int, int])) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, openMap(t, seawall.Options{MaxKeys: 100}, types.MapConfig[int, int]{})) })
		})
	}

	run("loses no update", func(t *testing.T, m *types.Map[int, int]) {
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				for range 500 {
					cachetest.Must(m.Compute(1, 0, increment))
				}
			})
		}
		all.Wait()
		assert.Equal(t, 4000, cachetest.Must(m.Get(1)))
	})
	run("deletes", func(t *testing.T, m *types.Map[int, int]) {
		require.NoError(t, m.Set(1, 1, 0))
		cachetest.Must(m.Compute(1, 0, func(int, bool) (int, types.Action) { return 0, types.Delete }))
		assert.Zero(t, cachetest.Must(m.Len()))
	})
	run("changes nothing on a panic", func(t *testing.T, m *types.Map[int, int]) {
		require.NoError(t, m.Set(1, 1, 0))
		assert.PanicsWithValue(t, "boom", func() { _, _ = m.Compute(1, 0, func(int, bool) (int, types.Action) { panic("boom") }) })
		assert.Equal(t, 2, cachetest.Must(m.Compute(1, 0, increment)))
	})
	run("may write other keys but not its own", func(t *testing.T, m *types.Map[int, int]) {
		cachetest.Must(m.Compute(1, 0, func(int, bool) (int, types.Action) {
			require.NoError(t, m.Set(2, 2, 0))
			require.ErrorIs(t, m.Set(1, 9, 0), seawall.ErrReentrant)
			return 1, types.Store
		}))
		assert.Equal(t, map[int]int{1: 1, 2: 2}, maps.Collect(m.All()))
	})
	run("makes other writers wait however long it takes", func(t *testing.T, m *types.Map[int, int]) {
		var writer sync.WaitGroup
		cachetest.Must(m.Compute(1, 0, func(int, bool) (int, types.Action) {
			writer.Go(func() { assert.NoError(t, m.Set(1, 2, 0)) })
			time.Sleep(time.Minute)
			return 1, types.Store
		}))
		writer.Wait()
		assert.Equal(t, 2, cachetest.Must(m.Get(1)))
	})
	run("does not bring back what Clear removed", func(t *testing.T, m *types.Map[int, int]) {
		require.NoError(t, m.Set(1, 1, 0))
		cachetest.Must(m.Compute(1, 0, func(n int, _ bool) (int, types.Action) {
			require.NoError(t, m.Clear())
			return n + 1, types.Store
		}))
		assert.Zero(t, cachetest.Must(m.Len()))
	})
}
