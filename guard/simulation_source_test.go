package guard_test

import (
	"context"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall/guard"
)

// A simValue says which version of which row it is, and when the guard was given it.
type simValue struct {
	key, version int
	given        time.Time
}

// simFallback is the version of a value from Fallback.
const simFallback = -1

type simVersion struct {
	exists    bool
	committed time.Time
}

// simFloor has the oldest versions that a read which begins now may see.
type simFloor struct {
	absent int // as a not-found; tags do not reach a bloom filter
	value  int
	fresh  int // as anything but a backup
}

type simRow struct {
	// A Set must be the row's only writer. Nobody sleeps with the write lock, which would stop the bubble's clock.
	writers  sync.RWMutex
	versions []simVersion
	floor    simFloor
}

// A simSource is a database that keeps every version of its rows, misbehaves, and checks the limits put on it.
type simSource struct {
	failf    func(format string, args ...any)
	limits   guard.BackendConfig
	maxBatch int
	lag      time.Duration // loads read from a replica that is this far behind

	mu      sync.Mutex
	random  *rand.Rand
	rows    []simRow
	down    bool
	calm    bool // no load is slow or fails
	running int
	starts  []time.Time
}

func (s *simSource) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *simSource) commit(key int, exists bool) (version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	row := &s.rows[key]
	row.versions = append(row.versions, simVersion{exists, time.Now()})
	return len(row.versions) - 1
}

// admit counts a load that starts, with mu held.
func (s *simSource) admit(keys []int) {
	if s.running++; s.running > s.limits.Concurrency {
		s.failf("%d loads run at once", s.running)
	}
	if len(keys) == 0 || len(keys) > s.maxBatch || len(slices.Compact(slices.Sorted(slices.Values(keys)))) < len(keys) {
		s.failf("a load has the keys %v", keys)
	}
	if s.limits.Rate == 0 {
		return
	}
	s.starts = append(s.starts, time.Now())
	for i, start := range s.starts {
		const rounding = 1e-6
		if n := len(s.starts) - i; float64(n-s.limits.Burst) > time.Since(start).Seconds()*s.limits.Rate+rounding {
			s.failf("%d loads started in %v", n, time.Since(start))
		}
	}
}

// begin reads the rows, and decides how the load will go.
func (s *simSource) begin(keys []int) (found map[int]simValue, delay time.Duration, fate int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.admit(keys)
	found = map[int]simValue{}
	for _, key := range keys {
		versions := s.rows[key].versions
		version := len(versions) - 1
		for version > 0 && time.Since(versions[version].committed) < s.lag {
			version--
		}
		if versions[version].exists {
			found[key] = simValue{key: key, version: version}
		}
	}
	if s.calm {
		return found, 0, -1
	}
	delay = time.Duration(simPick[int](s.random, 0, 0, 1, 2, 3, 8, 40)) * time.Millisecond
	if s.down {
		return found, delay, 0
	}
	return found, delay, s.random.IntN(40)
}

func (s *simSource) loadMany(ctx context.Context, keys []int) (map[int]simValue, error) {
	found, delay, fate := s.begin(keys)
	defer s.locked(func() { s.running-- })
	if fate%2 == 0 {
		ctx = context.Background() // as the worst drivers do
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch fate {
	case 0, 1:
		return nil, errDown
	case 2:
		return nil, guard.Permanent(errDown)
	case 3:
		panic(errDown)
	case 4:
		runtime.Goexit()
	}
	for key, value := range found {
		value.given = time.Now()
		found[key] = value
	}
	return found, nil
}

func (s *simSource) load(ctx context.Context, key int) (simValue, error) {
	found, err := s.loadMany(ctx, []int{key})
	value, ok := found[key]
	if err == nil && !ok {
		err = guard.ErrNotFound
	}
	return value, err
}

func (s *simSource) keys(context.Context) iter.Seq2[int, error] {
	var keys []int
	s.locked(func() {
		for key := range s.rows {
			if versions := s.rows[key].versions; versions[len(versions)-1].exists {
				keys = append(keys, key)
			}
		}
	})
	return func(yield func(int, error) bool) {
		for _, key := range keys {
			if time.Sleep(time.Millisecond); !yield(key, nil) {
				return
			}
		}
	}
}

func simPick[T time.Duration | int | float64](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}
