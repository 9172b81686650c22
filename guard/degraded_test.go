package guard_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

func minusOne(context.Context, int, error) (int, error) { return -1, nil }

func wantFrom(t *testing.T, l *loader, key, value int, origin guard.Origin) {
	t.Helper()
	r, err := l.Lookup(t.Context(), key)
	assert.NoError(t, err)
	assert.Equal(t, value, r.Value)
	assert.Equal(t, origin, r.Origin)
}

func TestFallback(t *testing.T) {
	bubble(t, "comes after the source and the backup, and is never cached", func(t *testing.T) {
		db := newSource(2)
		l := open(t, config{Load: db.load, Backup: time.Hour, Fallback: minusOne})
		wantValue(t, l, 0, 1)
		wantError(t, l, 2, guard.ErrNotFound)
		pass(time.Minute)
		db.fail(errDown)
		wantFrom(t, l, 0, 1, guard.FromBackup)
		wantFrom(t, l, 1, -1, guard.FromFallback)
		wantRows(t, l, []int{0, 1}, map[int]int{0: 1, 1: -1})
		db.fail(nil)
		wantFrom(t, l, 1, 1, guard.FromSource)
		assert.EqualValues(t, 2, l.Stats().Fallbacks)
	})
	for name, answer := range map[string]error{"value": nil, "not-found": guard.ErrNotFound} {
		bubble(t, "keeps a load that reads its "+name+" out of the cache", func(t *testing.T) {
			c, db := openCache(t, seawall.Options{}), newSource(1)
			l := openIn(t, c, config{Load: db.load, Fallback: func(context.Context, int, error) (int, error) { return -1, answer }})
			for _, name := range []string{"middle", "outer"} {
				l = openIn(t, c, config{Name: name, Load: l.Get})
			}
			db.fail(errDown)
			_, err := l.Get(t.Context(), 0)
			require.ErrorIs(t, err, answer)
			db.fail(nil)
			wantValue(t, l, 0, 1)
		})
	}
	bubble(t, "that panics leaves the cause", func(t *testing.T) {
		db := newSource(1)
		db.fail(errDown)
		wantError(t, open(t, config{Load: db.load, Fallback: func(context.Context, int, error) (int, error) { panic("no") }}), 0, errDown)
	})
}

func TestPermanentErrorHasNoBackupNoFallbackAndNoEffectOnTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, denied := newSource(1), errors.New("denied")
		l := open(t, config{Load: db.load, Backup: time.Hour, Fallback: minusOne})
		wantValue(t, l, 0, 1)
		pass(time.Minute)
		db.fail(guard.Permanent(denied))
		for key := range 100 {
			wantError(t, l, key/2, denied)
		}
		assert.NoError(t, guard.Permanent(nil))
	})
}

func TestMarkStale(t *testing.T) {
	bubble(t, "keeps a backup for its backup time, and beats a running refresh", func(t *testing.T) {
		db := newSource(1)
		l := open(t, config{Load: db.load, Backup: 5 * time.Second})
		wantValue(t, l, 0, 1)
		pass(50 * time.Second)
		db.put(0, 2)
		db.slowTo(time.Millisecond)
		wantValue(t, l, 0, 1)
		synctest.Wait()
		require.NoError(t, l.MarkStale(t.Context(), 0))
		db.fail(errDown)
		pass(time.Second)
		wantFrom(t, l, 0, 1, guard.FromBackup)
		pass(4 * time.Second)
		wantError(t, l, 0, errDown)
	})
	bubble(t, "makes the next read load, also after a not-found or without a backup", func(t *testing.T) {
		for _, backup := range []time.Duration{0, time.Hour} {
			db := newSource(1)
			l := open(t, config{Load: db.load, Backup: backup})
			wantRows(t, l, []int{0, 1}, map[int]int{0: 1})
			db.put(0, 2)
			db.put(1, 2)
			require.NoError(t, l.MarkStale(t.Context(), 0, 1))
			wantRows(t, l, []int{0, 1}, map[int]int{0: 2, 1: 2})
		}
	})
}

func TestOnErrorHearsOfHiddenFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, db, heard := openCache(t, seawall.Options{}), newSource(1), make(chan error, 10)
		backend := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{}))
		l := openIn(t, c, config{Load: db.load, Backup: time.Hour, Backend: backend, OnError: func(_ int, err error) { heard <- err }})
		wantRows(t, l, []int{0, 1}, map[int]int{0: 1})
		pass(50 * time.Second)
		db.fail(errDown)
		wantValue(t, l, 0, 1)
		require.ErrorIs(t, <-heard, errDown)

		pass(time.Minute)
		db.slowTo(time.Minute)
		wantValue(t, l, 0, 1)
		require.ErrorIs(t, <-heard, context.DeadlineExceeded)

		pass(time.Minute)
		backend.Degrade(true)
		wantValue(t, l, 0, 1)
		require.ErrorIs(t, <-heard, guard.ErrUnavailable)
		assert.Empty(t, heard)
	})
}

func TestUsersFunctionsMayCallTheLoaderAndPanic(t *testing.T) {
	for name, install := range map[string]func(*config, func()){
		"Lifetime": func(c *config, f func()) {
			c.Lifetime = func(int, int) (_, _ time.Duration) { f(); return }
		},
		"Tags":    func(c *config, f func()) { c.Tags = func(int, int) []string { f(); return nil } },
		"Size":    func(c *config, f func()) { c.Size = func(int) int64 { f(); return 0 } },
		"OnError": func(c *config, f func()) { c.OnError = func(int, error) { f() } },
		"Context": func(c *config, f func()) {
			c.Context = func(_, load context.Context) context.Context { f(); return load }
		},
		"Fallback": func(c *config, f func()) {
			c.Fallback = func(context.Context, int, error) (int, error) { f(); return 0, nil }
		},
	} {
		bubble(t, name, func(t *testing.T) {
			var l *loader
			db, calls := newSource(1), make(chan error, 10)
			settings := config{Load: db.load}
			install(&settings, func() {
				calls <- l.Clear(t.Context()) // which takes every lock
				panic(name)
			})
			l = open(t, settings)
			wantValue(t, l, 0, 1)
			db.fail(errDown)
			wantError(t, l, 1, errDown)
			require.NoError(t, <-calls)
		})
	}
}
