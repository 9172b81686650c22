package guard

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/store"
)

// BackendConfig describes a [Backend]. A zero field means its default, and [Off] means none. A load is one call of the
// source, whether for one key or for a batch.
type BackendConfig struct {
	// Name appears in errors and in the log.
	Name string
	// Concurrency is the number of loads that run at once. Default 64.
	Concurrency int
	// Rate is the number of loads that start in a second. Default no limit.
	Rate float64
	// Burst is the number of loads that may start together under Rate. Default a tenth of Rate, at least 1.
	Burst int
	// Queue is the number of loads that wait for their turn. Default 65,536.
	Queue int
	// Breaker stops the loads while the source is down.
	Breaker Breaker
}

// resolve checks the settings and fills in the defaults. Afterwards zero means off.
func (c *BackendConfig) resolve() error {
	const most = 1 << 29 // stands for no limit, and leaves room for sums
	switch {
	case math.IsInf(c.Rate, 1):
		return invalid("Rate", "must be finite; zero means no limit")
	case c.Burst > 0 && c.Rate <= 0:
		return invalid("Burst", "needs a Rate")
	}
	err := errors.Join(
		setting("Concurrency", &c.Concurrency, 64),
		setting("Rate", &c.Rate, 0),
		setting("Burst", &c.Burst, int(min(c.Rate/10, most))),
		setting("Queue", &c.Queue, 1<<16),
		setting("Breaker.Failures", &c.Breaker.Failures, 10),
		setting("Breaker.Cooldown", &c.Breaker.Cooldown, time.Second),
	)
	if err == nil && c.Breaker.Cooldown == 0 {
		return invalid("Breaker.Cooldown", "cannot be off; set Breaker.Failures to guard.Off for no breaker")
	}
	c.Concurrency, c.Queue, c.Burst = min(cmp.Or(c.Concurrency, most), most), min(c.Queue, most), max(c.Burst, 1)
	return err
}

// Backend is the bulkhead in front of one source: it limits the loads that run, queues the rest, and refuses them with
// [ErrUnavailable] when the queue is full, the source is down or the backend is degraded. Any loaders of one cache can
// share it through [Config.Backend]. It is safe for concurrent use and needs no closing.
type Backend struct {
	store  *store.Store
	config BackendConfig

	// Of these a load that starts at once changes only mu and running, which share a cache line.
	mu sync.Mutex // comes after the loaders' locks, so no task is run or refused under it
	schedule
	left     sync.Cond // a job of a closing tenant has gone
	degraded bool
	refused  int64
	breaker  breaker
	throttle throttle
	crew
}

// NewBackend returns a backend for loaders of c, which follows c's clock. Bad settings give an error that names the field.
func NewBackend(c *seawall.Cache, config BackendConfig) (*Backend, error) {
	s, err := storeOf(c)
	if err != nil {
		return nil, err
	}
	return newBackend(s, config)
}

func newBackend(s *store.Store, config BackendConfig) (*Backend, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	b := &Backend{store: s, config: config}
	b.left.L = &b.mu
	b.breaker.threshold, b.breaker.cooldown = config.Breaker.Failures, store.Millis(config.Breaker.Cooldown)
	b.throttle.init(s.Clock(), config, b.resume)
	return b, nil
}

// Degrade turns the manual switch. While it is on, only loaders that are [Config.Essential] load. The others' loads are
// refused, queued ones included, so that their backups and fallbacks answer.
func (b *Backend) Degrade(on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.degraded = on; on {
		b.shed(errDegraded, func(j *job) bool { return !j.backend.essential })
	}
}

// BackendStats is a backend's state at one instant.
type BackendStats struct {
	Running  int   // loads in progress, without those in Nested
	Nested   int   // loads that have lent their place while they wait for another load
	Queued   int   // loads waiting for their turn, less those about to take the place of one that has ended
	Refused  int64 // loads refused so far, for any reason
	Trips    int64 // times that the breaker has opened
	Open     bool  // the breaker lets only probes through
	Degraded bool
}

// Stats returns the backend's figures, for all of its loaders together.
func (b *Backend) Stats() BackendStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	return BackendStats{
		Running: b.busy(func(j *job) bool { return j.waits == 0 }), Nested: b.lending, Queued: max(0, b.queued()-b.throttle.atMost(b.landing)),
		Refused: b.refused, Trips: b.breaker.trips, Open: b.breaker.open, Degraded: b.degraded,
	}
}

// The reasons for a refusal.
var (
	errOverload = errors.New("too many loads are waiting for it")
	errOpen     = errors.New("its circuit breaker is open")
	errDegraded = errors.New("its backend is degraded")
)

// A refusal is a backend's own [ErrUnavailable], as opposed to one that a source returns.
type refusal struct {
	backend string
	reason  error
}

func (r refusal) Error() string {
	if r.backend == "" {
		return fmt.Sprintf("%v: %v", ErrUnavailable, r.reason)
	}
	return fmt.Sprintf("%v: %q: %v", ErrUnavailable, r.backend, r.reason)
}

func (r refusal) Is(target error) bool { return target == ErrUnavailable || target == r.reason }
