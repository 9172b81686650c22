package guard_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
)

type listing = func(context.Context) iter.Seq2[int, error]

func filtered(t *testing.T, db *source, keys listing) *loader {
	t.Helper()
	l := open(t, config{Load: db.load, NullTTL: guard.Off, Bloom: guard.Bloom[int]{Keys: keys}})
	require.NoError(t, l.Ready(t.Context()))
	return l
}

// flood uses up this second's probes, so that the filter alone decides.
func flood(t *testing.T, l *loader) {
	t.Helper()
	before := l.Stats().Filtered
	for key := range 50 {
		wantError(t, l, -1-key, guard.ErrNotFound)
	}
	require.Greater(t, l.Stats().Filtered, before)
}

func TestFilterLetsNewRowsThrough(t *testing.T) {
	for name, overrule := range overrulers {
		bubble(t, "after "+name, func(t *testing.T) {
			db := newSource(0)
			l := filtered(t, db, db.keys)
			flood(t, l)
			db.put(0, 2)
			require.NoError(t, overrule(t.Context(), l))
			wantValue(t, l, 0, 2)
			pass(2 * time.Minute)
			flood(t, l)
			wantValue(t, l, 0, 2)
		})
	}
	bubble(t, "as soon as a Write commits, though rebuilds missed them", func(t *testing.T) {
		db := newSource(0)
		l := filtered(t, db, db.keys)
		require.NoError(t, l.Write(t.Context(), 0, func(context.Context) error {
			pass(3 * time.Hour)
			require.EqualValues(t, 4, db.scans.Load())
			db.put(0, 1)
			flood(t, l)
			wantValue(t, l, 0, 1)
			return nil
		}))
	})
	bubble(t, "that it was never told of, outside a flood", func(t *testing.T) {
		db := newSource(0)
		l := filtered(t, db, db.keys)
		db.put(0, 1)
		wantValue(t, l, 0, 1)
		pass(2 * time.Minute)
		flood(t, l)
		wantValue(t, l, 0, 1)
	})
}

func TestFilterIsOpenUntilBuilt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, start := newSource(100), time.Now()
		l := open(t, config{Load: db.load, Bloom: guard.Bloom[int]{Keys: func(ctx context.Context) iter.Seq2[int, error] {
			if time.Sleep(time.Second); time.Since(start) > time.Second {
				return db.keys(ctx)
			}
			return func(yield func(int, error) bool) { yield(0, errDown) }
		}}})
		for key := range 100 {
			if wantValue(t, l, key, 1); key == 50 {
				require.ErrorIs(t, l.Ready(t.Context()), errDown)
			}
		}
		pass(3 * time.Second)
		require.NoError(t, l.Ready(t.Context()))
		flood(t, l)
	})
}
