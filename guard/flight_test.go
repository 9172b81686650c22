package guard_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
)

func TestStampedeIsOneLoad(t *testing.T) {
	db := newSource(201)
	l := open(t, config{Load: db.load, TTL: time.Hour})
	together(100_000, func(int) { wantValue(t, l, 200, 1) })
	assert.EqualValues(t, 1, db.loads.Load())

	// A caller that missed just before a load landed must not start another.
	together(8, func(int) {
		for key := range 200 {
			wantValue(t, l, key, 1)
		}
	})
	assert.EqualValues(t, 201, db.loads.Load())
}

func TestLoadOutlivesItsCallerAndKnowsNothingOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type tenant struct{}
		db := newSource(1)
		db.slowTo(5 * time.Second)
		start := time.Now()
		l := open(t, config{Load: func(ctx context.Context, key int) (int, error) {
			defer func() { assert.NoError(t, ctx.Err()) }()
			deadline, _ := ctx.Deadline()
			assert.Equal(t, 30*time.Second, deadline.Sub(start))
			assert.Nil(t, ctx.Value(tenant{}))
			return db.load(ctx, key)
		}})
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), tenant{}, "a"), time.Second)
		defer cancel()
		defer meanwhile(func() {
			_, err := l.Get(ctx, 0)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
		})()
		wantValue(t, l, 0, 1)
		assert.EqualValues(t, 1, db.loads.Load())
		assert.EqualValues(t, 1, l.Stats().Shared)
	})
}

func TestCrashedLoadIsAnError(t *testing.T) {
	for name, crash := range map[string]func(){"panicked": func() { panic(guard.ErrNotFound) }, "Goexit": runtime.Goexit} {
		bubble(t, name, func(t *testing.T) {
			var healthy atomic.Bool
			l := open(t, config{Load: func(context.Context, int) (int, error) {
				if time.Sleep(time.Second); !healthy.Load() {
					crash()
				}
				return 1, nil
			}})
			together(200, func(i int) {
				_, err := l.Get(context.Background(), i/2)
				assert.ErrorContains(t, err, name)
				assert.ErrorContains(t, err, "flight_test.go")
				assert.NotErrorIs(t, err, guard.ErrNotFound)
			})
			healthy.Store(true)
			wantValue(t, l, 0, 1)

			healthy.Store(false)
			pass(50 * time.Second)
			wantValue(t, l, 0, 1)
			pass(2 * time.Second)
			assert.EqualValues(t, 101, l.Stats().Failures, "the refresh crashed too")
			assert.Zero(t, l.Stats().Running)
		})
	}
}

func TestTimeout(t *testing.T) {
	bubble(t, "releases callers, drops the late result and keeps the place taken", func(t *testing.T) {
		db := newSource(100)
		db.slowTo(time.Minute)
		l := open(t, config{Load: db.load, Timeout: time.Second})
		together(100, func(key int) {
			time.Sleep(time.Duration(key) * time.Millisecond)
			start := time.Now()
			_, err := l.Get(context.Background(), key)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
		})
		assert.Equal(t, guard.Stats{Misses: 100, Loads: 64, Failures: 100, Running: 64}, l.Stats())
		pass(time.Minute)
		assert.Equal(t, guard.Stats{Misses: 100, Loads: 64, Failures: 100}, l.Stats())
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

func TestMassExpiryIsLimitedTo64Loads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys = 10_000
		db := newSource(keys)
		db.slowTo(50 * time.Millisecond)
		l := open(t, config{Load: db.load})
		for key := range keys {
			require.NoError(t, l.Set(t.Context(), key, 0))
		}
		pass(time.Minute)
		require.NoError(t, l.Set(t.Context(), -1, 1))

		start := time.Now()
		wait := meanwhile(func() { together(keys, func(key int) { wantValue(t, l, key, 1) }) })
		assert.Equal(t, keys-64, l.Stats().Queued)
		wantValue(t, l, -1, 1)
		assert.Zero(t, time.Since(start))
		wait()
		assert.Equal(t, 64, db.peak)
	})
}

func TestFullQueueRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 64 + 1<<16
		l := open(t, config{Timeout: guard.Off, Load: func(ctx context.Context, _ int) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}})
		for key := range room {
			ctx, cancel := context.WithTimeout(t.Context(), time.Nanosecond)
			_, _ = l.Get(ctx, key)
			cancel()
		}
		wantError(t, l, room, guard.ErrUnavailable)
		assert.EqualValues(t, 1, l.Stats().Refused)
	})
}

func TestNestedLoads(t *testing.T) {
	bubble(t, "do not deadlock on the limit, within a loader or between two", func(t *testing.T) {
		const width, depth = 200, 4
		c, db := openCache(t, seawall.Options{}), newSource(width)
		db.slowTo(time.Millisecond)
		var loaders [2]*loader
		for i, name := range []string{"a", "b"} {
			loaders[i] = openIn(t, c, config{Name: name, Load: func(ctx context.Context, key int) (int, error) {
				if time.Sleep(time.Millisecond); key < width {
					return db.load(ctx, key)
				}
				return loaders[key%3%2].Get(ctx, key-width)
			}})
		}
		together(2*width*depth, func(i int) { wantValue(t, loaders[i%2], width*depth-1-i/2, 1) })
	})
	for name, length := range map[string]int{"itself": 1, "another that needs it": 2, "a long ring": 200} {
		bubble(t, "get a cycle error from "+name, func(t *testing.T) {
			var l *loader
			l = open(t, config{Load: func(ctx context.Context, key int) (int, error) { return l.Get(ctx, (key+1)%length) }})
			start := time.Now()
			together(min(length, 2), func(key int) { wantError(t, l, key, guard.ErrCycle) })
			assert.Zero(t, time.Since(start))
		})
	}
}
