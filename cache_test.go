package seawall_test

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T { return cachetest.Must(value, err) }

func key(i int) string { return "key:" + strconv.Itoa(i) }

func TestBadOptionsAreNamed(t *testing.T) {
	for field, options := range map[string]seawall.Options{
		"MaxMemory": {MaxMemory: -1},
		"MaxKeys":   {MaxKeys: -1},
		"Evict":     {Evict: 200},
		"Pin":       {Pin: []string{"a", ""}},
	} {
		_, err := seawall.Open(options)
		require.ErrorIs(t, err, seawall.ErrInvalid)
		assert.ErrorContains(t, err, field)
	}
}

func TestKeysAndValuesOfEveryLengthComeBack(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 64 << 20})
	for _, keyLen := range []int{0, 1, 16, 8190, 8191, 8192, 70_000} {
		for _, valueLen := range []int{0, 1, 16, 65_535, 65_536, 1 << 20} {
			k, v := strings.Repeat("k", keyLen), strings.Repeat("\x00", valueLen)
			require.NoError(t, c.Set(k, v, 0))
			require.Equal(t, v, must(c.Get(k)), "key of %d, value of %d", keyLen, valueLen)
		}
	}
}

func TestHitsDoNotAllocate(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 100})
	m := must(seawall.NewMap(c, seawall.MapConfig[int64, [6]int64]{Name: "m"}))
	require.NoError(t, c.Set("small", "v", time.Hour))
	require.NoError(t, c.Set("large", strings.Repeat("v", 1<<20), time.Hour))
	require.NoError(t, m.Set(1, [6]int64{}, time.Hour))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		must(c.Get("small"))
		must(c.Get("large"))
		must(m.Get(1))
	}))
}

func TestUntouchedKeysGiveTheirMemoryBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		m := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m"}))
		require.NoError(t, c.Set("stays", "v", 0))
		for i := range 50_000 {
			require.NoError(t, c.Set(key(i), "v", time.Duration(1+i%2)*time.Hour))
			require.NoError(t, m.Set(i, i, time.Hour))
		}
		full := must(c.Stats())

		time.Sleep(time.Hour + time.Second)
		assert.Equal(t, int64(25_001), must(c.Stats()).Entries)
		time.Sleep(time.Hour)
		stats := must(c.Stats())
		assert.Equal(t, int64(1), stats.Entries)
		assert.Equal(t, int64(100_000), stats.Expiries)
		assert.Less(t, stats.Memory, full.Memory/20)
	})
}

func TestCloseUnderLoad(t *testing.T) {
	for range 20 {
		c := must(seawall.Open(seawall.Options{MaxKeys: 1000}))
		m := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m"}))
		calls := []func(i int) error{
			func(i int) error { return c.Set(key(i), "v", time.Millisecond) },
			func(i int) error { _, err := c.Get(key(i)); return err },
			func(i int) error { _, err := c.MGet(key(i), key(i+1)); return err },
			func(int) error { _, err := c.DBSize(); return err },
			func(i int) error { return m.Set(i, i, time.Hour) },
			func(i int) error { _, err := m.Get(i); return err },
			func(int) error { _, err := c.Stats(); return err },
			func(i int) error {
				_, err := m.Compute(i%3, time.Hour, func(n int, _ bool) (int, types.Action) { return n + 1, types.Store })
				return err
			},
		}
		var started, all sync.WaitGroup
		started.Add(32)
		for g := range 32 {
			all.Go(func() {
				for i := 0; ; i++ {
					err := calls[(g+i)%len(calls)](i)
					if i == 10 {
						started.Done()
					}
					if err != nil && !errors.Is(err, seawall.ErrNotFound) {
						assert.ErrorIs(t, err, seawall.ErrClosed)
						return
					}
				}
			})
		}
		started.Wait()
		for range 2 {
			all.Go(func() {
				assert.NoError(t, c.Close())
				for _, call := range calls {
					assert.ErrorIs(t, call(1), seawall.ErrClosed)
				}
			})
		}
		all.Wait()
		_, err := seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "late"})
		require.ErrorIs(t, err, seawall.ErrClosed)
	}
}

// A bubble ends only when its goroutines have, and panics if one is left waiting.
func TestCloseLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := must(seawall.Open(seawall.Options{}))
		require.NoError(t, c.Set("k", "v", time.Second))
		time.Sleep(time.Second)
		require.NoError(t, c.Set("k", "v", time.Second))
		require.NoError(t, c.Close())
	})
}
