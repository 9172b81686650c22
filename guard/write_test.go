package guard_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// overrulers are the ways to tell a loader that key 0 is now 2.
var overrulers = map[string]func(context.Context, *loader) error{
	"Invalidate": func(ctx context.Context, l *loader) error { return l.Invalidate(ctx, 7, 0) },
	"Set":        func(ctx context.Context, l *loader) error { return l.Set(ctx, 0, 2) },
	"Clear":      func(ctx context.Context, l *loader) error { return l.Clear(ctx) },
	"Write": func(ctx context.Context, l *loader) error {
		return l.Write(ctx, 0, func(context.Context) error { return nil })
	},
}

func TestEndedContextStopsOnlyWrite(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, overrule := range overrulers {
		db := newSource(1)
		l := open(t, config{Load: db.load})
		wantValue(t, l, 0, 1)
		db.put(0, 2)
		if err := overrule(ctx, l); name == "Write" {
			require.ErrorIs(t, err, context.Canceled)
		} else {
			require.NoError(t, err)
			wantValue(t, l, 0, 2)
		}
	}
}

// Each key has one writer, who counts its versions up; version 0 is a missing row.
func TestNoReadIsOlderThanTheLastWrite(t *testing.T) {
	const keys, readers, steps = 4, 8, 1500
	run := func(t *testing.T, seed uint64, slowest int, pause func(*rand.Rand)) {
		db := newSource(0)
		var completed [keys]atomic.Int64
		l := openIn(t, openCache(t, seawall.Options{MaxKeys: keys}), config{
			Load: func(ctx context.Context, key int) (int, error) {
				defer runtime.Gosched()
				return db.load(ctx, key)
			},
			TTL: 5 * time.Millisecond, Backup: 20 * time.Millisecond, BackupAfter: time.Millisecond,
			Timeout: 3 * time.Millisecond, Bloom: guard.Bloom[int]{Keys: db.keys, Rebuild: 20 * time.Millisecond},
		})
		write := func(r *rand.Rand, key, version int) error {
			if r.IntN(2) == 0 {
				return l.Write(t.Context(), key, func(context.Context) error {
					pause(r)
					db.put(key, version)
					pause(r)
					return nil
				})
			}
			db.put(key, version)
			switch r.IntN(5) {
			case 0:
				return l.Clear(t.Context())
			case 1, 2:
				return l.Set(t.Context(), key, version)
			}
			return l.Invalidate(t.Context(), key)
		}
		together(keys+readers, func(i int) {
			r := rand.New(rand.NewPCG(seed, uint64(i)))
			// On a busy machine the readers could be done before any value is there.
			for step := 1; step <= steps || step <= 1000*steps && l.Stats().Hits == 0; step++ {
				pause(r)
				if i < keys {
					if r.IntN(4) == 0 && assert.NoError(t, write(r, i, step)) {
						completed[i].Store(int64(step))
					}
					db.fail([]error{errDown, nil, nil, nil}[r.IntN(4)])
					db.slowTo(time.Duration(r.IntN(slowest+1)) * time.Millisecond)
					continue
				}
				key := r.IntN(keys)
				floor := completed[key].Load()
				got, err := l.Get(t.Context(), key)
				if (err == nil || errors.Is(err, guard.ErrNotFound)) && int64(got) < floor {
					assert.Failf(t, "stale read", "seed %d, key %d: got %d, %v after write %d", seed, key, got, err, floor)
					return
				}
			}
		})
		assert.Positive(t, l.Stats().Hits)
	}
	for seed := range uint64(3) {
		t.Run("in parallel", func(t *testing.T) { run(t, seed, 0, func(*rand.Rand) { runtime.Gosched() }) })
		bubble(t, "over time", func(t *testing.T) {
			run(t, seed, 4, func(r *rand.Rand) { time.Sleep(time.Duration(r.IntN(3)) * time.Millisecond) })
		})
	}
}
