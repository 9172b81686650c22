package guard_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
)

// A hastyClock gains a millisecond at each reading, as if a sweep took long.
type hastyClock struct {
	expire.System
	gained atomic.Int64
}

func (c *hastyClock) Now() time.Time {
	return time.Now().Add(time.Duration(c.gained.Add(1)) * time.Millisecond)
}

func TestATagsLagEndsAtOneTimeInNestedLoaders(t *testing.T) {
	bubble(t, "whichever is swept first", func(t *testing.T) {
		c, db := openCache(t, seawall.Options{Clock: new(hastyClock)}), newSource(1)
		var inner *loader
		settings := config{Name: "outer", Lag: time.Second, Tags: tagByKey, Refresh: guard.Off}
		settings.Load = func(ctx context.Context, key int) (int, error) { return inner.Get(ctx, key) }
		outer := openIn(t, c, settings)
		settings.Name, settings.Load = "inner", db.load
		inner = openIn(t, c, settings)
		for version := 1; version < 10; version++ {
			require.NoError(t, guard.InvalidateTags(t.Context(), c, "0"))
			wantValue(t, outer, 0, version)
			db.put(0, version+1) // the replica catches up
			for range 1100 {
				_, err := outer.Get(t.Context(), 0)
				require.NoError(t, err)
			}
			wantValue(t, outer, 0, version+1)
		}
	})
}

func TestNestingInASmallBackend(t *testing.T) {
	bubble(t, "needs one place and no queue, and a cycle fails at once", func(t *testing.T) {
		b := newBulkhead(t, guard.BackendConfig{Concurrency: 1, Queue: guard.Off})
		var l *loader
		l = b.open(t, config{Load: func(ctx context.Context, key int) (int, error) {
			if key == 0 {
				return 1, nil
			}
			return l.Get(ctx, map[int]int{1: 0, 2: 1, 3: 3, 4: 5, 5: 4}[key])
		}})
		start := time.Now()
		wantValue(t, l, 2, 1)
		wantError(t, l, 3, guard.ErrCycle)
		wantError(t, l, 4, guard.ErrCycle)
		assert.Zero(t, time.Since(start))
	})
	for _, limit := range []int{1, 4} {
		bubble(t, "holds the limit when many parents resume together", func(t *testing.T) {
			b, db := newBulkhead(t, guard.BackendConfig{Concurrency: limit}), newSource(400)
			db.slowTo(time.Millisecond)
			var l *loader
			l = b.open(t, config{Load: func(ctx context.Context, key int) (int, error) {
				if key >= 4 {
					together(2, func(i int) {
						_, err := l.Get(ctx, key/4-i)
						assert.NoError(t, err)
					})
				}
				return db.load(ctx, key)
			}})
			together(400, func(i int) { wantValue(t, l, 399-i, 1) })
			pass(0)
			assert.Equal(t, limit, db.peak)
			assert.Zero(t, b.Stats())
		})
	}
	bubble(t, "does not make a Close wait for the load that borrowed its place", func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Concurrency: 1}), newTurnstile()
		inner := b.open(t, config{Name: "inner", Load: db.load})
		outer := b.open(t, config{Name: "outer", Load: inner.Get})
		meanwhile(func() { wantError(t, outer, 0, guard.ErrClosed) })
		assert.Equal(t, guard.BackendStats{Running: 1, Nested: 1}, b.Stats())
		require.NoError(t, outer.Close())
		assert.Equal(t, guard.BackendStats{Running: 1}, b.Stats())
		assert.Equal(t, []int{0}, db.drain())
	})
}
