package guard_test

import (
	"context"
	"iter"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// countTo yields the keys 0 to n-1, and then err if there is one.
func countTo(n int, err error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for key := range n {
			if !yield(key, nil) {
				return
			}
		}
		if err != nil {
			yield(0, err)
		}
	}
}

// inOneQuery is a LoadMany that costs db one load, and finds every key.
func inOneQuery(db *source) func(context.Context, []int) (map[int]int, error) {
	return func(ctx context.Context, keys []int) (map[int]int, error) {
		value, err := db.load(ctx, 0)
		rows := map[int]int{}
		for _, key := range keys {
			rows[key] = value
		}
		return rows, err
	}
}

func TestWarm(t *testing.T) {
	bubble(t, "loads in batches, reports progress and spreads the lifetimes", func(t *testing.T) {
		db := newSource(1)
		l := open(t, config{LoadMany: inOneQuery(db), MaxBatch: 100})
		var seen []guard.WarmProgress
		options := guard.WarmOptions{Progress: func(p guard.WarmProgress) { seen = append(seen, p) }}
		require.NoError(t, l.Warm(t.Context(), countTo(2050, nil), options))
		require.Len(t, seen, 21)
		assert.Equal(t, guard.WarmProgress{Done: 2050}, seen[20])
		assert.Zero(t, l.Stats().Misses)

		require.NoError(t, l.Warm(t.Context(), countTo(2050, nil), guard.WarmOptions{}))
		assert.EqualValues(t, 21, db.loads.Load(), "fresh values are left alone")
		pass(45 * time.Second)
		assert.InDelta(t, 1025, l.Stats().Entries, 200)
	})
	bubble(t, "leaves places for callers, and reads no further ahead than it loads", func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Concurrency: 8}), newTurnstile()
		l := b.open(t, config{Load: db.load})
		var listed atomic.Int64
		ctx, cancel := context.WithCancel(t.Context())
		wait := meanwhile(func() {
			assert.Equal(t, context.Canceled, l.Warm(ctx, func(yield func(int, error) bool) {
				for yield(int(listed.Add(1)), nil) {
				}
			}, guard.WarmOptions{}))
		})
		meanwhile(func() { wantValue(t, l, -1, 1) })
		assert.Equal(t, guard.BackendStats{Running: 5}, b.Stats())
		assert.EqualValues(t, 5, listed.Load())
		cancel()
		wait()
		assert.Len(t, db.drain(), 5)
	})
	for name, queue := range map[string]int{"in a full queue": guard.Off, "for longer than Timeout": 0} {
		bubble(t, "waits for room "+name, func(t *testing.T) {
			b, busy := newBulkhead(t, guard.BackendConfig{Concurrency: 1, Queue: queue}), newTurnstile()
			other := b.open(t, config{Name: "other", Load: busy.load, Timeout: guard.Off})
			l := b.open(t, config{Load: newSource(50).load})
			meanwhile(func() { wantValue(t, other, 0, 1) })
			wait := meanwhile(func() { assert.NoError(t, l.Warm(t.Context(), countTo(50, nil), guard.WarmOptions{})) })
			for range 10 {
				b.advance(time.Minute)
			}
			busy.drain()
			b.advance(time.Second)
			wait()
			assert.Equal(t, 50, l.Stats().Entries)
		})
	}
	bubble(t, "goes on after failures, and names the first hundred", func(t *testing.T) {
		l := open(t, config{Load: func(_ context.Context, key int) (int, error) {
			return 1, []error{nil, guard.ErrNotFound, guard.Permanent(errDown)}[key%3]
		}})
		var last guard.WarmProgress
		err := l.Warm(t.Context(), countTo(900, nil), guard.WarmOptions{Progress: func(p guard.WarmProgress) { last = p }})
		var batch *guard.BatchError[int]
		require.ErrorAs(t, err, &batch)
		assert.Len(t, batch.Failed, 100)
		assert.ErrorIs(t, err, errDown)
		assert.ErrorContains(t, err, "300 keys")
		assert.Equal(t, guard.WarmProgress{Done: 600, Failed: 300}, last)
	})
	bubble(t, "stops in an outage", func(t *testing.T) {
		db := newSource(0)
		db.fail(errDown)
		assert.ErrorIs(t, open(t, config{Load: db.load}).Warm(t.Context(), countTo(1e9, nil), guard.WarmOptions{}), guard.ErrUnavailable)
		assert.Less(t, db.loads.Load(), int64(100))
	})
	bubble(t, "loads what was listed before the iterator failed", func(t *testing.T) {
		l := open(t, config{LoadMany: inOneQuery(newSource(1))})
		assert.ErrorIs(t, l.Warm(t.Context(), countTo(7, errDown), guard.WarmOptions{}), errDown)
		assert.Equal(t, 7, l.Stats().Entries)
	})
	bubble(t, "ends with its loader, and rejects bad input", func(t *testing.T) {
		l := open(t, config{Load: newTurnstile().load})
		assert.ErrorIs(t, l.Warm(t.Context(), nil, guard.WarmOptions{}), seawall.ErrInvalid)
		assert.ErrorIs(t, l.Warm(t.Context(), countTo(1, nil), guard.WarmOptions{Concurrency: -1}), seawall.ErrInvalid)
		defer meanwhile(func() {
			assert.ErrorIs(t, l.Warm(t.Context(), countTo(1e9, nil), guard.WarmOptions{}), guard.ErrClosed)
		})()
		require.NoError(t, l.Close())
	})
}
