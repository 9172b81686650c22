package feed_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/feed"
	"github.com/seawall/seawall/internal/store"
)

func open(t *testing.T, limit feed.Backlog) *feed.Queue[int] {
	s := store.New(store.Config{Clock: expire.System{}})
	t.Cleanup(func() { s.Close() })
	q, err := feed.New[int](s, limit)
	require.NoError(t, err)
	return q
}

func TestOrderAndAccountsHoldAsTheQueueGrowsAndShrinks(t *testing.T) {
	const most = 200
	q, random := open(t, feed.Backlog{Count: most, Bytes: most}), rand.New(rand.NewPCG(1, 2))
	var pushed, received int
	for range 2000 {
		for range random.IntN(most - q.Len() + 1) {
			require.True(t, q.Push(pushed, 1))
			pushed++
		}
		for range random.IntN(q.Len() + 1) {
			if item, err := q.Receive(t.Context()); err != nil || item != received {
				t.Fatalf("got %d and %v, want %d", item, err, received)
			}
			received++
		}
		require.Equal(t, pushed-received, q.Len())
	}
}

func TestAnEmptyQueueTakesAnySizeAndAnEndedOneNothing(t *testing.T) {
	q := open(t, feed.Backlog{Bytes: 10})
	assert.True(t, q.Push(1, 100))
	assert.False(t, q.Push(2, 1))
	item, err := q.Receive(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, item)
	assert.False(t, q.Push(3, 1), "the receiver must not get what follows a gap")
	assert.ErrorIs(t, q.Err(), errs.ErrBacklog)
}

func TestEveryWaitingReceiverIsWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := open(t, feed.Backlog{})
		var sum atomic.Int64
		for range 10 {
			go func() {
				item, err := q.Receive(t.Context())
				assert.NoError(t, err)
				sum.Add(int64(item))
			}()
		}
		synctest.Wait()
		for i := range 10 {
			q.Push(i+1, 0)
		}
		synctest.Wait()
		assert.EqualValues(t, 55, sum.Load())
	})
}
