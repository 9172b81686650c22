package remote_test

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/seawalltest"
	"github.com/seawall/seawall/types"
)

// lockTier returns a tier that is closed when the test ends.
func lockTier(t *testing.T, client redis.UniversalClient, budget time.Duration) *remote.Tier {
	t.Helper()
	tier, err := remote.New(client, remote.Options{Budget: budget, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, tier.Close()) })
	return tier
}

func newClient(t testing.TB, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() }) // the test may have done so
	return client
}

// bubbleLockClient has a numeric address, which Dial ignores, because go-redis would look up a name from inside the bubble.
func bubbleLockClient(t *testing.T, server *seawalltest.Cache) *redis.Client {
	return newClient(t, &redis.Options{Addr: "127.0.0.1:0", Dialer: server.Dial})
}

// inLockBubble runs a test in fake time, with a server and a way to start instances on it.
func inLockBubble(t *testing.T, test func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for go-redis's retries
		server := seawalltest.New(t)
		test(t, server, func() *remote.Tier { return lockTier(t, bubbleLockClient(t, server), 0) })
	})
}

func tryLock(l types.Locker, name string) error {
	_, err := l.TryLock(context.Background(), name, time.Hour)
	return err
}

type lockResult struct {
	lease types.Lease
	err   error
}

// awaitLock starts a waiter, and returns once it is in the line.
func awaitLock(ctx context.Context, l types.Locker, ttl time.Duration) <-chan lockResult {
	result := make(chan lockResult, 1)
	go func() {
		lease, err := l.Lock(ctx, "job", ttl)
		result <- lockResult{lease, err}
	}()
	synctest.Wait()
	return result
}

// lockAfter returns a waiter's lease, which must come after exactly so long.
func lockAfter(t *testing.T, want time.Duration, waiter <-chan lockResult) types.Lease {
	t.Helper()
	began := time.Now()
	got := <-waiter
	require.NoError(t, got.err)
	assert.Equal(t, want, time.Since(began))
	return got.lease
}

// lockRules are what every Locker does. Each call of next returns one for the same locks.
var lockRules = map[string]func(t *testing.T, server *seawalltest.Cache, next func() types.Locker){
	"a lease holds until it ends": func(t *testing.T, server *seawalltest.Cache, next func() types.Locker) {
		a, b, ctx := next(), next(), t.Context()
		server.Freeze()
		first := cachetest.Must(a.TryLock(ctx, "job", time.Second))
		assert.ErrorIs(t, tryLock(a, "job"), seawall.ErrLocked)
		server.Advance(999 * time.Millisecond)
		require.NoError(t, first.Renew(ctx, time.Second))
		server.Advance(999 * time.Millisecond)
		assert.ErrorIs(t, tryLock(b, "job"), seawall.ErrLocked)
		assert.NoError(t, tryLock(b, "fence"), "no name is reserved")
		server.Advance(time.Millisecond)
		assert.ErrorIs(t, first.Renew(ctx, time.Second), seawall.ErrLeaseLost)
		second := cachetest.Must(b.TryLock(ctx, "job", time.Second))
		assert.NotEqual(t, first.Token(), second.Token())
		assert.ErrorIs(t, first.Unlock(ctx), seawall.ErrLeaseLost)
		assert.ErrorIs(t, tryLock(a, "job"), seawall.ErrLocked)
		require.NoError(t, second.Unlock(ctx))
		assert.ErrorIs(t, second.Unlock(ctx), seawall.ErrLeaseLost)
		assert.ErrorIs(t, second.Renew(ctx, time.Second), seawall.ErrLeaseLost)
	},
	"only Unlock accepts an ended context": func(t *testing.T, _ *seawalltest.Cache, next func() types.Locker) {
		l := next()
		ended, cancel := context.WithCancel(t.Context())
		lease := cachetest.Must(l.Lock(ended, "job", time.Hour))
		cancel()
		assert.ErrorIs(t, lease.Renew(ended, time.Hour), context.Canceled)
		require.NoError(t, lease.Unlock(ended))
		lease, err := l.Lock(ended, "job", time.Hour)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, nil, lease) //nolint:testifylint // Nil would accept a nil pointer inside the interface
		assert.NoError(t, tryLock(l, "job"))
	},
	"any positive TTL will do": func(t *testing.T, server *seawalltest.Cache, next func() types.Locker) {
		l, ctx := next(), t.Context()
		server.Freeze()
		_, err := l.TryLock(ctx, "job", 0)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
		lease := cachetest.Must(l.TryLock(ctx, "job", 1))
		assert.ErrorIs(t, lease.Renew(ctx, 0), seawall.ErrInvalid)
		assert.ErrorIs(t, lease.Renew(ctx, -1), seawall.ErrInvalid)
		require.NoError(t, lease.Renew(ctx, 1<<63-1))
		server.Advance(100 * 365 * 24 * time.Hour)
		assert.NoError(t, lease.Unlock(ctx))
	},
	"fences rise whatever the clock does": func(t *testing.T, server *seawalltest.Cache, next func() types.Locker) {
		server.Freeze()
		var last int64
		for _, leap := range []time.Duration{0, 0, -time.Hour, 0, time.Minute, 2 * time.Hour, 0} {
			server.SetTime(server.Now().Add(leap))
			lease := cachetest.Must(next().TryLock(t.Context(), "job", time.Second))
			require.Greater(t, lease.Fence(), last, leap)
			last = lease.Fence()
			require.NoError(t, lease.Unlock(t.Context()))
		}
	},
	"waiters are served in order and at once": func(t *testing.T, _ *seawalltest.Cache, next func() types.Locker) {
		owner, ctx := next(), t.Context()
		lease := cachetest.Must(owner.Lock(ctx, "job", time.Hour))
		impatient, cancel := context.WithCancel(ctx)
		quitter := awaitLock(impatient, next(), time.Hour)
		first, second, third := awaitLock(ctx, next(), time.Hour), awaitLock(ctx, next(), 30*time.Millisecond), awaitLock(ctx, next(), time.Hour)
		time.Sleep(7100 * time.Millisecond)
		cancel()
		assert.Equal(t, lockResult{err: context.Canceled}, <-quitter)
		require.NoError(t, lease.Unlock(ctx))
		assert.ErrorIs(t, tryLock(owner, "job"), seawall.ErrLocked, "nobody jumps the line")
		require.NoError(t, lockAfter(t, 0, first).Unlock(ctx))
		lockAfter(t, 0, second)
		lockAfter(t, 30*time.Millisecond, third)
	},
	"a waiter follows renewals": func(t *testing.T, _ *seawalltest.Cache, next func() types.Locker) {
		lease := cachetest.Must(next().Lock(t.Context(), "job", time.Second))
		waiter := awaitLock(t.Context(), next(), time.Hour)
		require.NoError(t, lease.Renew(t.Context(), time.Minute))
		time.Sleep(3100 * time.Millisecond)
		require.NoError(t, lease.Renew(t.Context(), 50*time.Millisecond))
		lockAfter(t, 50*time.Millisecond, waiter)
	},
	"a leap of the clock ends a wait": func(t *testing.T, server *seawalltest.Cache, next func() types.Locker) {
		server.Freeze()
		require.NoError(t, tryLock(next(), "job"))
		waiter := awaitLock(t.Context(), next(), time.Hour)
		server.Advance(time.Hour)
		assert.NoError(t, (<-waiter).err)
	},
	"there is one owner at a time": func(t *testing.T, _ *seawalltest.Cache, next func() types.Locker) {
		contendForLock(t, "job", next(), next(), next())
	},
}

func TestLocalAndRemoteLocksKeepTheSameRules(t *testing.T) {
	for name, rule := range lockRules {
		for _, kind := range []string{"local", "remote"} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				inLockBubble(t, func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier) {
					rule(t, server, func() types.Locker {
						if kind == "local" {
							return server
						}
						return join()
					})
				})
			})
		}
	}
}

// contendForLock has two callers on each locker take turns, while a third is cancelled again and again.
func contendForLock(t *testing.T, name string, lockers ...types.Locker) {
	t.Helper()
	var (
		wg           sync.WaitGroup
		owners, last atomic.Int64
	)
	all, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	for g := range 3 * len(lockers) {
		wg.Go(func() {
			for range 10 {
				ctx, cancel := context.WithCancel(all)
				if g%3 == 0 {
					go cancel()
				}
				lease, err := lockers[g/3].Lock(ctx, name, time.Hour)
				if cancel(); err != nil {
					assert.Zero(t, g%3, err)
					continue
				}
				assert.EqualValues(t, 1, owners.Add(1))
				assert.Less(t, last.Swap(lease.Fence()), lease.Fence())
				assert.NoError(t, lease.Renew(all, time.Hour))
				owners.Add(-1)
				assert.NoError(t, lease.Unlock(all))
			}
		})
	}
	wg.Wait()
	_, err := lockers[0].Lock(all, name, time.Hour)
	assert.NoError(t, err, "no cancelled caller kept the lock")
}

func TestLocksLeaveNothingBehindAndFencesOutliveTheData(t *testing.T) {
	inLockBubble(t, func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier) {
		tier, ctx := join(), t.Context()
		var last int64
		take := func(name string) types.Lease {
			time.Sleep(time.Second)
			lease := cachetest.Must(tier.TryLock(ctx, name, time.Minute))
			require.Greater(t, lease.Fence(), last)
			last = lease.Fence()
			return lease
		}
		for range 100 {
			require.NoError(t, take("job").Unlock(ctx))
		}
		assert.Less(t, cachetest.Must(server.HLen("seawall:lock:job")), int64(30), "a lock in steady use does not grow")
		forgotten := take("job")
		require.NoError(t, server.FlushAll())
		take("job")
		assert.ErrorIs(t, forgotten.Renew(ctx, time.Hour), seawall.ErrLeaseLost)
		for i := range 5 {
			take(strconv.Itoa(i))
		}
		server.Advance(2 * time.Minute)
		assert.Empty(t, cachetest.Must(server.Keys("seawall:lock*")))
		take("job")
	})
}

func TestALockWaitOutlastsAnOutageButNotARefusal(t *testing.T) {
	inLockBubble(t, func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier) {
		a, b, ctx := join(), join(), t.Context()
		lease := cachetest.Must(a.Lock(ctx, "job", time.Hour))
		waiter := awaitLock(ctx, b, time.Hour)
		server.Fail("LOADING try later")
		time.Sleep(time.Second)
		server.Outage()
		brief, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		_, err := a.Lock(brief, "other", time.Hour)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "Redis")
		require.Error(t, lease.Unlock(ctx))
		server.Recover()
		began := time.Now()
		require.NoError(t, (<-waiter).err)
		assert.Less(t, time.Since(began), 10*time.Second, "the failed Unlock was made up for")

		server.Fail("NOPERM no scripts", "evalsha")
		_, err = b.Lock(ctx, "job", time.Hour)
		assert.ErrorContains(t, err, "NOPERM")
	})
}

func TestALockWaiterWithoutMessagesPollsGently(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		var options seawalltest.Options
		options.Server.Intercept = func(args []string) error {
			if len(args) > 3 && args[3] == "seawall:lock:job" {
				requests.Add(1)
			}
			return nil
		}
		server := seawalltest.NewWith(t, options)
		server.Fail("NOPERM no channels", "subscribe")
		tier := lockTier(t, bubbleLockClient(t, server), 0)
		lease := cachetest.Must(tier.Lock(t.Context(), "job", time.Hour))
		requests.Store(0)
		waiter := awaitLock(t.Context(), tier, time.Hour)
		time.Sleep(9900 * time.Millisecond)
		assert.EqualValues(t, 20, requests.Load())
		require.NoError(t, lease.Unlock(t.Context()))
		lockAfter(t, 100*time.Millisecond, waiter)
	})
}

func TestALockPassesOverAWaiterThatHasDied(t *testing.T) {
	inLockBubble(t, func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier) {
		client := bubbleLockClient(t, server)
		doomed, tier := cachetest.Must(remote.New(client, remote.Options{})), join()
		lease := cachetest.Must(tier.Lock(t.Context(), "job", time.Hour))
		dead, waiter := awaitLock(t.Context(), doomed, time.Hour), awaitLock(t.Context(), tier, time.Hour)
		require.NoError(t, client.Close())
		assert.ErrorIs(t, (<-dead).err, redis.ErrClosed)
		require.NoError(t, doomed.Close())
		require.NoError(t, lease.Unlock(t.Context()))
		lockAfter(t, 1500*time.Millisecond, waiter)
	})
}

func TestClosingATierEndsItsLockWaitsAndKeepsItsLeases(t *testing.T) {
	inLockBubble(t, func(t *testing.T, _ *seawalltest.Cache, join func() *remote.Tier) {
		tier, other, ctx := join(), join(), t.Context()
		lease := cachetest.Must(tier.Lock(ctx, "job", time.Second))
		first, second := awaitLock(ctx, tier, time.Hour), awaitLock(ctx, tier, time.Hour)
		require.NoError(t, tier.Close())
		for _, err := range []error{(<-first).err, (<-second).err, lease.Renew(ctx, time.Hour), lease.Unlock(ctx), tryLock(tier, "other")} {
			assert.ErrorIs(t, err, seawall.ErrClosed)
		}
		lockAfter(t, time.Second, awaitLock(ctx, other, time.Hour))
	})
}

func TestAnInstancesLockWaitersShareOnePlaceAndOneSubscription(t *testing.T) {
	inLockBubble(t, func(t *testing.T, server *seawalltest.Cache, join func() *remote.Tier) {
		owner, crowded, ctx := join(), join(), t.Context()
		subscribers := func() int64 {
			return bubbleLockClient(t, server).PubSubNumSub(ctx, "seawall:locks").Val()["seawall:locks"]
		}
		lease := cachetest.Must(owner.Lock(ctx, "job", time.Hour))
		var waiters []<-chan lockResult
		for range 50 {
			waiters = append(waiters, awaitLock(ctx, crowded, time.Hour))
		}
		assert.EqualValues(t, 1, subscribers())
		latecomer := awaitLock(ctx, join(), time.Hour)
		for _, waiter := range append([]<-chan lockResult{waiters[0], latecomer}, waiters[1:]...) {
			require.NoError(t, lease.Unlock(ctx))
			lease = lockAfter(t, 0, waiter)
		}
		time.Sleep(time.Minute)
		assert.Zero(t, subscribers())
	})
}
