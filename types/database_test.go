package types_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

func TestDatabasesAreApartAndStored(t *testing.T) {
	options := seawall.Options{Dir: t.TempDir(), MaxKeys: 100, Clock: cachetest.Clock()}
	c := cachetest.Open(t, options)
	_, err := c.Select(16)
	require.ErrorIs(t, err, seawall.ErrInvalid)
	_, err = c.Move("k", 0)
	require.ErrorIs(t, err, seawall.ErrInvalid)

	three := cachetest.Must(c.Select(3))
	require.NoError(t, errors.Join(c.Set("k", "zero", time.Hour), three.Set("k", "three", 0), c.Save()))
	for i := range 200 {
		cachetest.Must(three.RPush("list", strconv.Itoa(i)))
	}
	assert.False(t, cachetest.Must(c.Move("k", 3)))
	assert.True(t, cachetest.Must(c.Move("k", 5)))
	assert.True(t, cachetest.Must(three.CopyToDB("list", 5, "copy", false)))
	require.NoError(t, errors.Join(c.SwapDB(0, 3), cachetest.Must(c.Select(7)).Set("gone", "v", 0), cachetest.Must(c.Select(7)).FlushDB()))
	require.NoError(t, c.Close())

	c = cachetest.Open(t, options)
	five := cachetest.Must(c.Select(5))
	assert.Equal(t, "three", cachetest.Must(c.Get("k")))
	assert.Equal(t, time.Hour, cachetest.Must(five.TTL("k")))
	assert.Equal(t, cachetest.Must(c.LRange("list", 0, -1)), cachetest.Must(five.LRange("copy", 0, -1)))
	assert.Equal(t, int64(4), cachetest.Must(c.Stats()).Entries)
	require.NoError(t, five.FlushAll())
	assert.Zero(t, cachetest.Must(c.Stats()).Entries)
}

func TestATransactionSpansDatabasesOnlyWithEveryKey(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{Dir: t.TempDir()})
	require.NoError(t, c.Set("k", "v", 0))
	abort := errors.New("abort")
	require.ErrorIs(t, c.UpdateAll(func(tx *seawall.Tx) error {
		cachetest.Must(tx.Move("k", 1))
		cachetest.Must(cachetest.Must(tx.Select(2)).Incr("n"))
		require.NoError(t, errors.Join(tx.SwapDB(1, 2), tx.FlushAll()))
		return abort
	}), abort)
	assert.Equal(t, []string{"k"}, cachetest.Must(c.Keys("*")))
	assert.Equal(t, int64(1), cachetest.Must(c.Stats()).Entries)

	require.ErrorIs(t, c.Update([]string{"k"}, func(tx *seawall.Tx) error {
		_, err := tx.Move("k", 1)
		return err
	}), seawall.ErrInvalid)
}

func TestMovesBetweenDatabasesNeitherLoseKeysNorDeadlock(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	require.NoError(t, c.MSet(map[string]string{"a": "v", "b": "v"}))
	var all sync.WaitGroup
	for g := range 4 {
		all.Go(func() {
			db := cachetest.Must(c.Select(g))
			for i := range 500 {
				cachetest.Must(db.Move("a", (g+1+i%3)%4))
				cachetest.Must(db.MGet("a", "b", "c"))
				assert.NoError(t, db.SwapDB(g, i%4))
			}
		})
	}
	all.Wait()
	assert.Equal(t, int64(2), cachetest.Must(c.Stats()).Entries)
}

// A flush or a swap does not hold the shards that are unused, which here are being filled meanwhile.
func TestAFlushOrSwapTakesTheKeysThatCameBeforeOneInstant(t *testing.T) {
	const rounds, keys = 200, 40
	c := cachetest.Open(t, seawall.Options{})
	one := cachetest.Must(c.Select(1))
	for name, way := range map[string]struct {
		take func() error
		dbs  []types.Commands // that are written by turns
	}{
		"FlushDB":  {one.FlushDB, []types.Commands{one}},
		"FlushAll": {one.FlushAll, []types.Commands{c.Commands, one}},
		"SwapDB":   {func() error { return c.SwapDB(1, 0) }, []types.Commands{one}},
	} {
		for round := range rounds {
			require.NoError(t, c.FlushAll())
			var (
				taking  sync.WaitGroup
				started atomic.Bool
			)
			for i := range keys {
				if i == round%keys {
					taking.Go(func() {
						started.Store(true)
						assert.NoError(t, way.take())
					})
					for spins := 0; !started.Load(); spins++ {
						if spins > 10_000 {
							runtime.Gosched()
						}
					}
				}
				require.NoError(t, way.dbs[i%len(way.dbs)].Set(strconv.Itoa(i), "v", 0))
			}
			taking.Wait()
			var left []int64
			for i := range keys {
				left = append(left, cachetest.Must(way.dbs[i%len(way.dbs)].Exists(strconv.Itoa(i))))
			}
			require.True(t, slices.IsSorted(left) && !slices.Contains(left[:round%keys], 1), "%s left %v", name, left)
		}
		require.NoError(t, keyspace.Handle(c.Commands).Check())
	}
}

func TestSwapDBServesWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		cachetest.Must(cachetest.Must(c.Select(1)).RPush("jobs", "job"))
		go func() {
			time.Sleep(time.Second)
			assert.NoError(t, c.SwapDB(1, 0))
		}()
		_, job, err := c.BLPop(t.Context(), "jobs")
		require.NoError(t, err)
		assert.Equal(t, "job", job)
	})
}

func TestSwapDBCarriesEvictionAndExpiryAlong(t *testing.T) {
	for _, policy := range []evict.Policy{evict.AllKeys, evict.AllKeysLRU} {
		clock := cachetest.Clock()
		c := cachetest.Open(t, seawall.Options{MaxKeys: 1000, MaxMemory: 64 << 20, Evict: policy, Clock: clock})
		one := cachetest.Must(c.Select(1))
		for i := range 900 {
			require.NoError(t, c.Set(strconv.Itoa(i), "v", time.Duration(i%2)*time.Minute))
		}
		cachetest.Must(one.RPush("list", "a"))
		require.NoError(t, c.SwapDB(0, 1))
		require.NoError(t, keyspace.Handle(c.Commands).Check())
		assert.Equal(t, []string{"list"}, cachetest.Must(c.Keys("*")))
		assert.Equal(t, int64(900), cachetest.Must(one.DBSize()))

		clock.Advance(time.Hour)
		assert.Equal(t, int64(451), cachetest.Must(c.Stats()).Entries, "the sweep finds them")
		for i := range 3000 {
			require.NoError(t, c.Set("new"+strconv.Itoa(i), "v", 0))
		}
		assert.Equal(t, int64(1000), cachetest.Must(c.Stats()).Entries)
		assert.Less(t, cachetest.Must(one.DBSize()), int64(450), "eviction finds them")
		require.NoError(t, keyspace.Handle(c.Commands).Check())
	}
}

func TestSwapsAndMovesAreLoggedWithoutTheirValues(t *testing.T) {
	clock := cachetest.Clock()
	options := seawall.Options{Dir: t.TempDir(), Clock: clock}
	c := cachetest.Open(t, options)
	big := strings.Repeat("v", 1<<20)
	require.NoError(t, errors.Join(c.Set("big", big, 0), c.Set("k", "stays", 0), cachetest.Must(c.Select(1)).Set("k", "expires", time.Millisecond)))
	clock.Advance(time.Millisecond) // too little for a sweep
	require.NoError(t, c.UpdateAll(func(tx *seawall.Tx) error {
		require.NoError(t, tx.SwapDB(0, 1))
		assert.Zero(t, cachetest.Must(tx.Exists("k")))
		return nil
	}))
	for db := 1; db < 15; db += 2 {
		assert.True(t, cachetest.Must(cachetest.Must(c.Select(db)).Move("big", db+1)))
		require.NoError(t, c.SwapDB(db+1, db+2))
	}
	require.NoError(t, c.Close())
	var size int64
	for _, file := range cachetest.Must(os.ReadDir(options.Dir)) {
		size += int64(len(bytes.TrimRight(cachetest.Must(os.ReadFile(filepath.Join(options.Dir, file.Name()))), "\x00")))
	}
	assert.Less(t, size, int64(2*len(big)))

	c = cachetest.Open(t, options)
	assert.Equal(t, big, cachetest.Must(cachetest.Must(c.Select(15)).Get("big")))
	assert.Equal(t, "stays", cachetest.Must(cachetest.Must(c.Select(1)).Get("k")))
	assert.Equal(t, int64(2), cachetest.Must(c.Stats()).Entries)
}

func TestCopiesToOtherDatabasesDoNotDeadlockWithTheirCommands(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	keys := strings.Split("abcdefgh", "")
	var all sync.WaitGroup
	for g := range 6 {
		all.Go(func() {
			db := cachetest.Must(c.Select(g % 3))
			for i := range 500 {
				cachetest.Must(db.MSetPairs(false, keys[i%8], "v", keys[(i+g)%8], "v"))
				assert.True(t, cachetest.Must(db.CopyToDB(keys[i%8], (g+1+i%2)%3, keys[i/8%8], true)))
			}
		})
	}
	all.Wait()
	require.NoError(t, keyspace.Handle(c.Commands).Check())
}
