package remote_test

import (
	"slices"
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

func TestAGetManyThatOutlastsTheBudgetStaysOffTheSource(t *testing.T) {
	const keys, perCommand = 1500, 200 * time.Microsecond
	inSandboxes(t, map[string]int{"many batches": 100, "one batch": keys}, func(s *sandbox, batch int) {
		config, client, turn := rowConfig{LoadMany: s.loadRows, MaxBatch: batch}, s.client(), make(chan struct{}, 1)
		b := newInstance(s.T, client, remote.Options{Budget: brief}, s.fill(config))
		synctest.Wait()
		cachetest.Must(s.join(config).GetMany(s.ctx, upTo(keys+1)))
		s.loaded(keys + 1)
		client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
			turn <- struct{}{} // Redis does one thing at a time
			time.Sleep(time.Duration(len(commands)) * perCommand)
			<-turn
			return send()
		}))
		var reading sync.WaitGroup
		reading.Go(func() { assert.Len(s, cachetest.Must(b.GetMany(s.ctx, upTo(keys))), 100) })
		synctest.Wait()
		_, err := b.Get(s.ctx, keys+1) // it passes the batches that wait
		assert.ErrorIs(s, err, guard.ErrNotFound)
		reading.Wait()
		s.loaded(keys + 1)
		assert.Zero(s, b.tier.Stats().Failures)
	})
}

func TestBatchesThatNeverReturnLeaveTheTierWorking(t *testing.T) {
	const keys, stuck = 64, 5 // enough for bulk, and more than there are workers
	inSandbox(t, func(s *sandbox) {
		config, client, gate := rowConfig{LoadMany: s.loadRows}, s.client(), make(chan struct{})
		defer close(gate)
		b := newInstance(s.T, client, remote.Options{Budget: brief}, s.fill(config))
		synctest.Wait()
		cachetest.Must(s.join(config).GetMany(s.ctx, upTo((stuck+1)*keys)))
		s.loaded((stuck + 1) * keys)
		var batches atomic.Int64
		client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
			if len(commands) == keys && batches.Add(1) <= stuck {
				<-gate
			}
			return send()
		}))
		for batch := range slices.Chunk(upTo((stuck+1)*keys), keys) {
			cachetest.Must(b.GetMany(s.ctx, batch))
			time.Sleep(2 * time.Second) // for the breaker
		}
		assert.EqualValues(s, keys, b.Stats().Ends.Tier)
		assert.NoError(s, b.tier.Close())
	})
}

func TestAFullRedisCarriesInvalidationsAndTakesNoValues(t *testing.T) {
	c, ctx := newCutOff(t, remote.Options{MaxStale: time.Hour}), t.Context()
	admin := c.server.NewClient()
	require.NoError(t, admin.ConfigSet(ctx, "maxmemory", "1").Err())
	c.change(t)
	c.b.comesTo(t, 1, 2)
	require.NoError(t, c.a.Set(ctx, 2, 2))
	require.NoError(t, c.a.tier.Close())
	assert.Zero(t, cachetest.Must(admin.Exists(ctx, rowKey(2)).Result()))
}

func TestARedisThatRefusesWritesPutsReadersOutOfTouch(t *testing.T) {
	c := newCutOff(t, remote.Options{MaxStale: time.Millisecond})
	require.NoError(t, c.server.NewClient().ConfigSet(t.Context(), "min-replicas-to-write", "1").Err())
	c.source.put(1, 2)
	require.ErrorIs(t, c.a.Invalidate(t.Context(), 1), guard.ErrNotPropagated)
	c.b.comesTo(t, 1, 2)
}

func TestTheDocumentedRightsAreEnough(t *testing.T) {
	var source table
	ctx, server := t.Context(), redistest.Redis(t).Single(t)
	require.NoError(t, server.NewClient().ACLSetUser(ctx, "app", "on", ">secret", "~seawall:*", "&seawall:*",
		"+eval", "+evalsha", "+@hash", "+del", "+unlink", "+pexpire", "+pttl", "+time", "+publish", "+subscribe").Err())
	join := func() instance {
		client := server.NewClient(func(o *redis.UniversalOptions) { o.Username, o.Password = "app", "secret" })
		return newInstance(t, client, remote.Options{}, guard.Config[int, int]{Load: source.load})
	}
	a, b := join(), join()
	for version := 1; version <= 2; version++ {
		source.put(1, version)
		require.NoError(t, a.Set(ctx, 1, version))
		b.comesTo(t, 1, version)
	}
	require.NoError(t, cachetest.Must(a.tier.TryLock(ctx, "job", time.Hour)).Unlock(ctx))
	assert.Zero(t, a.tier.Stats().Failures+b.tier.Stats().Failures)
}
