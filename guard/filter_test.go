package guard_test

import (
	"context"
	"iter"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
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

func TestFloodOfAbsentKeys(t *testing.T) {
	const existing, absent = 5000, 100_000
	for name, withFilter := range map[string]bool{"leaves the values alone": false, "is stopped by the filter": true} {
		bubble(t, name, func(t *testing.T) {
			db := newSource(existing)
			settings := config{Load: db.load}
			if withFilter {
				settings.Bloom.Keys = db.keys
			}
			l := openIn(t, openCache(t, seawall.Options{MaxKeys: 10_000}), settings)
			require.NoError(t, l.Ready(t.Context()))
			for key := range existing + absent {
				_, _ = l.Get(t.Context(), key)
			}
			if withFilter {
				assert.LessOrEqual(t, db.loads.Load()-existing, int64(absent/50))
			}
			for key := range existing {
				wantValue(t, l, key, 1)
			}
			assert.EqualValues(t, existing, l.Stats().Hits)
		})
	}
}

func TestRebuildRejectsNoExistingKey(t *testing.T) {
	for name, end := range map[string]func() error{
		"succeeds": func() error { return nil },
		"fails":    func() error { return errDown },
		"panics":   func() error { panic(errDown) },
		"exits":    func() error { runtime.Goexit(); return nil },
	} {
		bubble(t, "when the scan "+name, func(t *testing.T) {
			db := newSource(1000)
			halfway, resume := make(chan struct{}), make(chan struct{})
			l := filtered(t, db, func(ctx context.Context) iter.Seq2[int, error] {
				keys, n := db.keys(ctx), 0
				return func(yield func(int, error) bool) {
					keys(func(key int, err error) bool {
						if n++; n == 500 && db.scans.Load() == 2 {
							close(halfway)
							<-resume
							err = end()
						}
						return yield(key, err)
					})
				}
			})
			<-halfway
			require.NoError(t, l.Write(t.Context(), 1000, func(context.Context) error { db.put(1000, 1); return nil }))
			flood(t, l)
			for key := range 500 {
				wantValue(t, l, key, 1)
			}
			close(resume)
			synctest.Wait()
			for key := range 1001 {
				wantValue(t, l, key, 1)
			}
		})
	}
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
