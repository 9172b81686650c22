package bloom_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/bloom"
)

func TestRebuildForgetsDeletedKeys(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	require.NoError(t, f.Rebuild(t.Context(), keysBelow(20_000)))
	require.NoError(t, f.Rebuild(t.Context(), keysBelow(10_000)))
	requireHolds(t, f, 0, 10_000)
	assert.Less(t, passing(f, 10_000, 20_000), 0.01)
}

func TestAddedKeysOutliveTheNextRebuildToBegin(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	addAll(f, 0, 1000)
	require.NoError(t, f.Rebuild(t.Context(), func(func(int, error) bool) {
		addAll(f, 1000, 2000)
		requireHolds(t, f, 0, 2000)
	}))
	requireHolds(t, f, 0, 2000)

	addAll(f, 2000, 3000)
	require.NoError(t, f.Rebuild(t.Context(), keysBelow(0)))
	requireHolds(t, f, 1000, 3000)
	assert.Less(t, passing(f, 0, 1000), 0.01)

	require.NoError(t, f.Rebuild(t.Context(), keysBelow(0)))
	assert.Zero(t, f.Bytes())
}

func TestUnfinishedRebuildChangesNothing(t *testing.T) {
	errScan := errors.New("connection lost")
	f := newFilter(t, bloom.Options{})
	require.NoError(t, f.Rebuild(t.Context(), keysBelow(1000)))
	addAll(f, 1000, 2000)

	require.ErrorIs(t, f.Rebuild(t.Context(), nil), bloom.ErrInvalid)
	require.ErrorIs(t, f.Rebuild(t.Context(), func(yield func(int, error) bool) {
		keysBelow(500)(yield)
		addAll(f, 2000, 3000)
		yield(0, errScan)
	}), errScan)
	require.PanicsWithValue(t, "driver bug", func() {
		_ = f.Rebuild(t.Context(), func(func(int, error) bool) { panic("driver bug") })
	})
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, f.Rebuild(ctx, func(func(int, error) bool) { cancel() }), context.Canceled)
	requireHolds(t, f, 0, 3000)

	require.NoError(t, f.Rebuild(t.Context(), keysBelow(1000)))
	requireHolds(t, f, 0, 3000)
}

func TestCancellingStopsAnEndlessScan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := newFilter(t, bloom.Options{}).Rebuild(ctx, func(yield func(int, error) bool) {
		for yield(1, nil) {
			cancel()
		}
	})
	require.ErrorIs(t, err, context.Canceled)
}

func TestWaitForAnotherRebuildCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFilter(t, bloom.Options{})
		release, done := make(chan struct{}), make(chan error)
		go func() { done <- f.Rebuild(t.Context(), func(func(int, error) bool) { <-release }) }()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, f.Rebuild(ctx, keysBelow(1)), context.DeadlineExceeded)
		close(release)
		require.NoError(t, <-done)
	})
}

func TestNoRowIsRejectedDuringConcurrentRebuilds(t *testing.T) {
	f := newFilter(t, bloom.Options{})
	var rows atomic.Int64 // the table holds the keys below this
	scan := func(yield func(int, error) bool) { keysBelow(int(rows.Load()))(yield) }

	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			for ctx.Err() == nil {
				assert.NoError(t, f.Rebuild(t.Context(), scan))
			}
		})
	}
	rejected := 0
	for key := range 30_000 {
		rows.Add(1)
		f.Add(key)
		if !f.MayContain(key) || !f.MayContain(key/2) {
			rejected++
		}
	}
	stop()
	wg.Wait()
	assert.Zero(t, rejected)
	requireHolds(t, f, 0, 30_000)
}
