package seawall_test

import (
	"errors"
	"fmt"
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
	"github.com/seawall/seawall/internal/cachetest"
)

var errAbort = errors.New("abort")

func TestAnErrorOrAPanicUndoesTheTransaction(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 100, Clock: cachetest.Clock()})
	long := strings.Repeat("v", 1000)
	require.NoError(t, c.Set("a", "1", time.Hour))
	must(c.Append("b", long))
	change := func(tx *seawall.Tx) {
		must(tx.Incr("a"))
		must(tx.Persist("a"))
		must(tx.SetRange("b", 990, long))
		require.NoError(t, tx.Rename("b", "c"))
		require.NoError(t, tx.FlushAll())
		require.NoError(t, tx.Set("d", "v", 0))
	}

	require.ErrorIs(t, c.UpdateAll(func(tx *seawall.Tx) error {
		change(tx)
		return errAbort
	}), errAbort)
	assert.PanicsWithValue(t, "boom", func() {
		_ = c.UpdateAll(func(tx *seawall.Tx) error {
			change(tx)
			panic("boom")
		})
	})

	assert.ElementsMatch(t, []string{"a", "b"}, must(c.Keys("*")))
	assert.Equal(t, "1", must(c.Get("a")))
	assert.Equal(t, time.Hour, must(c.TTL("a")))
	assert.Equal(t, long, must(c.Get("b")))
}

func TestAFailedCommandLeavesTheRestOfTheTransaction(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 2})
	require.NoError(t, c.Update([]string{"a", "b", "c"}, func(tx *seawall.Tx) error {
		require.NoError(t, tx.Set("a", "1", 0))
		require.ErrorIs(t, tx.MSet(map[string]string{"a": "2", "b": "2", "c": "2"}), seawall.ErrOutOfMemory)
		return tx.Set("b", "3", 0)
	}))
	assert.Equal(t, "1", must(c.Get("a")))
	assert.Equal(t, int64(2), must(c.DBSize()))
}

func TestATransactionCannotKeepMoreThanFits(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 2})
	require.ErrorIs(t, c.UpdateAll(func(tx *seawall.Tx) error {
		for i := range 3 {
			require.NoError(t, tx.Set(key(i), "v", time.Hour))
		}
		for i := range 3 {
			must(tx.Persist(key(i)))
		}
		return nil
	}), seawall.ErrOutOfMemory)
	assert.Zero(t, must(c.DBSize()))
}

func TestAKeyThatWasNotNamedIsAlwaysAnError(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxKeys: 50}) // one shard has every key
	for _, named := range []int{0, 1, 30} {
		var keys []string
		for i := range named {
			keys = append(keys, key(i))
		}
		require.NoError(t, c.Update(keys, func(tx *seawall.Tx) error {
			must(tx.Exists(keys...))
			_, getErr := tx.Get("other")
			_, delErr := tx.Del(key(0), "other")
			_, keysErr := tx.Keys("*")
			for _, err := range []error{getErr, delErr, keysErr, tx.Set("other", "v", 0), tx.FlushAll()} {
				assert.ErrorIs(t, err, seawall.ErrInvalid)
			}
			return nil
		}))
	}
}

func TestMisusingATransactionNeverHangs(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	m := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m"}))
	var kept *seawall.Tx
	require.NoError(t, c.Update([]string{"a"}, func(tx *seawall.Tx) error {
		kept = tx
		_, getErr := c.Get("a")
		_, sizeErr := c.DBSize()
		_, _, popErr := c.BLPop(t.Context(), "jobs")
		nestedErr := c.Update([]string{"a"}, func(*seawall.Tx) error { return nil })
		for _, err := range []error{getErr, sizeErr, popErr, nestedErr, c.Set("a", "v", 0), c.FlushDB(), c.FlushAll(), c.Close()} {
			assert.ErrorIs(t, err, seawall.ErrReentrant)
		}
		return m.Set(1, 1, 0)
	}))
	require.NoError(t, c.Update([]string{"a"}, func(*seawall.Tx) error {
		assert.ErrorContains(t, kept.Set("a", "v", 0), "transaction has ended")
		return nil
	}))
	require.ErrorContains(t, kept.FlushAll(), "transaction has ended")

	// Each holds one shard and reaches for others, in every order.
	inParallel(4000, func(i int) {
		err := c.Update([]string{key(i % 7)}, func(*seawall.Tx) error {
			return errors.Join(c.Set(key(i%11), "v", 0), c.MSet(map[string]string{key(i % 5): "v", key(i % 3): "v"}))
		})
		if err != nil {
			assert.ErrorIs(t, err, seawall.ErrReentrant)
		}
	})
}

func TestReadersNeverSeeUncommittedChanges(t *testing.T) {
	const accounts, balance, poison = 4, 1000, "poison"
	c := cachetest.Open(t, seawall.Options{})
	var keys []string
	for i := range accounts {
		keys = append(keys, key(i))
		require.NoError(t, c.Set(key(i), strconv.Itoa(balance), 0))
	}
	var (
		done    atomic.Bool
		readers sync.WaitGroup
	)
	readers.Go(func() {
		for i, ok := 0, true; ok && !done.Load(); i++ {
			value, err := c.Get(keys[i%accounts])
			ok = assert.NoError(t, err) && assert.NotEqual(t, poison, value)
		}
	})
	readers.Go(func() {
		for ok := true; ok && !done.Load(); {
			sum := 0
			for _, v := range must(c.MGet(keys...)) {
				sum += must(strconv.Atoi(v.Value))
			}
			ok = assert.Equal(t, accounts*balance, sum)
		}
	})
	inParallel(40_000, func(i int) {
		from, to, abort := keys[i%accounts], keys[i/7%accounts], i/4%2 == 0
		err := c.Update([]string{from, to}, func(tx *seawall.Tx) error {
			must(tx.DecrBy(from, 10))
			must(tx.IncrBy(to, 10))
			if abort {
				must(tx.Del(from))
				return errors.Join(tx.Set(to, poison, 0), errAbort)
			}
			return nil
		})
		assert.Equal(t, abort, err != nil)
	})
	done.Store(true)
	readers.Wait()
}

func TestTimeStandsStillInATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		require.NoError(t, c.Set("a", "1", time.Second))
		require.NoError(t, c.Update([]string{"a"}, func(tx *seawall.Tx) error {
			time.Sleep(time.Minute) // the sweep passes by
			assert.Equal(t, int64(2), must(tx.Incr("a")))
			return nil
		}))
		assert.Zero(t, must(c.Exists("a")))
	})
}

func TestWatchSeesEveryKindOfChange(t *testing.T) {
	clock := cachetest.Clock()
	for name, test := range map[string]struct {
		meanwhile func(*seawall.Cache)
		conflict  bool
	}{
		"a read":           {func(c *seawall.Cache) { must(c.Get("a")) }, false},
		"another key":      {func(c *seawall.Cache) { must(c.Incr("other")) }, false},
		"a write in vain":  {func(c *seawall.Cache) { must(c.SetNX("a", "2", 0)) }, false},
		"a rollback":       {func(c *seawall.Cache) { _ = c.UpdateAll(flushAndAbort) }, false},
		"the same value":   {func(c *seawall.Cache) { must(c.IncrBy("a", 0)) }, true},
		"a new TTL":        {func(c *seawall.Cache) { must(c.Expire("a", time.Hour)) }, true},
		"created, deleted": {func(c *seawall.Cache) { must(c.Incr("missing")); must(c.Del("missing")) }, true},
		"a flush":          {func(c *seawall.Cache) { assert.NoError(t, c.FlushAll()) }, true},
		"expiry":           {func(*seawall.Cache) { clock.Advance(time.Millisecond) }, true},
		"eviction":         {func(c *seawall.Cache) { must(c.Incr("x")); must(c.Incr("y")) }, true},
	} {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 2, Clock: clock})
		require.NoError(t, c.Set("a", "1", time.Millisecond))
		ran := false
		err := c.Watch([]string{"a", "missing"}, func(w *seawall.Watch) error {
			test.meanwhile(c)
			return w.Update([]string{"b"}, func(tx *seawall.Tx) error {
				ran = true
				_, err := tx.Del("a", "b")
				return err
			})
		})
		assert.Equal(t, test.conflict, errors.Is(err, seawall.ErrConflict), name)
		assert.Equal(t, !test.conflict, ran && err == nil, name)
	}
}

func flushAndAbort(tx *seawall.Tx) error { return errors.Join(tx.FlushAll(), errAbort) }

func TestWatchLosesNoUpdate(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	inParallel(2000, func(int) {
		err := seawall.ErrConflict
		for errors.Is(err, seawall.ErrConflict) {
			err = c.Watch([]string{"n"}, func(w *seawall.Watch) error {
				n := number(orZero(c.Get("n")))
				return w.Update(nil, func(tx *seawall.Tx) error { return tx.Set("n", strconv.Itoa(n+1), 0) })
			})
		}
		assert.NoError(t, err)
	})
	assert.Equal(t, "2000", must(c.Get("n")))
}

func ExampleCache_Update() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()
	_ = c.MSet(map[string]string{"ann": "15", "bo": "0"})

	for range 2 {
		fmt.Println(c.Update([]string{"ann", "bo"}, func(tx *seawall.Tx) error {
			if _, err := tx.IncrBy("bo", 10); err != nil {
				return err
			}
			left, err := tx.DecrBy("ann", 10)
			if err == nil && left < 0 {
				return errors.New("not enough") // bo gives the 10 back
			}
			return err
		}))
	}
	fmt.Println(c.MGet("ann", "bo"))
	// Output:
	// <nil>
	// not enough
	// [{5 true} {10 true}] <nil>
}

func TestANilFunctionIsInvalid(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	_, err := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m"})).Compute(1, 0, nil)
	for _, err := range []error{
		err, c.Update(nil, nil), c.UpdateAll(nil), c.Watch(nil, nil),
		c.Watch(nil, func(w *seawall.Watch) error { return w.Update(nil, nil) }),
	} {
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	}
}

func TestAKeptTxNeverJoinsALaterTransaction(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	var kept []*seawall.Tx
	for range 50 {
		require.NoError(t, c.Update([]string{"k"}, func(tx *seawall.Tx) error {
			for _, old := range kept {
				assert.ErrorIs(t, old.Set("k", "stale", 0), seawall.ErrClosed)
			}
			kept = append(kept, tx)
			return nil
		}))
	}
	assert.Zero(t, must(c.Exists("k")))
}
