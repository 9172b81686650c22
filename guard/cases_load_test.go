package guard_test

import (
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/racetest"
)

func TestStampedeIsOneLoad(t *testing.T) {
	everyWay(t, "", func(t *testing.T, w way) {
		db := newSource(201)
		l := w.open(t, config{Load: db.load})
		together(100_000/racetest.Thinning, func(int) { l.want(200, 1) })
		assert.EqualValues(t, 1, db.loads.Load())

		// A caller that missed just before a load landed must not start another.
		together(8, func(int) {
			for key := range 200 {
				l.want(key, 1)
			}
		})
		assert.EqualValues(t, 201, db.loads.Load())
	})
}

func TestLoadOutlivesItsCallerAndKnowsNothingOfIt(t *testing.T) {
	everyWay(t, "", func(t *testing.T, w way) {
		type tenant struct{}
		db := newSource(1)
		db.slowTo(5 * time.Second)
		start := time.Now()
		l := w.open(t, config{Load: func(ctx context.Context, key int) (int, error) {
			defer func() { assert.NoError(t, ctx.Err()) }()
			deadline, _ := ctx.Deadline()
			assert.WithinDuration(t, start.Add(30*time.Second), deadline, w.window)
			assert.Nil(t, ctx.Value(tenant{}))
			return db.load(ctx, key)
		}})
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), tenant{}, "a"), time.Second)
		defer cancel()
		defer l.begin(func() {
			_, err := l.read(ctx, 0)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
		})()
		l.want(0, 1)
		assert.EqualValues(t, 1, db.loads.Load())
	})
}

func TestCrashedLoadIsAnError(t *testing.T) {
	for name, crash := range map[string]func(){"panicked": func() { panic(guard.ErrNotFound) }, "Goexit": runtime.Goexit} {
		everyWay(t, name, func(t *testing.T, w way) {
			var healthy atomic.Bool
			var crashes atomic.Int64
			l := w.open(t, config{Load: func(context.Context, int) (int, error) {
				if time.Sleep(time.Second); !healthy.Load() {
					crashes.Add(1)
					crash()
				}
				return 1, nil
			}})
			together(200, func(i int) {
				_, err := l.read(t.Context(), i%4)
				assert.ErrorContains(t, err, name)
				assert.ErrorContains(t, err, "cases_load_test.go")
				assert.NotErrorIs(t, err, guard.ErrNotFound)
			})
			healthy.Store(true)
			l.want(0, 1)

			healthy.Store(false)
			crashes.Store(0)
			pass(50 * time.Second)
			l.want(0, 1)
			pass(2 * time.Second)
			assert.EqualValues(t, 1, crashes.Load(), "the refresh crashed too")
			assert.Zero(t, l.Stats().Running)
			l.want(0, 1)
		})
	}
}

func TestNestedLoads(t *testing.T) {
	for name, slots := range map[string]int{"one slot": 1, "the default limit": 0} {
		everyWay(t, "do not deadlock on "+name, func(t *testing.T, w way) {
			const width, depth = 200, 4
			c, db := openCache(t, seawall.Options{}), newSource(width)
			db.slowTo(time.Millisecond)
			backend, err := guard.NewBackend(c, guard.BackendConfig{Concurrency: slots})
			require.NoError(t, err)
			var loaders [depth]wayLoader
			for i := range loaders {
				loaders[i] = w.openIn(t, c, config{Name: strconv.Itoa(i), Backend: backend, Load: func(ctx context.Context, key int) (int, error) {
					if time.Sleep(time.Millisecond); i == 0 {
						return db.load(ctx, key)
					}
					return loaders[i-1].read(ctx, key)
				}})
			}
			together(width*depth, func(i int) { loaders[depth-1-i/width].want(i%width, 1) })
		})
	}
	everyWay(t, "get another key of their own loader", func(t *testing.T, w way) {
		c := openCache(t, seawall.Options{})
		backend, err := guard.NewBackend(c, guard.BackendConfig{Concurrency: 1})
		require.NoError(t, err)
		var l wayLoader
		l = w.openIn(t, c, config{Backend: backend, NullTTL: time.Hour, Load: func(ctx context.Context, key int) (int, error) {
			if key == 0 {
				return 1, nil
			}
			return l.read(ctx, key-1)
		}})
		l.want(3, 1)
	})
	for name, length := range map[string]int{"itself": 1, "another that needs it": 2, "a long ring": 200} {
		everyWay(t, "get a cycle error from "+name, func(t *testing.T, w way) {
			var l wayLoader
			l = w.open(t, config{Load: func(ctx context.Context, key int) (int, error) { return l.read(ctx, (key+1)%length) }})
			start := time.Now()
			together(min(length, 2), func(key int) { l.wantError(key, guard.ErrCycle) })
			assert.LessOrEqual(t, time.Since(start), time.Duration(length)*w.window)
		})
	}
}

func TestMassExpiryIsLimitedTo64Loads(t *testing.T) {
	everyWay(t, "", func(t *testing.T, w way) {
		const keys = 10_000
		db := newSource(keys)
		db.slowTo(50 * time.Millisecond)
		l := w.open(t, config{Load: db.load})
		for key := range keys {
			require.NoError(t, l.Set(t.Context(), key, 0))
		}
		pass(time.Minute)
		require.NoError(t, l.Set(t.Context(), -1, 1))

		wait := l.begin(func() { assert.Equal(t, keys, l.readAll(0, keys, keys)) })
		assert.Positive(t, l.Stats().Queued)
		start := time.Now()
		assert.Equal(t, 1, l.readAll(-1, 0, 1))
		assert.Zero(t, time.Since(start), "a hit waited")
		wait()
		assert.Equal(t, 64, db.peak)
		assert.EqualValues(t, keys, db.loads.Load())
	})
}
