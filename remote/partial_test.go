package remote_test

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
)

// trimLog pushes every invalidation out of the log, so that an instance that starts knows of none.
func trimLog(t *testing.T, in instance) {
	t.Helper()
	for range 40 {
		require.NoError(t, guard.InvalidateTags(t.Context(), in.cache, strings.Repeat("x", 64<<10)))
	}
}

func TestADeadClusterNodeCostsOnlyItsOwnKeys(t *testing.T) {
	onTopologies(t)
	var (
		source       table
		lost, spared []int
		ctx, servers = t.Context(), redistest.Redis(t).Cluster(t)
		direct       = servers.NewClient()
		dead         = servers.Primary(logKey)
	)
	for id := 0; dead == servers.Primary(logKey); id++ {
		dead = servers.Primary(rowKey(id))
	}
	for id := range 30 {
		if source.put(id, 1); servers.Primary(rowKey(id)) == dead {
			lost = append(lost, id)
		} else {
			spared = append(spared, id)
		}
	}
	proxy, others := redistest.NewProxy(t, dead), redistest.NewProxy(t, servers.Addrs()...)
	join := func() instance {
		client := servers.NewClient(func(o *redis.UniversalOptions) {
			o.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
				if addr == dead {
					return proxy.Dial(ctx, network, addr)
				}
				return others.Dial(ctx, network, addr)
			}
		})
		in := newInstance(t, client, remote.Options{Budget: time.Second}, rowConfig{LoadMany: source.loadMany})
		in.until(t, inTouch)
		return in
	}
	shared := func(ids ...int) {
		t.Helper()
		for _, id := range ids {
			require.Eventually(t, func() bool { return direct.HExists(ctx, rowKey(id), "v").Val() }, ample, time.Millisecond)
		}
	}
	a, b := join(), join()
	cachetest.Must(a.GetMany(ctx, slices.Concat(lost, spared)))
	shared(slices.Concat(lost, spared)...)

	proxy.Silence()
	var writing sync.WaitGroup
	writing.Go(func() {
		for _, id := range lost[:4] { // the last finds the breaker open
			source.put(id, 2)
			assert.NoError(t, a.Invalidate(ctx, id))
		}
	})
	for i := range 4 {
		cachetest.Must(b.GetMany(ctx, []int{lost[4+i], spared[i]}))
	}
	writing.Wait()
	assert.True(t, b.tier.Stats().Open)
	cachetest.Must(b.GetMany(ctx, spared))
	assert.EqualValues(t, len(spared), b.Stats().TierHits)
	lease, err := b.tier.TryLock(ctx, "{"+rowKey(spared[0])+"}", time.Hour)
	require.NoError(t, err)
	require.NoError(t, lease.Unlock(ctx))
	require.NoError(t, a.Set(ctx, spared[0], 3))
	b.comesTo(t, spared[0], 3) // which the source does not have

	trimLog(t, a)
	require.NoError(t, a.tier.Close())
	proxy.Cut()
	proxy.Heal()
	shared(lost[3]) // the node is back with the old value
	c := join()
	for _, id := range lost[:4] {
		assert.Equal(t, 2, cachetest.Must(c.Get(ctx, id)))
	}
	assert.Equal(t, guard.FromTier, cachetest.Must(c.Lookup(ctx, lost[4])).Origin)

	others.Refuse() // the log's node is one of them
	c.until(t, outOfTouch)
	assert.Equal(t, guard.FromSource, cachetest.Must(c.Lookup(ctx, lost[5])).Origin)
}

// failing returns a client whose scripts fail at one operation of entry.lua, as long as down is set.
func (s *sandbox) failing(operation string) (_ *redis.Client, down *atomic.Bool) {
	client, down := s.client(), new(atomic.Bool)
	down.Store(true)
	client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
		if !down.Load() || !slices.Contains(commands[0].Args(), any(operation)) {
			return send()
		}
		for _, c := range commands {
			c.SetErr(io.EOF)
		}
		return io.EOF
	}))
	return client, down
}

func TestAnEntryThatWasNotErasedIsNeverTaken(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		client, _ := s.failing("erase")
		a, b := s.joinWith(client, rowConfig{}), s.join(rowConfig{})
		s.reads(b, 1, 1, guard.FromSource)
		s.reads(b, 2, 1, guard.FromSource)
		s.put(1, 2)
		assert.ErrorIs(s, a.Invalidate(s.ctx, 1), guard.ErrNotPropagated)
		trimLog(s.T, a)
		c := s.join(rowConfig{})
		s.reads(c, 1, 2, guard.FromSource)
		s.reads(c, 2, 1, guard.FromTier)
		s.reads(b, 1, 2, guard.FromTier)
	})
}

func TestASetIsNotSharedIfALaterWriteCouldNotEraseItsLease(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		failing, _ := s.failing("erase")
		slow, gate := s.client(), make(chan struct{})
		a, b := s.joinWith(failing, rowConfig{}), s.joinWith(slow, rowConfig{})
		slow.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
			if slices.Contains(commands[0].Args(), any(logKey)) {
				<-gate
			}
			return send()
		}))
		go func() { assert.NoError(s, b.Set(s.ctx, 1, 1)) }()
		synctest.Wait()
		s.put(1, 2)
		assert.ErrorIs(s, a.Invalidate(s.ctx, 1), guard.ErrNotPropagated)
		synctest.Wait()
		close(gate)
		s.reads(a, 1, 2, guard.FromSource)
	})
}

func TestAnErasureThatWasLostIsMadeUpForAfterThirtySeconds(t *testing.T) {
	inSandboxes(t, map[string]time.Duration{"at once": 0, "when the node is back": 3 * time.Minute}, func(s *sandbox, outage time.Duration) {
		client, down := s.failing("audit")
		down.Store(outage > 0)
		a := s.joinWith(client, rowConfig{})
		s.reads(a, 1, 1, guard.FromSource)
		old := cachetest.Must(s.admin.HGetAll(s.ctx, rowKey(1)).Result())
		s.put(1, 2)
		s.must(a.Invalidate(s.ctx, 1, 2))
		s.reads(a, 2, 1, guard.FromSource)
		s.must(s.admin.HSet(s.ctx, rowKey(1), old).Err())
		trimLog(s.T, a)
		b := s.join(rowConfig{})
		s.reads(b, 1, 1, guard.FromTier)

		time.Sleep(29*time.Second + outage)
		s.reads(b, 1, 1, guard.FromCache)
		down.Store(false)
		time.Sleep(2 * time.Second)
		s.reads(b, 1, 2, guard.FromSource)
		s.reads(b, 2, 1, guard.FromTier) // what was loaded since is left alone
	})
}

func TestATierThatWasIdleStillShares(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{})
		for id := 1; id <= 2; id++ {
			s.reads(a, id, 1, guard.FromSource)
			s.reads(b, id, 1, guard.FromTier)
			time.Sleep(150 * time.Second)
		}
	})
}
