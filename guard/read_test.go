package guard_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func TestHitDoesNotAllocate(t *testing.T) {
	l := open(t, config{Load: newSource(1).load, TTL: time.Hour})
	wantValue(t, l, 0, 1)
	ctx := t.Context()
	assert.Zero(t, testing.AllocsPerRun(1000, func() { _, _ = l.Get(ctx, 0) }))
	assert.Zero(t, testing.AllocsPerRun(1000, func() { _, _ = l.Lookup(ctx, 0) }))
}

func TestLookupTellsOriginAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newSource(1)
		l := open(t, config{Load: db.load, Backup: time.Hour})
		want := func(origin guard.Origin, age time.Duration) {
			r, err := l.Lookup(t.Context(), 0)
			require.NoError(t, err)
			assert.Equal(t, guard.Result[int]{Value: 1, Origin: origin, Age: age}, r)
		}
		want(guard.FromSource, 0)
		pass(10 * time.Second)
		want(guard.FromCache, 10*time.Second)
		db.fail(errDown)
		pass(50 * time.Second)
		want(guard.FromBackup, time.Minute)
	})
}

func TestRefresh(t *testing.T) {
	bubble(t, "a hot key never waits", func(t *testing.T) {
		db := newSource(1)
		db.slowTo(2 * time.Second)
		l := open(t, config{Load: db.load})
		wantValue(t, l, 0, 1)
		start := time.Now()
		for range 510 {
			wantValue(t, l, 0, 1)
			pass(time.Second)
		}
		assert.Equal(t, 510*time.Second, time.Since(start))
		assert.EqualValues(t, 10, l.Stats().Refreshes, "one every 48 s and 2 s")
	})
	bubble(t, "off, a value lives exactly its TTL", func(t *testing.T) {
		db := newSource(1)
		l := open(t, config{Load: db.load, Refresh: guard.Off})
		wantValue(t, l, 0, 1)
		db.put(0, 2)
		pass(time.Minute - time.Millisecond)
		wantValue(t, l, 0, 1)
		pass(time.Millisecond)
		assert.EqualValues(t, 1, db.loads.Load())
		wantValue(t, l, 0, 2)
	})
}

func TestJitterSpreadsLifetimesBelowTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, err := guard.New(openCache(t, seawall.Options{}), config{Name: "n", Load: newSource(1000).load, TTL: 100 * time.Second})
		require.NoError(t, err)
		for key := range 1000 {
			wantValue(t, l, key, 1)
		}
		pass(89 * time.Second)
		assert.Equal(t, 1000, l.Stats().Entries)
		pass(6 * time.Second)
		assert.InDelta(t, 500, l.Stats().Entries, 150)
		pass(5 * time.Second)
		assert.Zero(t, l.Stats().Entries)
	})
}

func TestNotFound(t *testing.T) {
	for _, cause := range []error{guard.ErrNotFound, fmt.Errorf("query: %w", sql.ErrNoRows)} {
		bubble(t, "is remembered for NullTTL", func(t *testing.T) {
			db := newSource(1)
			db.fail(cause)
			l := open(t, config{Load: db.load})
			wantError(t, l, 0, sql.ErrNoRows)
			db.fail(nil)
			pass(29 * time.Second)
			wantError(t, l, 0, sql.ErrNoRows)
			wantError(t, l, 0, seawall.ErrNotFound)
			pass(time.Second)
			wantValue(t, l, 0, 1)
		})
	}
	bubble(t, "is not remembered when off", func(t *testing.T) {
		db := newSource(0)
		l := open(t, config{Load: db.load, NullTTL: guard.Off})
		wantError(t, l, 0, guard.ErrNotFound)
		db.put(0, 1)
		wantValue(t, l, 0, 1)
	})
	bubble(t, "does not return after a Set value has expired", func(t *testing.T) {
		db := newSource(0)
		l := open(t, config{Load: db.load, NullTTL: time.Hour})
		wantError(t, l, 1, guard.ErrNotFound)
		db.put(1, 1)
		require.NoError(t, l.Set(t.Context(), 1, 1))
		pass(2 * time.Minute)
		wantValue(t, l, 1, 1)
	})
}

func TestErrorsAreNotCached(t *testing.T) {
	db := newSource(1)
	l := open(t, config{Load: db.load})
	db.fail(errDown)
	wantError(t, l, 0, errDown)
	db.fail(nil)
	wantValue(t, l, 0, 1)
}

func TestEveryReadIsCountedOnce(t *testing.T) {
	db := newSource(1)
	l := open(t, config{Load: db.load, Valid: func(key int) bool { return key >= 0 }})
	for range 3 {
		wantValue(t, l, 0, 1)
		wantError(t, l, 1, guard.ErrNotFound)
		wantError(t, l, -1, guard.ErrNotFound)
	}
	wantStats(t, l, guard.Stats{Hits: 2, NullHits: 2, Invalid: 3, Misses: 2, Ends: guard.Ends{Source: 2}, Loads: 2, Entries: 1, Markers: 1})
	assert.ErrorContains(t, l.Set(t.Context(), -1, 1), "Valid")
}

func TestCloneKeepsCallersApart(t *testing.T) {
	row := []int{1}
	l := open(t, guard.Config[int, []int]{
		Load:  func(context.Context, int) ([]int, error) { return row, nil },
		Clone: slices.Clone[[]int],
	})
	require.NoError(t, l.Set(t.Context(), 1, row))
	for _, key := range []int{0, 0, 0, 1, 1} {
		got, err := l.Get(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
		got[0], row[0] = 2, 3
	}
}

func TestValueThatDoesNotFit(t *testing.T) {
	const panics, huge = 13, 1 << 24
	db := newSource(1)
	l := openIn(t, openCache(t, seawall.Options{MaxMemory: 1 << 20}), config{Load: db.load, Size: func(v int) int64 {
		if v == panics {
			panic("bad Size")
		}
		return int64(v)
	}})
	for value, cause := range map[int]error{huge: seawall.ErrOutOfMemory, panics: seawall.ErrTooLarge} {
		require.NoError(t, l.Set(t.Context(), 0, 1))
		db.put(0, value)
		require.ErrorIs(t, l.Set(t.Context(), 0, value), cause)
		wantValue(t, l, 0, value)
		assert.Zero(t, l.Stats().Entries)
	}
	assert.EqualValues(t, 2, l.Stats().Uncached)
}

func TestMaxEntries(t *testing.T) {
	l := open(t, config{Load: newSource(1000).load, MaxEntries: 100})
	for key := range 2000 {
		_, _ = l.Get(t.Context(), key)
	}
	assert.Equal(t, 100, l.Stats().Entries)
	assert.Equal(t, 10, l.Stats().Markers)
}
