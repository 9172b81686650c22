package soak

import (
	"context"
	"flag"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/resp"
	"github.com/seawall/seawall/types"
)

var (
	length = flag.Duration("soak", 1500*time.Millisecond, "how long the load lasts")
	rate   = flag.Int("soak.rate", 9000, "operations a second, at most; the default takes about a third of a core")
	seed   = flag.Uint64("soak.seed", 1, "the seed of the load")
)

const (
	workers   = 4
	maxMemory = 8 << 20
	longRun   = 5 * time.Minute // from which the warm-up outlasts every TTL
	patience  = time.Minute
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is the cache, and what the workers share.
type rig struct {
	dir    string
	evicts bool
	cache  *seawall.Cache
	stored *seawall.Map[recordKey, record]
	loader *guard.Loader[int, row]
	client *redis.Client

	busy                    sync.RWMutex // a sample stops the workers, whose garbage would blur it
	versions                [places]atomic.Int64
	fence, steps, rollbacks atomic.Int64
}

func (r *rig) view() view { return view{db: r.cache.Commands, evicts: r.evicts} }

func (r *rig) open(t *testing.T, limit int64) {
	r.cache, r.evicts = cachetest.Open(t, seawall.Options{Dir: r.dir, MaxMemory: limit}), limit != 0
	r.stored = cachetest.Must(seawall.NewMap(r.cache, seawall.MapConfig[recordKey, record]{Name: "records"}))
	r.loader = cachetest.Must(guard.New(r.cache, guard.Config[int, row]{
		Name: "rows", Load: r.load, Tags: rowTags, TTL: 5 * time.Second,
	}))
}

// close first recounts the cache's accounts.
func (r *rig) close(t *testing.T) {
	assert.NoError(t, keyspace.Handle(r.cache.Commands).Check())
	require.NoError(t, r.cache.Close())
}

func (r *rig) serve(t *testing.T) {
	server := cachetest.Must(resp.New(r.cache, resp.Options{ScriptTimeout: patience}))
	listener := cachetest.Must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	r.client = redis.NewClient(&redis.Options{
		Addr: listener.Addr().String(), Protocol: 2, PoolSize: workers, MaxRetries: -1,
		DialTimeout: patience, ReadTimeout: 2 * patience,
	})
	t.Cleanup(func() {
		assert.NoError(t, r.client.Close())
		assert.NoError(t, server.Close())
		assert.NoError(t, <-served)
	})
}

// run works in bursts, all workers at the same moments so that they contend, until stop ends.
func (w *worker) run(stop context.Context) error {
	const bursts = 20 // in a second
	ticks := time.NewTicker(time.Second / bursts)
	defer ticks.Stop()
	for ; stop.Err() == nil; <-ticks.C {
		for range max(*rate/workers/bursts, 1) {
			w.busy.RLock()
			err := w.step(context.WithoutCancel(stop))
			w.busy.RUnlock()
			if err != nil {
				return fmt.Errorf("worker %d, seed %d: %w", w.id, *seed, err)
			}
			w.steps.Add(1)
		}
	}
	return nil
}

func TestMixedLoadMatchesTheModelAndStaysLevel(t *testing.T) {
	r := &rig{dir: t.TempDir()}
	r.open(t, maxMemory)
	r.serve(t)
	var team []*worker
	for id := range workers {
		w := newWorker(r, id)
		team = append(team, w)
		for _, s := range w.ballast[:1000] { // so that even the shortest run begins at the limit
			require.NoError(t, r.view().check(s, set(s.key, w.text(ballastSize), time.Now().Add(time.Hour).UnixMilli())))
		}
	}

	g := gauges{snapshots: map[string]bool{}}
	require.NoError(t, r.work(t, team, &g))
	stats := cachetest.Must(r.cache.Stats())
	compactions := len(g.snapshots) - g.saves
	t.Logf("%d operations, %d rollbacks, %d evictions, %d expiries, %d saves, %d compactions",
		r.steps.Load(), r.rollbacks.Load(), stats.Evictions, stats.Expiries, g.saves, compactions)
	assert.Positive(t, stats.Evictions)
	if *length >= longRun {
		assert.Positive(t, stats.Expiries)
		assert.Positive(t, compactions)
		g.assertLevel(t)
	}

	// Once a comparison has passed with no eviction meanwhile, the model knows just which keys are left. The cache
	// reopens with no limit, so that from then on a key with a TTL has no excuse for being missing either.
	for evictions := int64(-1); evictions != stats.Evictions; stats = cachetest.Must(r.cache.Stats()) {
		evictions = stats.Evictions
		r.compare(t, team)
	}
	r.close(t)
	r.open(t, 0)
	t.Log("equal to the model after reopening:", r.compare(t, team))
	require.NoError(t, team[0].lock(t.Context()))
	r.close(t)
}

// work runs the workers for as long as the gauges watch. The couriers outlast them, so that every job is finished.
func (r *rig) work(t *testing.T, team []*worker, g *gauges) error {
	idle, dismiss := context.WithCancel(t.Context())
	defer dismiss()
	var couriers errgroup.Group
	for range 2 {
		couriers.Go(func() error { return r.courier(idle) })
	}
	running, stop := context.WithCancel(t.Context())
	load, running := errgroup.WithContext(running)
	for _, w := range team {
		load.Go(func() error { return w.run(running) })
	}
	assert.NoError(t, g.watch(running, t, r))
	stop()
	err := load.Wait()
	dismiss()
	assert.NoError(t, couriers.Wait())
	return err
}

// compare requires that the cache has what the models have and nothing more. It returns how many keys have each form.
func (r *rig) compare(t *testing.T, team []*worker) map[string]int {
	forms, known := map[string]int{}, map[string]bool{}
	var balances [accounts]int64
	for _, w := range team {
		for _, s := range w.slots() {
			require.NoError(t, r.view().verify(s))
			known[s.key] = true
			if encoding, err := r.cache.ObjectEncoding(s.key); err == nil {
				forms[s.kind.name+"/"+encoding]++
			}
		}
		for n := range recordsPerWorker {
			require.NoError(t, w.verifyRecord(recordKey{w.id, n}))
		}
		forms["map"] += len(w.records)
		for i, amount := range w.moved {
			balances[i] += amount
		}
	}
	for i, balance := range balances {
		require.Equal(t, balance, cachetest.Must(r.cache.IncrBy(account(i), 0)), account(i))
		known[account(i)] = true
	}
	for key, err := range r.cache.ScanAll(types.ScanArgs{}) {
		require.NoError(t, err)
		require.True(t, known[key], "the model has no key %s", key)
	}
	return forms
}
