package types_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func lockError(l types.Locker, name string) error {
	_, err := l.TryLock(context.Background(), name, time.Hour)
	return err
}

func TestFencesOnlyRiseAndLeaveOneEntryBehind(t *testing.T) {
	clock, ctx := cachetest.Clock(), t.Context()
	c := cachetest.Open(t, seawall.Options{Clock: clock})
	var last int64
	for i := range 3000 {
		lease := cachetest.Must(c.TryLock(ctx, strconv.Itoa(i%1000), time.Hour))
		require.Greater(t, lease.Fence(), last)
		last = lease.Fence()
		require.NoError(t, errors.Join(lease.Unlock(ctx), c.FlushAll()))
	}
	assert.EqualValues(t, 1, cachetest.Must(c.Stats()).Entries)
	clock.Advance(time.Second)
	restarted := cachetest.Open(t, seawall.Options{Clock: clock})
	assert.Greater(t, cachetest.Must(restarted.TryLock(ctx, "0", time.Hour)).Fence(), last)
}

func TestLocksAreNotKeysAndOutlastEveryPolicy(t *testing.T) {
	for policy := evict.Policy(0); policy.Valid(); policy++ {
		c := cachetest.Open(t, seawall.Options{MaxKeys: 10, Evict: policy})
		lease := cachetest.Must(c.TryLock(t.Context(), "job", time.Minute))
		assert.Empty(t, cachetest.Must(c.Keys("*")))
		require.NoError(t, c.FlushAll())
		for i := range 200 {
			if err := c.Set(strconv.Itoa(i), "", time.Hour); policy != evict.NoEviction {
				require.NoError(t, err)
			}
		}
		assert.EqualValues(t, 8, cachetest.Must(c.DBSize()), policy)
		assert.NoError(t, lease.Unlock(t.Context()), policy)
	}
}

func TestAFullCacheRefusesALockButRenewsAndReleasesOne(t *testing.T) {
	c, ctx := cachetest.Open(t, seawall.Options{MaxKeys: 3}), t.Context()
	require.NoError(t, errors.Join(c.Set("a", "", 0), c.Set("b", "", 0)))
	assert.ErrorIs(t, lockError(c, "job"), seawall.ErrOutOfMemory)
	require.NoError(t, c.Set("c", "", 0), "no lock was ever taken")
	cachetest.Must(c.Del("b", "c"))
	lease := cachetest.Must(c.TryLock(ctx, "job", time.Minute))
	assert.ErrorIs(t, lockError(c, "other"), seawall.ErrOutOfMemory)
	assert.ErrorIs(t, lockError(c, "job"), seawall.ErrLocked)
	assert.NoError(t, errors.Join(lease.Renew(ctx, time.Hour), lease.Unlock(ctx), lockError(c, "other")))
}

func TestWaitersGetALockInOrderByReleaseOrExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, ctx := cachetest.Clock(), t.Context()
		c := cachetest.Open(t, seawall.Options{Clock: clock})
		first := cachetest.Must(c.Lock(ctx, "job", time.Hour))
		impatient, cancel := context.WithCancel(ctx)
		leases, failures := make([]types.Lease, 5), make([]error, 5)
		for i, ctx := range []context.Context{impatient, ctx, ctx, ctx, context.Background()} {
			go func() { leases[i], failures[i] = c.Lock(ctx, "job", time.Second) }()
			synctest.Wait()
		}
		served := func(i int) {
			synctest.Wait()
			require.NotNil(t, leases[i])
			require.Nil(t, leases[i+1])
		}
		cancel()
		require.NoError(t, first.Unlock(ctx))
		assert.ErrorIs(t, lockError(c, "job"), seawall.ErrLocked, "nobody jumps the line")
		served(1)
		require.NoError(t, leases[1].Renew(ctx, time.Minute))
		clock.Advance(time.Minute - time.Millisecond)
		served(1)
		clock.Advance(time.Millisecond)
		served(2)
		require.NoError(t, leases[2].Renew(ctx, time.Millisecond))
		clock.Advance(time.Millisecond)
		served(3)
		require.NoError(t, c.Close())
		synctest.Wait()
		assert.Equal(t, []error{context.Canceled, nil, nil, nil, seawall.ErrClosed}, failures)
		assert.ErrorIs(t, leases[3].Unlock(ctx), seawall.ErrClosed)
		assert.ErrorIs(t, lockError(c, "other"), seawall.ErrClosed)
	})
}

func TestALockHasOneOwnerAndACancelledWaiterLeavesItFree(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	var (
		wg   sync.WaitGroup
		last int64 // the race detector sees it if two owners meet
	)
	for g := range 8 {
		wg.Go(func() {
			for range 300 {
				ctx, cancel := context.WithCancel(t.Context())
				if g%2 == 0 {
					go cancel()
				}
				if lease, err := c.Lock(ctx, "job", time.Hour); err == nil {
					assert.Greater(t, lease.Fence(), last)
					last = lease.Fence()
					assert.NoError(t, lease.Unlock(ctx))
				}
				cancel()
			}
		})
	}
	wg.Wait()
	assert.NoError(t, lockError(c, "job"))
}

func TestATransactionMayTakeALockButNotWaitForOne(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	require.NoError(t, c.UpdateAll(func(*seawall.Tx) error {
		lease := cachetest.Must(c.Lock(t.Context(), "job", time.Hour))
		_, err := c.Lock(t.Context(), "job", time.Hour)
		assert.ErrorIs(t, err, seawall.ErrReentrant)
		return lease.Unlock(t.Context())
	}))
}
