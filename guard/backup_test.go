package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/guard"
)

// aged returns a loader with a TTL of 1 h and a backup of 1 h, whose key 0 was loaded so long ago.
func aged(t *testing.T, age time.Duration) (*source, *loader) {
	t.Helper()
	db, l := ways[0].aged(t, age)
	return db, l.loader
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
		db := newSource(1)
		l := ways[0].open(t, config{Load: db.load, TTL: time.Hour, Backup: time.Hour}).loader
		wantValue(t, l, 0, 1)
		pass(time.Hour)
		db.remove(0)
		wantError(t, l, 0, guard.ErrNotFound)
		db.fail(errDown)
		pass(time.Minute)
		wantError(t, l, 0, errDown)
	})
}
