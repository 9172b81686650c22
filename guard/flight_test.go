package guard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/racetest"
)

func TestTimeout(t *testing.T) {
	bubble(t, "releases callers, drops the late result and keeps the place taken", func(t *testing.T) {
		db := newSource(100)
		db.slowTo(time.Minute)
		c := openCache(t, seawall.Options{})
		unbroken, err := guard.NewBackend(c, guard.BackendConfig{Breaker: guard.Breaker{Failures: guard.Off}})
		require.NoError(t, err)
		l := openIn(t, c, config{Load: db.load, Timeout: time.Second, Backend: unbroken})
		together(100, func(key int) {
			time.Sleep(time.Duration(key) * time.Millisecond)
			start := time.Now()
			_, err := l.Get(context.Background(), key)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
		})
		wantStats(t, l, guard.Stats{Misses: 100, Ends: guard.Ends{Error: 100}, Loads: 64, Failures: 100, Running: 64})
		pass(time.Minute)
		wantStats(t, l, guard.Stats{Misses: 100, Ends: guard.Ends{Error: 100}, Loads: 64, Failures: 100})
	})
	bubble(t, "can be off", func(t *testing.T) {
		db := newSource(1)
		db.slowTo(24 * time.Hour)
		wantValue(t, open(t, config{Load: db.load, Timeout: guard.Off}), 0, 1)
	})
	bubble(t, "follows the manual clock and ends the load's context", func(t *testing.T) {
		clock := expire.NewManual(time.Time{})
		var cause error
		l := openIn(t, openCache(t, seawall.Options{Clock: clock}), config{Load: func(ctx context.Context, _ int) (int, error) {
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			cause = child.Err()
			return 0, cause
		}})
		wait := meanwhile(func() { wantError(t, l, 0, context.DeadlineExceeded) })
		clock.Advance(30 * time.Second)
		wait()
		require.NoError(t, l.Close())
		assert.Equal(t, context.DeadlineExceeded, cause)
	})
}

func TestFullQueueRefuses(t *testing.T) {
	if racetest.Thinning > 1 {
		t.Skip("65,000 goroutines take the race detector a quarter of a minute; the plain run has this test")
	}
	synctest.Test(t, func(t *testing.T) {
		const room = 64 + 1<<16
		l := open(t, config{Timeout: guard.Off, Load: func(ctx context.Context, _ int) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}})
		for key := range room {
			go wantError(t, l, key, guard.ErrClosed)
		}
		synctest.Wait()
		wantError(t, l, room, guard.ErrUnavailable)
		assert.EqualValues(t, 1, l.Stats().Refused)
		require.NoError(t, l.Close())
		synctest.Wait()
	})
}
