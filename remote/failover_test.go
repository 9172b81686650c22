package remote_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
)

const logKey = "seawall:log"

// A stormyFleet is three instances that read and write the same rows, each through a proxy of its own.
type stormyFleet struct {
	source    table
	instances [3]instance
	proxies   [3]*redistest.Proxy
	running   [3]gauge
	versions  atomic.Int64
	rounds    atomic.Int64
}

const (
	stormRows  = 200
	stormLimit = 4
)

func newStormyFleet(t *testing.T, servers redistest.Topology) *stormyFleet {
	t.Helper()
	f := new(stormyFleet)
	for id := range stormRows {
		f.source.put(id, int(f.versions.Add(1)))
	}
	for i := range f.instances {
		f.proxies[i] = redistest.NewProxy(t, servers.Addrs()...)
		// With an hour of MaxStale and of TTL, only an invalidation can make a value go.
		options := remote.Options{Budget: brief, Lease: 500 * time.Millisecond, MaxStale: time.Hour}
		in := newInstance(t, servers.NewClient(f.proxies[i].Route), options, guard.Config[int, int]{Load: f.source.load})
		require.NoError(t, in.Close())
		in.Loader = cachetest.Must(guard.New(in.cache, guard.Config[int, int]{
			Name: "row", TTL: time.Hour, Shared: in.tier, Load: f.running[i].watch(f.source.load),
			Tags:    func(id, _ int) []string { return []string{tagOf(id)} },
			Backend: cachetest.Must(guard.NewBackend(in.cache, guard.BackendConfig{Concurrency: stormLimit})),
		}))
		f.instances[i] = in
	}
	return f
}

func tagOf(id int) string { return string(rune('a' + id%26)) }

func (f *stormyFleet) read(ctx context.Context, t *testing.T, in instance, random *rand.Rand) {
	ids := random.Perm(stormRows)[:10]
	_, err := in.Get(context.WithoutCancel(ctx), ids[0])
	found, errMany := in.GetMany(context.WithoutCancel(ctx), ids)
	assert.NoError(t, errors.Join(err, errMany))
	assert.Len(t, found, len(ids))
}

// write changes a row that only the i-th instance writes, which must then read its own write.
func (f *stormyFleet) write(ctx context.Context, t *testing.T, i int, random *rand.Rand) {
	ctx = context.WithoutCancel(ctx)
	in, id, version := f.instances[i], random.IntN(stormRows/3)*3+i, int(f.versions.Add(1))
	f.source.put(id, version)
	var err error
	switch n := random.IntN(50); {
	case n == 0:
		err = in.Clear(ctx)
	case n < 10:
		err = guard.InvalidateTags(ctx, in.cache, tagOf(id))
	case n < 20:
		err = in.Set(ctx, id, version)
	default:
		err = in.Invalidate(ctx, id)
	}
	if err != nil {
		assert.ErrorIs(t, err, guard.ErrNotPropagated)
	}
	got, err := in.Get(ctx, id)
	assert.NoError(t, err)
	assert.Equal(t, version, got)
	f.rounds.Add(1)
}

// during keeps up the traffic while fault runs, then stops it and checks every row on every instance.
func (f *stormyFleet) during(t *testing.T, name string, fault func()) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	var traffic sync.WaitGroup
	for i, in := range f.instances {
		for worker := range 3 {
			traffic.Go(func() {
				for random := rand.New(rand.NewPCG(uint64(i), uint64(f.rounds.Load())+uint64(worker))); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
					if worker == 0 {
						f.write(ctx, t, i, random)
					} else {
						f.read(ctx, t, in, random)
					}
				}
			})
		}
	}
	func() {
		defer traffic.Wait()
		defer stop()
		f.goOn(t)
		fault()
	}()
	for _, in := range f.instances {
		in.until(t, func(s guard.TierStats) bool { return s.InTouch && s.Pending == 0 })
	}
	ids, want := make([]int, stormRows), map[int]int{}
	for id := range ids {
		ids[id] = id
		want[id], _ = f.source.version(id)
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		for i, in := range f.instances {
			require.Equal(c, want, cachetest.Must(in.GetMany(t.Context(), ids)), "instance %d", i)
		}
	}, 2*ample, 50*time.Millisecond, name)
}

// goOn waits for some more writes.
func (f *stormyFleet) goOn(t *testing.T) {
	t.Helper()
	goal := f.rounds.Load() + 30
	require.Eventually(t, func() bool { return f.rounds.Load() >= goal }, 2*ample, time.Millisecond)
}

func TestAFleetEndsWithTheSourcesValuesAfterEveryFault(t *testing.T) {
	onTopologies(t)
	redistest.Engines(t, func(t *testing.T, e redistest.Engine) {
		t.Parallel()
		e.Topologies(t, func(t *testing.T, servers redistest.Topology) {
			t.Parallel()
			f := newStormyFleet(t, servers)
			f.during(t, "cut connections", func() {
				for _, p := range f.proxies {
					p.Cut()
					f.goOn(t)
				}
			})
			f.during(t, "silent connections", func() {
				f.proxies[0].Silence()
				f.proxies[1].SilenceSubscribers()
				f.instances[0].until(t, outOfTouch)
				f.proxies[0].Heal()
				f.proxies[1].Heal()
				f.goOn(t)
			})
			f.during(t, "moved slots", func() {
				servers.MoveSlots(logKey, rowKey(1), rowKey(2), rowKey(3))
				f.goOn(t)
			})
			f.during(t, "a killed primary", func() {
				servers.HoldReplication(logKey)
				f.goOn(t)
				servers.KillPrimary(logKey)
			})
			for i := range f.running {
				assert.LessOrEqual(t, f.running[i].peak.Load(), int64(stormLimit))
				assert.Positive(t, f.instances[i].Stats().TierHits)
			}
		})
	})
}

func TestAFailoverThatLosesAnInvalidationDoesNotBringTheOldValueBack(t *testing.T) {
	onTopologies(t)
	test := func(t *testing.T, servers redistest.Topology, id int, key string) {
		var source table
		ctx, config, direct := t.Context(), guard.Config[int, int]{Load: source.load}, servers.NewClient()
		a := newInstance(t, servers.NewClient(), remote.Options{}, config)
		source.put(id, 1)
		a.comesTo(t, id, 1)
		require.Eventually(t, func() bool { return direct.HExists(ctx, key, "v").Val() }, ample, time.Millisecond)
		servers.HoldReplication(key)
		source.put(id, 2)
		require.NoError(t, a.Invalidate(ctx, id))
		servers.KillPrimary(key)
		require.True(t, servers.NewClient().HExists(ctx, key, "v").Val(), "the old value is back in Redis")

		newInstance(t, servers.NewClient(), remote.Options{}, config).comesTo(t, id, 2)
		assert.Equal(t, 2, cachetest.Must(a.Get(ctx, id)))
	}
	t.Run("with the log", func(t *testing.T) {
		t.Parallel()
		test(t, redistest.Redis(t).Sentinel(t), 1, rowKey(1))
	})
	t.Run("on a node without the log", func(t *testing.T) {
		t.Parallel()
		servers, id := redistest.Redis(t).Cluster(t), 1
		for servers.Primary(rowKey(id)) == servers.Primary(logKey) {
			id++
		}
		test(t, servers, id, rowKey(id))
	})
}
