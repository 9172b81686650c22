package guard_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/racetest"
)

var (
	simSchedules = flag.Int("schedules", 4000, "the number of schedules in TestSimulation; a tenth of it with -race")
	simFirstSeed = flag.Uint64("first-seed", 0, "the seed of TestSimulation's first schedule")
)

// A seed fixes the settings and each client's steps. The order of what happens at one instant is the Go scheduler's, so
// repeat a failure with -first-seed N -schedules 1 -count 1000.
func TestSimulation(t *testing.T) {
	schedules := max(1, *simSchedules/racetest.Thinning)
	var reached [6]int64
	for i := 0; i < schedules && !t.Failed(); i++ {
		synctest.Test(t, func(t *testing.T) {
			for _, s := range simulate(t, *simFirstSeed+uint64(i)) {
				for j, n := range [...]int64{s.Hits, s.NullHits, s.Shared, s.Backups, s.Refreshes, s.Refused} {
					reached[j] += n
				}
			}
		})
	}
	t.Logf("hits, null hits, shared loads, backups, refreshes, refusals: %v", reached)
	if schedules >= 100 {
		assert.NotContains(t, reached, int64(0), "the schedules leave a path out")
	}
}

const simLoaders, simTags = 2, 3

// A simulation is one schedule: clients of two loaders that share a backend. A key belongs to loader key%simLoaders.
type simulation struct {
	*simSource
	cache   *seawall.Cache
	backend *guard.Backend
	config  guard.Config[int, simValue]
	loaders [simLoaders]*guard.Loader[int, simValue]
}

func simTag(key int) string { return strconv.Itoa(key % simTags) }

func simConfig(r *rand.Rand, db *simSource) guard.Config[int, simValue] {
	const ms, off = time.Millisecond, guard.Off
	c := guard.Config[int, simValue]{
		TTL:         simPick(r, 4*ms, 15*ms, 60*ms),
		Refresh:     simPick(r, off, 0, 0.3),
		Jitter:      simPick(r, off, 0, 0.5),
		NullTTL:     simPick(r, off, 0, 50*ms),
		Backup:      simPick(r, 0, 10*ms, 80*ms),
		BackupAfter: simPick(r, off, ms, 5*ms),
		Timeout:     simPick(r, off, 6*ms, 30*ms),
		MaxEntries:  simPick(r, 0, 0, 2),
		MaxBatch:    db.maxBatch,
		Lag:         db.lag,
		Tags:        func(key int, _ simValue) []string { return []string{simTag(key)} },
	}
	sources := r.IntN(3)
	if sources != 0 {
		c.Load = db.load
	}
	if sources != 1 {
		c.LoadMany, c.BatchWait = db.loadMany, simPick(r, 0, 2*ms)
	}
	if r.IntN(4) == 0 {
		c.Reload = func(ctx context.Context, key int, _ simValue) (simValue, error) { return db.load(ctx, key) }
	}
	if r.IntN(4) == 0 {
		c.Fallback = func(_ context.Context, key int, _ error) (simValue, error) {
			return simValue{key: key, version: simFallback}, nil
		}
	}
	if r.IntN(4) == 0 {
		c.Bloom = guard.Bloom[int]{Keys: db.keys, Rebuild: 200 * ms}
	}
	return c
}

func newSimulation(t *testing.T, seed uint64, r *rand.Rand) *simulation {
	t.Helper()
	db := &simSource{
		random: rand.New(rand.NewPCG(seed, 1)), rows: make([]simRow, simLoaders*simPick(r, 1, 3, 6)),
		maxBatch: simPick(r, 1, 2, 100), lag: simPick(r, 0, 0, 0, 5*time.Millisecond),
		limits: guard.BackendConfig{
			Concurrency: simPick(r, 1, 2, 8), Queue: simPick(r, 1, 4, 1000), Rate: simPick[float64](r, 0, 0, 400),
			Breaker: guard.Breaker{Failures: simPick(r, guard.Off, 2, 5), Cooldown: 10 * time.Millisecond},
		},
	}
	if db.limits.Rate > 0 {
		db.limits.Burst = simPick(r, 1, 3)
	}
	for key := range db.rows {
		db.rows[key].versions = []simVersion{{exists: r.IntN(4) > 0}}
	}
	s := &simulation{simSource: db, cache: openCache(t, seawall.Options{MaxKeys: simPick(r, 0, 0, 6)}), config: simConfig(r, db)}
	var failed atomic.Bool
	start := time.Now()
	db.failf = func(format string, args ...any) {
		if !failed.Swap(true) {
			t.Errorf("seed %d, at %v: %s\n%+v\n%+v", seed, time.Since(start), fmt.Sprintf(format, args...), s.config, db.limits)
		}
	}
	var err error
	s.backend, err = guard.NewBackend(s.cache, db.limits)
	require.NoError(t, err)
	for i := range s.loaders {
		settings := s.config
		settings.Name, settings.Backend, settings.Essential = strconv.Itoa(i), s.backend, i == 0
		s.loaders[i], err = guard.New(s.cache, settings)
		require.NoError(t, err)
	}
	return s
}

// simulate plays one schedule. The bubble fails it if a goroutine is left after the cache has closed.
func simulate(t *testing.T, seed uint64) (stats []guard.Stats) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	s := newSimulation(t, seed, r)
	together(2+r.IntN(5), func(client int) {
		r := rand.New(rand.NewPCG(seed, uint64(2+client)))
		for range 25 {
			time.Sleep(time.Duration(simPick[int](r, 0, 0, 1, 2, 6)) * time.Millisecond)
			s.step(r)
			if queued := s.backend.Stats().Queued; queued > s.limits.Queue {
				s.failf("%d loads are queued", queued)
			}
		}
	})
	if r.IntN(4) > 0 { // the others close while loads run
		s.recuperate()
	}
	for _, l := range s.loaders {
		stats = append(stats, l.Stats())
	}
	return stats
}

// recuperate ends the trouble. Then nothing may be left, and every key must load again.
func (s *simulation) recuperate() {
	s.locked(func() { s.calm = true })
	s.backend.Degrade(false)
	for key := range s.rows {
		s.loaders[key%simLoaders].Unpin(key)
	}
	pass(2 * time.Second)
	if b := s.backend.Stats(); b.Running+b.Nested+b.Queued != 0 {
		s.failf("an idle backend has %+v", b)
	}
	for _, l := range s.loaders {
		if left := l.Stats(); left.Entries+left.Markers != 0 {
			s.failf("after every lifetime a loader has %+v", left)
		}
	}
	for key := range s.rows {
		pass(20 * time.Millisecond)
		want := len(s.rows[key].versions) - 1
		got, err := s.loaders[key%simLoaders].Get(context.Background(), key)
		if exists := s.rows[key].versions[want].exists; exists && (err != nil || got.version != want) || !exists && !simAbsent(err) {
			s.failf("key %d is at version %d, but a calm source gives %+v, %v", key, want, got, err)
		}
	}
}
