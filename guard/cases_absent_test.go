package guard_test

import (
	"context"
	"iter"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/racetest"
)

func TestFloodOfAbsentKeys(t *testing.T) {
	const existing, absent = 5000 / racetest.Thinning, 100_000 / racetest.Thinning
	for name, withFilter := range map[string]bool{"leaves the values alone": false, "is stopped by the filter": true} {
		everyWay(t, name, func(t *testing.T, w way) {
			db := newSource(existing)
			settings := config{Load: db.load}
			if withFilter {
				settings.Bloom.Keys = db.keys
			}
			l := w.openIn(t, openCache(t, seawall.Options{MaxKeys: 2 * existing}), settings)
			require.NoError(t, l.Ready(t.Context()))
			assert.Equal(t, existing, l.readAll(0, existing+absent, 1000))
			if withFilter {
				assert.LessOrEqual(t, db.loads.Load()-existing, int64(absent/50))
			}
			assert.Equal(t, existing, l.readAll(0, existing, 1000))
			assert.EqualValues(t, existing, l.Stats().Hits)
		})
	}
}

func TestANotFoundIsKeptAndInvalidatedUnderEveryPolicy(t *testing.T) {
	for policy := evict.Policy(0); policy.Valid(); policy++ {
		for _, maxKeys := range []int{0, 100} {
			db := newSource(0)
			l := openIn(t, openCache(t, seawall.Options{MaxKeys: maxKeys, Evict: policy}), config{Load: db.load, MaxEntries: guard.Off})
			wantError(t, l, 0, guard.ErrNotFound)
			db.put(0, 1)
			wantError(t, l, 0, guard.ErrNotFound)
			assert.Equal(t, 1, l.Stats().Markers, policy)
			require.NoError(t, l.Invalidate(t.Context(), 0))
			wantValue(t, l, 0, 1)
		}
	}
}

func TestRebuildRejectsNoExistingKey(t *testing.T) {
	for name, end := range map[string]func() error{
		"succeeds": func() error { return nil },
		"fails":    func() error { return errDown },
		"panics":   func() error { panic(errDown) },
		"exits":    func() error { runtime.Goexit(); return nil },
	} {
		everyWay(t, "when the scan "+name, func(t *testing.T, w way) {
			db := newSource(1000)
			halfway, resume := make(chan struct{}), make(chan struct{})
			scan := func(ctx context.Context) iter.Seq2[int, error] {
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
			}
			l := w.open(t, config{Load: db.load, NullTTL: guard.Off, Bloom: guard.Bloom[int]{Keys: scan}})
			<-halfway
			require.NoError(t, l.Write(t.Context(), 1000, func(context.Context) error { db.put(1000, 1); return nil }))
			flood(t, l.loader)
			assert.Equal(t, 500, l.readAll(0, 500, 500))
			close(resume)
			synctest.Wait()
			assert.Equal(t, 1001, l.readAll(0, 1001, 1001))
		})
	}
}
