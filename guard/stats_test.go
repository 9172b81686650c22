package guard_test

import (
	"context"
	"errors"
	"math/rand/v2"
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

// wantStats compares every figure. Of the latencies it checks only that each load that has returned has one.
func wantStats(t testing.TB, l *loader, want guard.Stats) {
	t.Helper()
	got := l.Stats()
	assert.Equal(t, want.Loads-int64(want.Running), got.Latency.Count)
	got.Latency = guard.Histogram{}
	assert.Equal(t, want, got)
}

func TestEachMissEndsInOnePlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newSource(3)
		db.slowTo(10 * time.Millisecond)
		l := open(t, config{Load: db.load, Backup: time.Hour, Fallback: func(_ context.Context, key int, cause error) (int, error) {
			return 7, map[int]error{2: cause, 4: guard.ErrNotFound}[key]
		}})
		wait := meanwhile(func() { together(5, func(int) { wantValue(t, l, 0, 1) }) })
		assert.EqualValues(t, 5, l.Stats().Waiting())
		wait()
		together(3, func(int) {
			result, err := l.Lookup(t.Context(), 9)
			assert.ErrorIs(t, err, guard.ErrNotFound)
			assert.Zero(t, result)
		})
		assert.Equal(t, guard.Ends{Source: 2, Shared: 6}, l.Stats().Ends)

		pass(2 * time.Minute)
		db.fail(errDown)
		wantValue(t, l, 0, 1)
		wantValue(t, l, 0, 1) // without another load
		wantValue(t, l, 1, 7)
		wantError(t, l, 4, guard.ErrNotFound)
		wantError(t, l, 2, errDown)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := l.Get(cancelled, 2)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, guard.Ends{Source: 2, Shared: 6, Backup: 2, Fallback: 2, Error: 2}, l.Stats().Ends)
		assert.Zero(t, l.Stats().Waiting())
	})
}

func TestCountsAddUpUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const readers, rounds, rows = 16, 400, 60
		db, c := newSource(rows), openCache(t, seawall.Options{MaxKeys: 50})
		db.slowTo(3 * time.Millisecond)
		backend := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Concurrency: 4, Queue: 4, Breaker: guard.Breaker{Cooldown: 5 * time.Millisecond}}))
		l := openIn(t, c, config{
			Load: db.load, Backend: backend, TTL: 20 * time.Millisecond, Backup: time.Second, Lag: 2 * time.Millisecond,
			Valid: func(key int) bool { return key >= 0 }, Bloom: guard.Bloom[int]{Keys: db.keys},
			Tags: func(int, int) []string { return []string{"all"} },
			Fallback: func(_ context.Context, key int, cause error) (int, error) {
				return 0, []error{nil, cause}[key%2]
			},
		})
		synctest.Wait()
		db.remove(0) // it passes the filter, and so gets a marker

		var (
			mu               sync.Mutex
			requests, failed int64
		)
		together(readers, func(reader int) {
			random := rand.New(rand.NewPCG(1, uint64(reader)))
			for round := range rounds {
				key, keys, failures := random.IntN(1+random.IntN(2*rows))-1, 1, 0
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+random.IntN(30))*time.Millisecond)
				if round%5 == 0 {
					_, err := l.GetMany(ctx, []int{key, key + 1, key, key + 2})
					var batch *guard.BatchError[int]
					if keys = 3; err != nil && assert.ErrorAs(t, err, &batch) {
						failures = len(batch.Failed)
					}
				} else if _, err := l.Get(ctx, key); err != nil && !errors.Is(err, guard.ErrNotFound) {
					failures = 1
				}
				cancel()
				mu.Lock()
				requests, failed = requests+int64(keys), failed+int64(failures)
				mu.Unlock()

				switch {
				case reader == 0:
					db.fail([]error{nil, nil, errDown}[round/40%3])
				case reader == 1 && round%20 == 0:
					assert.NoError(t, guard.InvalidateTags(t.Context(), c, "all"))
				case reader == 2:
					assert.NoError(t, l.Invalidate(t.Context(), key))
				case reader == 3:
					assert.GreaterOrEqual(t, l.Stats().Waiting(), int64(0))
				}
				time.Sleep(time.Millisecond)
			}
		})
		pass(10 * time.Millisecond)

		s, e := l.Stats(), l.Stats().Ends
		var sum int64
		for i, n := range []int64{s.Hits, s.NullHits, s.Invalid, s.Filtered, e.Source, e.Shared, e.Backup, e.Fallback, e.Error} {
			assert.Positive(t, n, i)
			sum += n
		}
		assert.Equal(t, requests, sum)
		assert.Equal(t, requests, s.Requests())
		assert.Equal(t, failed, e.Error)
		assert.Equal(t, db.loads.Load(), s.Loads)
		assert.Equal(t, s.Loads, s.Latency.Count)
		assert.Equal(t, s.Refused, backend.Stats().Refused)

		whole := cachetest.Must(c.Stats())
		counts := whole.Loaders["rows"]
		assert.Equal(t, [3]int64{s.Hits + s.NullHits, s.Misses, int64(s.Entries + s.Markers)}, [3]int64{counts.Hits, counts.Misses, counts.Entries})
		require.NoError(t, l.Close())
		after := cachetest.Must(c.Stats())
		assert.Empty(t, after.Loaders)
		whole.Entries, whole.Memory, whole.IndexMemory = 0, after.Memory, after.IndexMemory
		assert.Equal(t, whole.Counts, after.Counts, "the cache's counters never go back")
	})
}

func TestLatencyIsAHistogramOfTheLoads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := open(t, config{Load: func(_ context.Context, ms int) (int, error) {
			time.Sleep(time.Duration(ms) * time.Millisecond)
			return ms, nil
		}})
		assert.Zero(t, l.Stats().Latency.Quantile(0.5))
		for _, ms := range []int{0, 1, 30, 50, 20_000} {
			wantValue(t, l, ms, ms)
		}
		h := l.Stats().Latency
		assert.EqualValues(t, 5, h.Count)
		assert.Equal(t, 20_081*time.Millisecond, h.Sum)
		assert.Subset(t, h.Buckets, []guard.Bucket{
			{Limit: time.Millisecond, Count: 2}, {Limit: 25 * time.Millisecond, Count: 2},
			{Limit: 50 * time.Millisecond, Count: 4}, {Limit: 10 * time.Second, Count: 4},
		})
		assert.Equal(t, 37_500*time.Microsecond, h.Quantile(0.6))
		assert.Equal(t, 10*time.Second, h.Quantile(1))
	})
}

func TestInspectListsOpenLoadersAndWhatTheyUse(t *testing.T) {
	db, c := newSource(50), openCache(t, seawall.Options{Clock: cachetest.Clock()})
	uses := func() (all []string) {
		for _, l := range guard.Inspect(c).Loaders {
			all = append(all, l.Name+" "+l.Backend)
		}
		return all
	}
	named, unnamed := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Name: "a"})), cachetest.Must(guard.NewBackend(c, guard.BackendConfig{}))
	a := openIn(t, c, config{Name: "a", Load: db.load})
	b := openIn(t, c, config{Name: "b", Load: db.load, Backend: named})
	openIn(t, c, config{Name: "d", Load: db.load, Backend: unnamed})
	openIn(t, c, config{Name: "c", Load: db.load, Backend: unnamed})
	_, err := guard.New(c, config{Name: "a", Load: db.load, TTL: time.Second})
	require.Error(t, err)
	assert.Equal(t, []string{"a a", "b a#2", "c d", "d d"}, uses())
	assert.Len(t, guard.Inspect(c).Backends, 3)

	require.NoError(t, a.Close())
	assert.Equal(t, []string{"b a#2", "c d", "d d"}, uses())
	for range 20_000 {
		wantValue(t, b, 42, 1)
	}
	report := guard.Inspect(c).Loaders[0]
	assert.Equal(t, b.Stats(), report.Stats)
	assert.Equal(t, []guard.HotKey[string]{{Key: "42", PerSecond: b.HotKeys(1)[0].PerSecond}}, report.HotKeys(5))

	require.NoError(t, c.Close())
	assert.Zero(t, guard.Inspect(c))
}
