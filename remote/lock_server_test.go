package remote_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/types"
)

// lockPatience is a budget that a busy machine does not exhaust.
const lockPatience = 30 * time.Second

// A lockTap is a hook that hands each step of a lock to a function, which can send it at any time and any number of times.
type lockTap func(verb string, send func() error) error

func (lockTap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (lockTap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (tap lockTap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		args := cmd.Args()
		if len(args) < 5 || args[3] != "seawall:lock:job" {
			return next(ctx, cmd)
		}
		verb, _ := args[4].(string)
		return tap(verb, func() error { return next(context.WithoutCancel(ctx), cmd) })
	}
}

func TestLocksSurviveRepeatedAndLateCommands(t *testing.T) {
	addr, ctx := redistest.Start(t), t.Context()
	admin := newClient(t, &redis.Options{Addr: addr})
	other := lockTier(t, admin, lockPatience)
	visit := func() error {
		lease, err := other.TryLock(ctx, "job", time.Hour)
		if err != nil {
			return err
		}
		return lease.Unlock(ctx)
	}
	require.NoError(t, visit(), "the server now knows the script")
	tapped := func(tap lockTap) redis.UniversalClient {
		client := newClient(t, &redis.Options{Addr: addr})
		client.AddHook(tap)
		return client
	}

	t.Run("go-redis resends after a lost reply", func(t *testing.T) {
		proxy := redistest.NewProxy(t, addr)
		tier := lockTier(t, newClient(t, &redis.Options{Addr: addr, Dialer: proxy.Dial}), lockPatience)
		var drops []<-chan struct{}
		for _, verb := range []string{"try", "wait", "renew", "release"} {
			drops = append(drops, proxy.DropNextReply(func(args []string) bool { return slices.Contains(args, verb) }))
		}
		first := cachetest.Must(tier.TryLock(ctx, "job", time.Hour))
		require.NoError(t, first.Renew(ctx, time.Hour))
		assert.ErrorIs(t, visit(), seawall.ErrLocked)
		require.NoError(t, first.Unlock(ctx))
		second := cachetest.Must(tier.Lock(ctx, "job", time.Hour))
		assert.Greater(t, second.Fence(), first.Fence())
		require.NoError(t, second.Unlock(ctx))
		for _, dropped := range drops {
			<-dropped
		}
	})

	t.Run("others come between a release and its repeat", func(t *testing.T) {
		tier := lockTier(t, tapped(func(verb string, send func() error) error {
			if verb == "release" {
				assert.NoError(t, send())
				assert.NoError(t, visit())
				assert.NoError(t, visit())
			}
			return send()
		}), lockPatience)
		assert.NoError(t, cachetest.Must(tier.TryLock(ctx, "job", time.Hour)).Unlock(ctx))
	})

	t.Run("an old step arrives after newer ones", func(t *testing.T) {
		var steps []func() error
		tier := lockTier(t, tapped(func(_ string, send func() error) error {
			steps = append(steps, send)
			return send()
		}), lockPatience)
		lease := cachetest.Must(tier.TryLock(ctx, "job", time.Hour))
		require.NoError(t, lease.Renew(ctx, time.Hour))
		require.NoError(t, lease.Renew(ctx, 100*time.Hour))
		for _, send := range steps[:2] {
			require.NoError(t, send())
			assert.Greater(t, admin.TTL(ctx, "seawall:lock:job").Val(), 99*time.Hour)
		}
		require.NoError(t, lease.Unlock(ctx))
		for _, send := range steps {
			require.NoError(t, send())
			require.NoError(t, visit())
		}
	})

	for name, granted := range map[string]bool{"a cancelled bid was granted": true, "a cancelled bid arrives after its withdrawal": false} {
		t.Run(name, func(t *testing.T) {
			cancelled, cancel := context.WithCancel(ctx)
			returned, arrived := make(chan struct{}), make(chan error)
			tier := lockTier(t, tapped(func(verb string, send func() error) error {
				if verb == "release" {
					return send()
				}
				if granted {
					assert.NoError(t, send())
				}
				cancel()
				<-returned
				arrived <- send()
				return nil
			}), lockPatience)
			_, err := tier.TryLock(cancelled, "job", time.Hour)
			assert.ErrorIs(t, err, context.Canceled)
			close(returned)
			require.NoError(t, <-arrived)
			assert.NoError(t, visit())
		})
	}

	t.Run("a bid outlasts the budget", func(t *testing.T) {
		granted, returned := make(chan error, 1), make(chan struct{})
		tier := lockTier(t, tapped(func(verb string, send func() error) error {
			if verb == "release" {
				<-returned
				return send()
			}
			granted <- send()
			<-returned
			return nil
		}), 50*time.Millisecond)
		assert.ErrorIs(t, tryLock(tier, "job"), context.DeadlineExceeded)
		require.NoError(t, <-granted)
		assert.ErrorIs(t, visit(), seawall.ErrLocked)
		close(returned)
		require.Eventually(t, func() bool { return visit() == nil }, lockPatience, 5*time.Millisecond)
	})

	t.Run("a full server releases a lock", func(t *testing.T) {
		lease := cachetest.Must(other.TryLock(ctx, "job", time.Hour))
		require.NoError(t, admin.ConfigSet(ctx, "maxmemory", "1").Err())
		assert.ErrorContains(t, tryLock(other, "other"), "OOM")
		assert.NoError(t, lease.Renew(ctx, time.Hour))
		assert.NoError(t, lease.Unlock(ctx))
	})
}

func TestLocksWorkOnEveryTopologyAndFencesRiseAcrossAFailover(t *testing.T) {
	onTopologies(t)
	redistest.Engines(t, func(t *testing.T, engine redistest.Engine) {
		t.Parallel()
		engine.Topologies(t, func(t *testing.T, servers redistest.Topology) {
			t.Parallel()
			join := func() types.Locker { return lockTier(t, servers.NewClient(), lockPatience) }
			a, b, c := join(), join(), join()
			contendForLock(t, "job", a, b, c)
			for _, name := range []string{"", "{", "}", "{}", "{a}", "{b}", "}{", "{}{a}", "\x00\xff"} {
				lease := cachetest.Must(a.TryLock(t.Context(), name, time.Hour))
				assert.ErrorIs(t, tryLock(b, name), seawall.ErrLocked, name)
				assert.NoError(t, lease.Unlock(t.Context()), name)
			}

			moved := cachetest.Must(a.TryLock(t.Context(), "moved", time.Hour))
			servers.MoveSlots("seawall:lock:moved")
			assert.ErrorIs(t, tryLock(b, "moved"), seawall.ErrLocked)
			require.NoError(t, moved.Unlock(t.Context()))

			before := cachetest.Must(a.TryLock(t.Context(), "killed", 100*time.Millisecond))
			servers.KillPrimary("seawall:lock:killed")
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			next, err := b.Lock(ctx, "killed", time.Hour)
			require.NoError(t, err)
			assert.Greater(t, next.Fence(), before.Fence())
		})
	})
}
