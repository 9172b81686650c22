package remote_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/seawalltest"
)

// ample is a time that only a fault makes a test wait for.
const ample = 30 * time.Second

// A table is the source that a fleet shares: a version for each id.
type table struct {
	rows  sync.Map
	loads atomic.Int64
}

func (s *table) put(id, version int) { s.rows.Store(id, version) }

func (s *table) version(id int) (int, bool) {
	row, _ := s.rows.Load(id)
	version, ok := row.(int)
	return version, ok
}

func (s *table) load(_ context.Context, id int) (int, error) {
	s.loads.Add(1)
	if version, ok := s.version(id); ok {
		return version, nil
	}
	return 0, guard.ErrNotFound
}

func (s *table) loadMany(ctx context.Context, ids []int) (map[int]int, error) {
	rows := map[int]int{}
	for _, id := range ids {
		if version, err := s.load(ctx, id); err == nil {
			rows[id] = version
		}
	}
	return rows, nil
}

// An instance is one process of a fleet.
type instance struct {
	*guard.Loader[int, int]
	cache *seawall.Cache
	tier  *remote.Tier
}

// newInstance fills in the loader's name, TTL and tier, and a budget that a busy machine does not exceed.
func newInstance(t *testing.T, client redis.UniversalClient, options remote.Options, config guard.Config[int, int]) instance {
	t.Helper()
	if options.Logger = slog.New(slog.DiscardHandler); options.Budget == 0 {
		options.Budget = ample
	}
	tier := cachetest.Must(remote.New(client, options))
	t.Cleanup(func() { _ = tier.Close() }) // a test may end with Redis down
	if config.Name, config.Shared = "row", tier; config.TTL == 0 {
		config.TTL = time.Hour
	}
	cache := cachetest.Open(t, seawall.Options{Logger: options.Logger})
	return instance{cachetest.Must(guard.New(cache, config)), cache, tier}
}

// comesTo waits until the instance answers with a version, or with not-found for 0.
func (in instance) comesTo(t *testing.T, id, version int) {
	t.Helper()
	require.Eventually(t, func() bool {
		got, err := in.Get(t.Context(), id)
		return got == version && (err == nil || errors.Is(err, guard.ErrNotFound))
	}, ample, time.Millisecond, "id %d, version %d", id, version)
}

func TestInstancesShareLoadsAndInvalidations(t *testing.T) {
	test := func(t *testing.T, connect func() redis.UniversalClient) {
		var source table
		config := guard.Config[int, int]{Load: source.load, Tags: func(int, int) []string { return []string{"all"} }}
		a, b := newInstance(t, connect(), remote.Options{}, config), newInstance(t, connect(), remote.Options{}, config)
		ctx := t.Context()
		for version, invalidate := range []func() error{
			func() error { return a.Invalidate(ctx, 1) },
			func() error { return a.MarkStale(ctx, 1) },
			func() error { return a.Clear(ctx) },
			func() error { return guard.InvalidateTags(ctx, a.cache, "all") },
			func() error { return a.Write(ctx, 1, func(context.Context) error { return nil }) },
		} {
			source.put(1, version+1)
			require.NoError(t, invalidate())
			require.Eventually(t, func() bool { return b.tier.Stats().Received == int64(version+1) }, ample, time.Millisecond)
			assert.Equal(t, version+1, cachetest.Must(a.Get(ctx, 1)))
			assert.Equal(t, guard.FromTier, cachetest.Must(b.Lookup(ctx, 1)).Origin)
			assert.Equal(t, version+1, cachetest.Must(b.Get(ctx, 1)))
			assert.EqualValues(t, version+1, source.loads.Load())
		}
		require.NoError(t, a.Set(ctx, 1, 99))
		b.comesTo(t, 1, 99)
		assert.EqualValues(t, 5, source.loads.Load())
		assert.Zero(t, a.tier.Stats().Gaps+b.tier.Stats().Gaps)
	}
	t.Run("seawalltest", func(t *testing.T) {
		server := seawalltest.New(t)
		test(t, func() redis.UniversalClient { return newClient(t, &redis.Options{Addr: server.Addr()}) })
	})
	redistest.Engines(t, func(t *testing.T, e redistest.Engine) {
		server := e.Single(t)
		test(t, func() redis.UniversalClient { return server.NewClient() })
	})
}
