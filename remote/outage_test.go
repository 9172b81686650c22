package remote_test

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
)

// brief is a budget for tests in which Redis does not answer.
const brief = 200 * time.Millisecond

func (s *table) ids(context.Context) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		s.rows.Range(func(key, _ any) bool {
			id, _ := key.(int)
			return yield(id, nil)
		})
	}
}

func (in instance) until(t *testing.T, holds func(guard.TierStats) bool) {
	t.Helper()
	require.Eventually(t, func() bool { return holds(in.tier.Stats()) }, ample, time.Millisecond)
}

func inTouch(s guard.TierStats) bool    { return s.InTouch && s.Pending == 0 && !s.Open }
func outOfTouch(s guard.TierStats) bool { return !s.InTouch }

// finds reports whether the loader's filter lets an id through, which a probe would not do so often in a row.
func (in instance) finds(t *testing.T, id int) bool {
	t.Helper()
	for absent := -1; absent > -50; absent-- {
		_, _ = in.Get(t.Context(), absent-100*id) // uses up the probes
	}
	_, err := in.Get(t.Context(), id)
	return err == nil
}

// cutOff is two instances with rows 1 to 100 in memory. b reaches Redis through a proxy.
type cutOff struct {
	source table
	server *redistest.Single
	proxy  *redistest.Proxy
	a, b   instance
}

func newCutOff(t *testing.T, options remote.Options) *cutOff {
	t.Helper()
	t.Parallel()
	c := &cutOff{server: redistest.Redis(t).Single(t)}
	c.proxy = redistest.NewProxy(t, c.server.Addrs()...)
	for id := 1; id <= 100; id++ {
		c.source.put(id, 1)
	}
	config := guard.Config[int, int]{Load: c.source.load, Bloom: guard.Bloom[int]{Keys: c.source.ids}}
	c.a = newInstance(t, c.server.NewClient(), remote.Options{}, config)
	c.b = newInstance(t, c.server.NewClient(c.proxy.Route), options, config)
	c.b.until(t, inTouch)
	require.NoError(t, errors.Join(c.a.Ready(t.Context()), c.b.Ready(t.Context())))
	c.readAll(t, c.a)
	c.readAll(t, c.b)
	return c
}

// readAll returns the loads that it took.
func (c *cutOff) readAll(t *testing.T, in instance) int64 {
	t.Helper()
	before := c.source.loads.Load()
	for id := 1; id <= 100; id++ {
		version, _ := c.source.version(id)
		require.Equal(t, version, cachetest.Must(in.Get(t.Context(), id)))
	}
	return c.source.loads.Load() - before
}

// change updates row 1 and adds row 101, through a.
func (c *cutOff) change(t *testing.T) {
	t.Helper()
	c.source.put(1, 2)
	c.source.put(101, 1)
	require.NoError(t, c.a.Invalidate(t.Context(), 1, 101))
}

func TestASilentSubscriptionLosesNoInvalidation(t *testing.T) {
	c := newCutOff(t, remote.Options{})
	c.proxy.SilenceSubscribers()
	c.change(t)
	c.b.until(t, func(s guard.TierStats) bool { return s.Received == 2 })
	assert.EqualValues(t, 1, c.readAll(t, c.b))
	assert.True(t, c.b.finds(t, 101))
}

func TestAnInstanceThatWasCutOffCatchesUpWithoutReloading(t *testing.T) {
	for name, fault := range map[string]func(*redistest.Proxy){"refused": (*redistest.Proxy).Refuse, "silent": (*redistest.Proxy).Silence} {
		t.Run(name, func(t *testing.T) {
			c := newCutOff(t, remote.Options{Budget: brief, MaxStale: time.Hour})
			fault(c.proxy)
			c.change(t)
			c.b.until(t, outOfTouch)
			require.Eventually(t, func() bool { return c.b.finds(t, 101) }, ample, time.Millisecond, "the filter is open meanwhile")
			c.proxy.Cut()
			c.proxy.Heal()
			c.b.until(t, inTouch)
			assert.EqualValues(t, 1, c.readAll(t, c.b))
			assert.Zero(t, c.b.tier.Stats().Gaps)
		})
	}
}

func TestAnInstanceThatMissedMessagesRereadsFromRedisAndNotTheSource(t *testing.T) {
	c := newCutOff(t, remote.Options{MaxStale: time.Hour})
	c.proxy.Refuse()
	c.change(t)
	trimLog(t, c.a)
	c.proxy.Heal()
	c.b.until(t, func(s guard.TierStats) bool { return s.Gaps == 1 && inTouch(s) })
	assert.Equal(t, guard.FromTier, cachetest.Must(c.b.Lookup(t.Context(), 2)).Origin)
	assert.EqualValues(t, 1, c.readAll(t, c.b))
	assert.True(t, c.b.finds(t, 101))
	assert.Zero(t, c.a.tier.Stats().Gaps)
}

func TestAnInstanceThatStaysCutOffIsStaleForMaxStaleAtMost(t *testing.T) {
	c := newCutOff(t, remote.Options{Budget: brief, MaxStale: 50 * time.Millisecond})
	c.proxy.Silence()
	for version := 2; version <= 3; version++ { // one that was cached before, and one that was loaded since
		c.source.put(1, version)
		require.NoError(t, c.a.Invalidate(t.Context(), 1))
		c.b.comesTo(t, 1, version)
	}
}

func TestInvalidationsThatCannotBeSentSaySoAndAreSentLater(t *testing.T) {
	for name, keys := range map[string]int{"within the queue": 10, "past it": 100} {
		t.Run(name, func(t *testing.T) {
			c, ctx := newCutOff(t, remote.Options{Budget: brief, Retries: 10}), t.Context()
			c.proxy.Silence()
			refused := errors.New("refused")
			err := c.b.Write(ctx, 1, func(context.Context) error { return refused })
			require.ErrorIs(t, err, refused)
			require.NotErrorIs(t, err, guard.ErrNotPropagated)
			for id := 1; id <= keys; id++ {
				err := c.b.Write(ctx, id, func(context.Context) error { c.source.put(id, 2); return nil })
				require.ErrorIs(t, err, guard.ErrNotPropagated)
				require.Equal(t, 2, cachetest.Must(c.b.Get(ctx, id)))
			}
			assert.LessOrEqual(t, c.b.tier.Stats().Pending, 11)
			c.proxy.Cut()
			c.proxy.Heal()
			c.b.until(t, inTouch)
			for id := 1; id <= keys; id++ {
				c.a.comesTo(t, id, 2)
			}
			c.readAll(t, c.a)
			assert.Equal(t, keys > 10, c.a.tier.Stats().Gaps > 0)
		})
	}
}

func TestCloseReportsAnInvalidationThatWasNeverSent(t *testing.T) {
	c := newCutOff(t, remote.Options{Budget: brief})
	c.proxy.Silence()
	require.ErrorIs(t, c.b.Clear(t.Context()), guard.ErrNotPropagated)
	require.ErrorIs(t, c.b.tier.Close(), guard.ErrNotPropagated)
	require.ErrorIs(t, c.b.Invalidate(t.Context(), 1), guard.ErrNotPropagated)
	assert.EqualValues(t, 100, c.readAll(t, c.b))
	assert.NoError(t, c.a.tier.Close())
}

func TestAResentInvalidationDoesNoHarm(t *testing.T) {
	c := newCutOff(t, remote.Options{})
	for _, script := range []string{"erase", "seawall:log"} {
		dropped := c.proxy.DropNextReply(func(args []string) bool { return len(args) > 4 && (args[3] == script || args[4] == script) })
		c.source.put(1, len(script))
		require.NoError(t, c.b.Invalidate(t.Context(), 1))
		<-dropped
		c.a.comesTo(t, 1, len(script))
	}
	assert.Zero(t, c.a.tier.Stats().Gaps+c.b.tier.Stats().Gaps)
}

func TestALogThatWasFlushedOrDamagedIsBegunAnew(t *testing.T) {
	c, ctx := newCutOff(t, remote.Options{}), t.Context()
	client := c.server.NewClient()
	for i, harm := range []func() error{
		func() error { return client.FlushAll(ctx).Err() },
		func() error { return client.Set(ctx, "seawall:log", "garbage", 0).Err() },
		func() error { return client.HIncrBy(ctx, "seawall:log", "head", 1).Err() },
	} {
		gaps := c.b.tier.Stats().Gaps
		c.source.put(1, i+2) // its invalidation is what was lost
		require.NoError(t, harm())
		c.b.until(t, func(s guard.TierStats) bool { return s.Gaps > gaps })
		c.a.comesTo(t, 1, i+2)
		c.b.comesTo(t, 1, i+2)
	}
}

// A gauge is the most loads that ran at once.
type gauge struct{ now, peak atomic.Int64 }

func (g *gauge) watch(load func(context.Context, int) (int, error)) func(context.Context, int) (int, error) {
	return func(ctx context.Context, id int) (int, error) {
		n := g.now.Add(1)
		defer g.now.Add(-1)
		for peak := g.peak.Load(); n > peak && !g.peak.CompareAndSwap(peak, n); {
			peak = g.peak.Load()
		}
		time.Sleep(time.Millisecond)
		return load(ctx, id)
	}
}

func TestReadsGoOnWithinTheBackendsLimitWhenRedisNeverAnswers(t *testing.T) {
	for _, fromTheStart := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			var (
				source  table
				running gauge
				readers sync.WaitGroup
			)
			server := redistest.Redis(t).Single(t)
			proxy := redistest.NewProxy(t, server.Addrs()...)
			if fromTheStart {
				proxy.Silence()
			}
			client := server.NewClient(proxy.Route, func(o *redis.UniversalOptions) { o.ReadTimeout, o.WriteTimeout, o.MaxRetries = -1, -1, 1000 })
			in := newInstance(t, client, remote.Options{Budget: brief}, guard.Config[int, int]{Load: running.watch(source.load)})
			proxy.Silence()
			for id := range 1000 {
				source.put(id, 1)
				readers.Go(func() { assert.Equal(t, 1, cachetest.Must(in.Get(t.Context(), id))) })
			}
			readers.Wait()
			assert.LessOrEqual(t, running.peak.Load(), int64(64))

			in.until(t, outOfTouch)
			before := in.tier.Stats().RoundTrips
			in.comesTo(t, 1000, 0)
			assert.Equal(t, before, in.tier.Stats().RoundTrips, "Redis is skipped")
			proxy.Cut()
			proxy.Heal()
			in.until(t, inTouch)
		})
	}
}
