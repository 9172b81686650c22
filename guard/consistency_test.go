package guard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func TestLagEndsWhatALaggingSourceGave(t *testing.T) {
	const lag = 2 * time.Second
	ctx := context.Background()
	for name, invalidate := range map[string]func(*seawall.Cache, *loader) error{
		"Invalidate": func(_ *seawall.Cache, l *loader) error { return l.Invalidate(ctx, 0, 1) },
		"MarkStale":  func(_ *seawall.Cache, l *loader) error { return l.MarkStale(ctx, 0, 1) },
		"Clear":      func(_ *seawall.Cache, l *loader) error { return l.Clear(ctx) },
		"a tag":      func(c *seawall.Cache, _ *loader) error { return guard.InvalidateTags(ctx, c, "0") },
		"more keys than are remembered": func(_ *seawall.Cache, l *loader) error {
			return l.Invalidate(ctx, keysBelow(50_000)...)
		},
	} {
		start := func(t *testing.T) (*source, *loader) {
			t.Helper()
			c, db := openCache(t, seawall.Options{}), newSource(1)
			l := openIn(t, c, config{Load: db.load, Lag: lag, Backup: time.Hour, Tags: tagByKey})
			require.NoError(t, invalidate(c, l))
			return db, l
		}
		bubble(t, "values, backups and not-founds after "+name, func(t *testing.T) {
			db, l := start(t)
			for range 2 {
				wantRows(t, l, []int{0, 1}, map[int]int{0: 1})
				pass(lag / 2)
			}
			assert.EqualValues(t, 2, db.loads.Load())
			db.fail(errDown)
			wantError(t, l, 0, errDown)
			wantError(t, l, 1, errDown)
			db.fail(nil)
			wantValue(t, l, 0, 1)
			pass(10 * lag)
			wantFrom(t, l, 0, 1, guard.FromCache)
		})
		bubble(t, "a load that outlasts it after "+name, func(t *testing.T) {
			db, l := start(t)
			db.slowTo(2 * lag)
			defer meanwhile(func() { wantValue(t, l, 0, 1) })()
			pass(lag)
			db.put(0, 2)
			wantValue(t, l, 0, 2)
		})
	}
	bubble(t, "a reload after Set, but not the value that was set, nor other keys", func(t *testing.T) {
		db := newSource(3)
		l := open(t, config{Load: db.load, Lag: time.Minute + lag})
		require.NoError(t, l.Set(ctx, 0, 2))
		pass(50 * time.Second)
		wantValue(t, l, 0, 2) // and the refresh reads the old row
		wantValue(t, l, 1, 1)
		pass(10*time.Second + lag)
		wantFrom(t, l, 0, 1, guard.FromSource)
		wantFrom(t, l, 1, 1, guard.FromCache)
	})
}

func TestWritesOfOneKey(t *testing.T) {
	nothing := func(context.Context) error { return nil }
	bubble(t, "run in order, and leave the line when their context ends", func(t *testing.T) {
		l := open(t, config{Load: newSource(1).load})
		var order []int
		for i := range 5 {
			meanwhile(func() {
				assert.NoError(t, l.Write(t.Context(), 0, func(context.Context) error {
					time.Sleep(time.Duration(5-i) * time.Second)
					order = append(order, i)
					return nil
				}))
			})
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, l.Write(ctx, 1, nothing))
		require.ErrorIs(t, l.Write(ctx, 0, nothing), context.DeadlineExceeded)
		require.NoError(t, l.Write(t.Context(), 0, nothing))
		assert.Equal(t, keysBelow(5), order)
	})
	bubble(t, "keep their order when one leaves the middle of the line", func(t *testing.T) {
		l := open(t, config{Load: newSource(1).load})
		var order []int
		for i, patience := range []time.Duration{time.Hour, time.Hour, time.Second, time.Hour} {
			meanwhile(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_ = l.Write(ctx, 0, func(context.Context) error { // order shows which ran
					time.Sleep(time.Minute)
					order = append(order, i)
					return nil
				})
			})
		}
		require.NoError(t, l.Write(t.Context(), 0, nothing))
		assert.Equal(t, []int{0, 1, 3}, order)
	})
	bubble(t, "only wait under the context of one that is over", func(t *testing.T) {
		l := open(t, config{Load: newSource(1).load})
		var kept context.Context
		require.NoError(t, l.Write(t.Context(), 0, func(ctx context.Context) error { kept = ctx; return nil }))
		meanwhile(func() {
			assert.NoError(t, l.Write(t.Context(), 0, func(context.Context) error { time.Sleep(time.Second); return nil }))
		})
		assert.NoError(t, l.Write(kept, 0, nothing))
	})
	bubble(t, "do not nest", func(t *testing.T) {
		l := open(t, config{Load: newSource(1).load})
		err := l.Write(t.Context(), 0, func(ctx context.Context) error {
			return l.Write(ctx, 1, func(ctx context.Context) error { return l.Write(ctx, 0, nothing) })
		})
		require.ErrorIs(t, err, seawall.ErrReentrant)
		assert.Panics(t, func() { _ = l.Write(t.Context(), 0, func(context.Context) error { panic("no") }) })
		assert.NoError(t, l.Write(t.Context(), 0, nothing))
	})
}

func TestLifetimeIsPerValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newSource(3)
		l := open(t, config{Load: db.load, Refresh: guard.Off, Lifetime: func(key, _ int) (ttl, backup time.Duration) {
			return time.Duration(key) * time.Hour, time.Duration(key-1) * time.Hour
		}})
		wantRows(t, l, keysBelow(3), map[int]int{0: 1, 1: 1, 2: 1})
		db.fail(errDown)
		wantError(t, l, 0, errDown)
		pass(time.Hour)
		wantError(t, l, 1, errDown)
		wantFrom(t, l, 2, 1, guard.FromCache)
		pass(time.Hour)
		wantFrom(t, l, 2, 1, guard.FromBackup)
		pass(time.Hour)
		wantError(t, l, 2, errDown)
	})
}

func TestReloadSeesAValueThatIsStillHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := open(t, config{
			LoadMany: new(batchLog).load, Backup: time.Hour,
			Reload: func(_ context.Context, _, old int) (int, error) { return old + 10, nil },
		})
		wantValue(t, l, 1, 1)
		pass(50 * time.Second)
		wantValue(t, l, 1, 1)
		pass(time.Minute)
		wantRows(t, l, []int{1, 2}, map[int]int{1: 21, 2: 2})
		require.NoError(t, l.Invalidate(t.Context(), 1))
		wantValue(t, l, 1, 1)
	})
}

func TestContextLendsOnlyValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type trace struct{}
		var l *loader
		l = open(t, config{
			Context: func(caller, _ context.Context) context.Context { return caller },
			Load: func(ctx context.Context, key int) (int, error) {
				time.Sleep(time.Second)
				_, err := l.Get(ctx, key)
				assert.ErrorIs(t, err, guard.ErrCycle)
				value, _ := ctx.Value(trace{}).(int)
				return value, ctx.Err()
			},
		})
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), trace{}, 7), time.Millisecond)
		defer cancel()
		_, err := l.Get(ctx, 0)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		wantValue(t, l, 0, 7)
	})
}
