package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// aged returns a loader with a TTL of 1 h and a backup of 1 h, whose key 0 was loaded so long ago.
func aged(t *testing.T, age time.Duration) (*source, *loader) {
	t.Helper()
	db := newSource(1)
	l := open(t, config{Load: db.load, TTL: time.Hour, Backup: time.Hour})
	wantValue(t, l, 0, 1)
	db.put(0, 2)
	pass(age)
	return db, l
}

func TestFailingSourceIsRetriedWithBackOff(t *testing.T) {
	for name, age := range map[string]time.Duration{"due for refresh": 50 * time.Minute, "backup": 70 * time.Minute} {
		bubble(t, name, func(t *testing.T) {
			db, l := aged(t, age)
			db.fail(errDown)
			for range 1000 {
				wantValue(t, l, 0, 1)
				pass(20 * time.Millisecond)
			}
			assert.EqualValues(t, 5, l.Stats().Failures, "at about 0, 1, 3, 7 and 15 s")

			db.fail(nil)
			pass(32 * time.Second)
			_, _ = l.Get(t.Context(), 0)
			pass(0)
			wantValue(t, l, 0, 2)
		})
	}
}

func TestBackup(t *testing.T) {
	bubble(t, "is not used while the source answers", func(t *testing.T) {
		_, l := aged(t, time.Hour)
		wantValue(t, l, 0, 2)
	})
	bubble(t, "answers for a slow load, which still lands", func(t *testing.T) {
		db, l := aged(t, time.Hour)
		db.slowTo(5 * time.Second)
		start := time.Now()
		for range 10 {
			wantValue(t, l, 0, 1)
		}
		assert.Equal(t, time.Second, time.Since(start), "only the first read waits")
		pass(4 * time.Second)
		wantValue(t, l, 0, 2)
		assert.EqualValues(t, 10, l.Stats().Backups)
	})
	bubble(t, "ends at its deadline, even during a wait", func(t *testing.T) {
		db, l := aged(t, 2*time.Hour-time.Millisecond)
		db.fail(errDown)
		db.slowTo(2 * time.Second)
		wantError(t, l, 0, errDown)
	})
	bubble(t, "is erased by a not-found", func(t *testing.T) {
		db, l := aged(t, time.Hour)
		db.remove(0)
		wantError(t, l, 0, guard.ErrNotFound)
		db.fail(errDown)
		pass(time.Minute)
		wantError(t, l, 0, errDown)
	})
	for _, name := range []string{"Invalidate", "Clear", "Write"} {
		bubble(t, "is erased by "+name, func(t *testing.T) {
			db, l := aged(t, time.Hour)
			db.fail(errDown)
			db.slowTo(2 * time.Second)
			defer meanwhile(func() { wantError(t, l, 0, errDown) })()
			require.NoError(t, overrulers[name](t.Context(), l))
			wantError(t, l, 0, errDown)
		})
	}
	bubble(t, "does not become fresh by passing through a load", func(t *testing.T) {
		db, inner := aged(t, time.Hour)
		outer := openIn(t, openCache(t, seawall.Options{}), config{Load: inner.Get})
		db.fail(errDown)
		r, err := outer.Lookup(t.Context(), 0)
		require.NoError(t, err)
		assert.Equal(t, guard.FromBackup, r.Origin)
		db.fail(nil)
		pass(time.Second)
		wantValue(t, outer, 0, 2)
	})
}
