package guard_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// aged returns a loader with a TTL of 1 h and a backup of 1 h, whose key 0 was loaded so long ago and is now 2.
func (w way) aged(t *testing.T, age time.Duration) (*source, wayLoader) {
	t.Helper()
	db := newSource(1)
	l := w.open(t, config{Load: db.load, TTL: time.Hour, Backup: time.Hour, NullTTL: 3 * time.Hour})
	l.want(0, 1)
	db.put(0, 2)
	pass(age)
	return db, l
}

func TestFailingSourceIsRetriedWithBackOff(t *testing.T) {
	for name, age := range map[string]time.Duration{"due for refresh": 50 * time.Minute, "backup": 70 * time.Minute} {
		everyWay(t, name, func(t *testing.T, w way) {
			db, l := w.aged(t, age)
			db.fail(errDown)
			for range 1000 {
				l.want(0, 1)
				pass(20 * time.Millisecond)
			}
			assert.EqualValues(t, 1+5, db.loads.Load(), "again at about 0, 1, 3, 7 and 15 s")

			db.fail(nil)
			pass(32 * time.Second)
			_, _ = l.read(t.Context(), 0)
			pass(w.window)
			l.want(0, 2)
		})
	}
}

func TestInvalidationErasesTheBackup(t *testing.T) {
	for _, name := range []string{"Invalidate", "Clear", "Write"} {
		everyWay(t, name, func(t *testing.T, w way) {
			db, l := w.aged(t, time.Hour)
			db.fail(errDown)
			db.slowTo(2 * time.Second)
			defer l.begin(func() { l.wantError(0, errDown) })()
			require.NoError(t, overrulers[name](t.Context(), l.loader))
			l.wantError(0, errDown)
		})
	}
	for name, age := range map[string]time.Duration{"a fresh value": 0, "a backup": time.Hour} {
		everyWay(t, "but MarkStale keeps "+name, func(t *testing.T, w way) {
			db, l := w.aged(t, age)
			db.fail(errDown)
			require.NoError(t, l.MarkStale(t.Context(), 0))
			l.want(0, 1)
			db.fail(nil)
			pass(time.Second)
			l.want(0, 2)
		})
	}
}

func TestDegradedAnswerDoesNotBecomeFreshInAnotherLoader(t *testing.T) {
	for name, inner := range map[string]config{
		"backup":   {Backup: time.Hour},
		"fallback": {Fallback: func(context.Context, int, error) (int, error) { return 1, nil }},
	} {
		everyWay(t, name, func(t *testing.T, w way) {
			db := newSource(1)
			inner.Load = db.load
			l := w.open(t, inner)
			outer := w.open(t, config{Load: l.read})
			l.want(0, 1)
			db.put(0, 2)
			db.fail(errDown)
			pass(time.Minute)
			outer.want(0, 1)
			r, err := outer.Lookup(t.Context(), 0)
			require.NoError(t, err)
			assert.Contains(t, []guard.Origin{guard.FromBackup, guard.FromFallback}, r.Origin)
			db.fail(nil)
			pass(2 * time.Second)
			outer.want(0, 2)
		})
	}
}

func TestOneBadKeyLeavesTheBreakerClosed(t *testing.T) {
	everyWay(t, "", func(t *testing.T, w way) {
		const bad = -1
		db, c := newSource(10), openCache(t, seawall.Options{})
		backend, err := guard.NewBackend(c, guard.BackendConfig{})
		require.NoError(t, err)
		l := w.openIn(t, c, config{Backend: backend, Load: func(ctx context.Context, key int) (int, error) {
			if key == bad {
				return 0, errDown
			}
			return db.load(ctx, key)
		}})
		for key := range 10 {
			for range 100 {
				l.wantError(bad, errDown)
				pass(100 * time.Millisecond)
			}
			l.want(key, 1)
		}
		assert.Zero(t, backend.Stats().Trips)
	})
}
