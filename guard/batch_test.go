package guard_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

// A batchLog is a source whose every key is its own value, and that notes its batches.
type batchLog struct {
	delay   time.Duration
	mu      sync.Mutex
	batches [][]int
}

func (b *batchLog) load(_ context.Context, keys []int) (map[int]int, error) {
	b.mu.Lock()
	b.batches = append(b.batches, slices.Sorted(slices.Values(keys)))
	b.mu.Unlock()
	time.Sleep(b.delay)
	return identity(keys...), nil
}

func identity(keys ...int) map[int]int {
	rows := map[int]int{}
	for _, key := range keys {
		rows[key] = key
	}
	return rows
}

func keysBelow(n int) []int {
	keys := make([]int, n)
	for i := range keys {
		keys[i] = i
	}
	return keys
}

func wantRows(t *testing.T, l *loader, keys []int, want map[int]int) {
	t.Helper()
	got, err := l.GetMany(t.Context(), keys)
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestGetManyBatches(t *testing.T) {
	bubble(t, "each missing key once, up to MaxBatch at a time", func(t *testing.T) {
		var db batchLog
		l := open(t, config{LoadMany: db.load, MaxBatch: 2})
		wantValue(t, l, 1, 1)
		wantRows(t, l, []int{1, 2, 2, 3, 1, 4, 3}, identity(1, 2, 3, 4))
		wantRows(t, l, nil, identity())
		assert.ElementsMatch(t, [][]int{{1}, {2, 3}, {4}}, db.batches)
		assert.Equal(t, []int64{1, 4, 3}, []int64{l.Stats().Hits, l.Stats().Misses, l.Stats().Loads})
	})
	bubble(t, "sharing each key with single reads, both ways", func(t *testing.T) {
		db := batchLog{delay: time.Second}
		l := open(t, config{LoadMany: db.load})
		defer meanwhile(func() { wantValue(t, l, 1, 1) })()
		defer meanwhile(func() { wantRows(t, l, []int{1, 2, 3}, identity(1, 2, 3)) })()
		wantValue(t, l, 3, 3)
		assert.Equal(t, [][]int{{1}, {2, 3}}, db.batches)
	})
	bubble(t, "of which an invalidation voids only its own key", func(t *testing.T) {
		db := batchLog{delay: time.Second}
		l := open(t, config{LoadMany: db.load})
		wait := meanwhile(func() { wantRows(t, l, []int{1, 2}, identity(1, 2)) })
		require.NoError(t, l.Invalidate(t.Context(), 2))
		wait()
		wantRows(t, l, []int{1, 2}, identity(1, 2))
		assert.Equal(t, [][]int{{1, 2}, {2}}, db.batches)
	})
	bubble(t, "its refreshes too", func(t *testing.T) {
		var db batchLog
		l := open(t, config{LoadMany: db.load})
		for range 2 {
			wantRows(t, l, []int{1, 2}, identity(1, 2))
			pass(50 * time.Second)
		}
		assert.Equal(t, [][]int{{1, 2}, {1, 2}}, db.batches)
		assert.EqualValues(t, 2, l.Stats().Refreshes)
	})
}

func TestLoadManyIsTrustedOnlyForItsKeysAndWithoutAnError(t *testing.T) {
	answering := func(t *testing.T, rows map[int]int, err error) *loader {
		t.Helper()
		return open(t, config{LoadMany: func(_ context.Context, keys []int) (map[int]int, error) {
			clear(keys)
			return rows, err
		}})
	}
	bubble(t, "extra keys", func(t *testing.T) {
		l := answering(t, identity(1, 9), nil)
		wantRows(t, l, []int{1, 2}, identity(1))
		assert.Equal(t, []int{1, 1}, []int{l.Stats().Entries, l.Stats().Markers})
	})
	bubble(t, "a nil map", func(t *testing.T) {
		l := answering(t, nil, nil)
		wantRows(t, l, []int{1, 2}, identity())
		wantError(t, l, 2, guard.ErrNotFound)
		assert.EqualValues(t, 1, l.Stats().Loads)
	})
	for name, cause := range map[string]error{"a partial map": errDown, "one not-found for several keys": guard.ErrNotFound} {
		bubble(t, name, func(t *testing.T) {
			l := answering(t, identity(1), cause)
			require.NoError(t, l.Set(t.Context(), 3, 3))
			got, err := l.GetMany(t.Context(), []int{1, 2, 3})
			assert.Equal(t, identity(3), got)
			var batch *guard.BatchError[int]
			require.ErrorAs(t, err, &batch)
			assert.Len(t, batch.Failed, 2)
			assert.ErrorContains(t, batch.Failed[1], cause.Error())
			assert.NotErrorIs(t, err, guard.ErrNotFound)
			assert.Equal(t, []int{1, 0}, []int{l.Stats().Entries, l.Stats().Markers})
		})
	}
}

func TestHugeGetManyFitsAnyBackend(t *testing.T) {
	for name, limits := range map[string]guard.BackendConfig{
		"a short queue": {Concurrency: 4, Queue: 2},
		"no queue":      {Concurrency: 1, Queue: guard.Off},
		"a low rate":    {Rate: 1},
	} {
		bubble(t, name, func(t *testing.T) {
			c, db, many := openCache(t, seawall.Options{}), newSource(500), batchLog{delay: time.Second}
			db.slowTo(time.Second)
			backend := cachetest.Must(guard.NewBackend(c, limits))
			for _, settings := range []config{{Name: "one", Load: db.load}, {Name: "many", LoadMany: many.load, MaxBatch: 3}} {
				settings.Backend = backend
				got, err := openIn(t, c, settings).GetMany(t.Context(), keysBelow(500))
				require.NoError(t, err)
				assert.Len(t, got, 500)
			}
		})
	}
}

func TestGetManyWaitsForSlowLoadsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newSource(1000)
		l := open(t, config{Load: db.load, Backup: time.Hour})
		want := cachetest.Must(l.GetMany(t.Context(), keysBelow(1000)))
		db.slowTo(10 * time.Second)
		pass(time.Minute)
		start := time.Now()
		wantRows(t, l, keysBelow(1000), want)
		assert.Equal(t, time.Second, time.Since(start))
		assert.Zero(t, l.Stats().Queued)
	})
}

func TestCancelledGetManyKeepsItsHitsAndDropsItsQueuedLoads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, db := openCache(t, seawall.Options{}), batchLog{delay: time.Second}
		l := openIn(t, c, config{LoadMany: db.load, Backend: cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Concurrency: 1}))})
		require.NoError(t, l.Set(t.Context(), 0, 0))
		defer meanwhile(func() { wantValue(t, l, 9, 9) })()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		got, err := l.GetMany(ctx, keysBelow(3))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, identity(0), got)
		wantValue(t, l, 1, 1)
		assert.Equal(t, [][]int{{9}, {1}}, db.batches)
	})
}

func TestBatchWait(t *testing.T) {
	bubble(t, "gathers misses and refreshes, and a full batch goes at once", func(t *testing.T) {
		var db batchLog
		l := open(t, config{LoadMany: db.load, MaxBatch: 3, BatchWait: time.Second})
		start := time.Now()
		together(3, func(key int) { wantValue(t, l, key, key) })
		assert.Zero(t, time.Since(start))
		pass(50 * time.Second)
		wantValue(t, l, 0, 0)
		wantValue(t, l, 5, 5)
		assert.Equal(t, 51*time.Second, time.Since(start))
		assert.Equal(t, [][]int{{0, 1, 2}, {0, 5}}, db.batches)
	})
	bubble(t, "ends with Close", func(t *testing.T) {
		var db batchLog
		l := open(t, config{LoadMany: db.load, BatchWait: time.Second})
		start := time.Now()
		wait := meanwhile(func() { wantError(t, l, 1, guard.ErrClosed) })
		require.NoError(t, l.Close())
		wait()
		assert.Zero(t, time.Since(start))
		assert.Empty(t, db.batches)
	})
	bubble(t, "needs LoadMany and less time than Timeout", func(t *testing.T) {
		for _, settings := range []config{{Load: newSource(0).load}, {LoadMany: new(batchLog).load, Timeout: time.Second}} {
			settings.Name, settings.TTL, settings.BatchWait = "rows", time.Minute, time.Second
			_, err := guard.New(openCache(t, seawall.Options{}), settings)
			assert.ErrorContains(t, err, "BatchWait")
		}
	})
}

func TestOnlyARealCycleThroughABatchIsAnError(t *testing.T) {
	// A key's value is one more than that of the key that it needs.
	chained := func(t *testing.T, wait time.Duration, needs map[int]int) (l *loader) {
		t.Helper()
		c := openCache(t, seawall.Options{})
		one := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Concurrency: 1}))
		l = openIn(t, c, config{Backend: one, BatchWait: wait, LoadMany: func(ctx context.Context, keys []int) (map[int]int, error) {
			rows := map[int]int{}
			for _, key := range keys {
				rows[key] = 0
				if other, ok := needs[key]; ok {
					value, err := l.Get(ctx, other)
					if err != nil {
						return nil, err
					}
					rows[key] = value + 1
				}
			}
			return rows, nil
		}})
		return l
	}
	for _, wait := range []time.Duration{0, time.Millisecond} {
		bubble(t, "a chain, waiting "+wait.String(), func(t *testing.T) {
			l := chained(t, wait, map[int]int{4: 3, 3: 2, 2: 1, 1: 0})
			wantRows(t, l, []int{4, 2, 1}, identity(1, 2, 4))
		})
		bubble(t, "a ring, waiting "+wait.String(), func(t *testing.T) {
			start := time.Now()
			_, err := chained(t, wait, map[int]int{0: 1, 1: 2, 2: 0}).GetMany(t.Context(), []int{0, 1})
			require.ErrorIs(t, err, guard.ErrCycle)
			assert.Less(t, time.Since(start), time.Second)
		})
	}
}
