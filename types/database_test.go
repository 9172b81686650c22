package types_test

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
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
