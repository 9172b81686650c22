package guard_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/keyspace"
)

func wantCached(t *testing.T, l *loader, key, want int) {
	t.Helper()
	got, err := l.Lookup(t.Context(), key)
	require.NoError(t, err)
	assert.Equal(t, guard.FromCache, got.Origin)
	assert.Equal(t, want, got.Value)
}

func TestPin(t *testing.T) {
	for _, refresh := range []float64{0, guard.Off} {
		bubble(t, "refreshes a key that nobody reads, until Unpin", func(t *testing.T) {
			db := newSource(1)
			db.slowTo(time.Second)
			l := open(t, config{Load: db.load, Refresh: refresh})
			require.NoError(t, l.Pin(t.Context(), 0, 0))
			for range 1200 {
				pass(time.Second / 2)
				require.Equal(t, 1, l.Stats().Entries)
			}
			assert.InDelta(t, 13, db.loads.Load(), 1)
			l.Unpin(0, 1)
			pass(2 * time.Minute)
			assert.Zero(t, l.Stats().Entries)
		})
	}
	bubble(t, "refreshes keys together", func(t *testing.T) {
		db := newSource(1)
		l := open(t, config{LoadMany: inOneQuery(db), Jitter: 0.1})
		keys := make([]int, 1000)
		for i := range keys {
			keys[i] = i
		}
		require.NoError(t, l.Pin(t.Context(), keys...))
		pass(10 * time.Minute)
		assert.Equal(t, 1000, l.Stats().Entries)
		assert.Less(t, db.loads.Load(), int64(400), "for 13,000 refreshes")
	})
	bubble(t, "reloads after every kind of invalidation, also during a load", func(t *testing.T) {
		c, db, ctx := openCache(t, seawall.Options{}), newSource(1), t.Context()
		db.slowTo(time.Second)
		l := openIn(t, c, config{Load: db.load, Backup: time.Hour, Tags: func(int, int) []string { return []string{"all"} }})
		require.NoError(t, l.Pin(ctx, 0))
		for i, invalidate := range []func() error{
			func() error { return l.Invalidate(ctx, 0) },
			func() error { return l.MarkStale(ctx, 0) },
			func() error { return l.Clear(ctx) },
			func() error { return guard.InvalidateTags(ctx, c, "all") },
		} {
			require.NoError(t, invalidate())
			synctest.Wait()
			db.put(0, 10+i)
			require.NoError(t, invalidate())
			pass(2 * time.Second)
			wantCached(t, l, 0, 10+i)
		}
		loads := db.loads.Load()
		require.NoError(t, l.Set(ctx, 0, 5))
		pass(30 * time.Second)
		assert.Equal(t, loads, db.loads.Load(), "a Set needs no load")
	})
	bubble(t, "backs off while the source is down, and finds a row that appears", func(t *testing.T) {
		db := newSource(0)
		db.fail(errDown)
		l := open(t, config{Load: db.load})
		assert.ErrorIs(t, l.Pin(t.Context(), 0), errDown)
		pass(5 * time.Minute)
		assert.InDelta(t, 16, db.loads.Load(), 3)
		db.fail(nil)
		pass(time.Minute)
		db.put(0, 7)
		pass(30 * time.Second)
		wantCached(t, l, 0, 7)
	})
	bubble(t, "says when a value does not fit", func(t *testing.T) {
		l := openIn(t, openCache(t, seawall.Options{MaxMemory: 1 << 20}), guard.Config[int, string]{
			Load: func(context.Context, int) (string, error) { return strings.Repeat("x", 600<<10), nil },
		})
		require.NoError(t, l.Pin(t.Context(), 0))
		assert.ErrorContains(t, l.Pin(t.Context(), 1), "limits")
	})
	bubble(t, "rejects invalid keys and a closed loader", func(t *testing.T) {
		db := newSource(2)
		l := open(t, config{Load: db.load, Valid: func(key int) bool { return key >= 0 }})
		assert.ErrorIs(t, l.Pin(t.Context(), 0, -1), seawall.ErrInvalid)
		require.NoError(t, l.Pin(t.Context(), 1))
		require.NoError(t, l.Close())
		assert.ErrorIs(t, l.Pin(t.Context(), 0), guard.ErrClosed)
		pass(time.Hour)
		assert.EqualValues(t, 1, db.loads.Load())
	})
}

func TestPinnedValuesAreNotEvicted(t *testing.T) {
	for name, limits := range map[string]struct{ cache, loader int }{"by the cache's limit": {20, 0}, "by MaxEntries": {0, 20}} {
		bubble(t, name, func(t *testing.T) {
			c, db := openCache(t, seawall.Options{MaxKeys: limits.cache}), newSource(2)
			l := openIn(t, c, config{Load: db.load, MaxEntries: limits.loader})
			flood := func() {
				for i := range 3000 {
					require.NoError(t, l.Set(t.Context(), 2+i/3, 1))
				}
				require.NoError(t, keyspace.Handle(c.Commands).Store().Check())
			}
			wantValue(t, l, 0, 1)
			require.NoError(t, l.Pin(t.Context(), 0, 1))
			flood()
			pass(50 * time.Second)
			flood()
			assert.EqualValues(t, 4, db.loads.Load())
			wantCached(t, l, 0, 1)
			wantCached(t, l, 1, 1)

			l.Unpin(0, 1)
			flood()
			assert.Equal(t, 20, l.Stats().Entries)
		})
	}
}
