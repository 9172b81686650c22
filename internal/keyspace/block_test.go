package keyspace

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/store"
)

func TestWaitersAreTriedOnceEachAndLeaveNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiters = 10_000
		h, err := New(store.New(store.Config{Clock: expire.System{}}), Config{})
		require.NoError(t, err)
		defer h.Store().Close()
		tries := 0 // guarded by the shard of "key"
		take := func(h Handle) (done bool, err error) {
			var k Key
			if err := k.Open(h, "key", Write); err != nil {
				return false, err
			}
			defer k.Close(&err)
			tries++
			return k.Delete(), nil
		}
		ctx, cancel := context.WithCancel(t.Context())
		for i := range waiters + 100 {
			go func() { _ = h.Block(ctx, Wait{Kind: cell.String, Keys: []string{"key", strconv.Itoa(i)}, Try: take}) }()
			synctest.Wait()
		}
		tries = 0
		for range waiters {
			require.NoError(t, h.Set("key", "", 0))
		}
		cancel()
		synctest.Wait()
		assert.Equal(t, waiters, tries)
		assert.Equal(t, make([]lines, len(h.ks.lines)), h.ks.lines)
	})
}

func TestAWatchCostsOnlyTheFirstWrite(t *testing.T) {
	h, err := New(store.New(store.Config{Clock: expire.System{}}), Config{})
	require.NoError(t, err)
	defer h.Store().Close()
	watch := func() *Watch {
		w, err := h.Watch([]string{"key"})
		require.NoError(t, err)
		return w
	}
	first, second := watch(), watch()
	require.NoError(t, h.Set("key", "1", 0))
	assert.Empty(t, h.ks.join("key").watches)

	first.Close()
	later := watch()
	second.Close()
	assert.False(t, later.changed.Load())
	require.NoError(t, h.Set("key", "2", 0))
	assert.True(t, later.changed.Load())
	later.Close()
	assert.Equal(t, make([]lines, len(h.ks.lines)), h.ks.lines)
}
