package seawalltest_test

import (
	"context"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/seawalltest"
)

func TestSettleWaitsForRefreshesThatRunOrAreQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := seawalltest.New(t)
		c.Settle()
		var version atomic.Int64
		loader := must(guard.New(c.Cache, guard.Config[int, int64]{
			Name: "versions", TTL: time.Hour, Refresh: 0.1,
			Backend: must(guard.NewBackend(c.Cache, guard.BackendConfig{Rate: 2})),
			Load: func(context.Context, int) (int64, error) {
				time.Sleep(100 * time.Millisecond)
				return version.Load(), nil
			},
		}))
		read := func() []int64 { return []int64{must(loader.Get(t.Context(), 1)), must(loader.Get(t.Context(), 2))} }
		read()
		version.Store(1)
		c.Advance(30 * time.Minute)
		assert.Equal(t, []int64{0, 0}, read())
		c.Settle()
		assert.Equal(t, []int64{1, 1}, read())
	})
}

func TestSettleWaitsForFiltersAndPinnedKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := seawalltest.New(t)
		c.Freeze()
		var loads, scans atomic.Int64
		loader := must(guard.New(c.Cache, guard.Config[int, int64]{
			Name: "rows", TTL: time.Hour,
			Load: func(context.Context, int) (int64, error) {
				time.Sleep(time.Second)
				return loads.Add(1), nil
			},
			Bloom: guard.Bloom[int]{Keys: func(context.Context) iter.Seq2[int, error] {
				return func(yield func(int, error) bool) {
					time.Sleep(time.Second)
					yield(1, nil)
					scans.Add(1)
				}
			}},
		}))
		c.Settle()
		assert.EqualValues(t, 1, scans.Load())

		require.NoError(t, loader.Pin(t.Context(), 1))
		c.Settle()
		c.Advance(2 * time.Hour)
		c.Settle()
		assert.EqualValues(t, 2, loads.Load())
	})
}
