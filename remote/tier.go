package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/fleet"
)

// Options configures a [Tier]. Each zero field means its default.
type Options struct {
	// Prefix begins every key and channel that the tier uses. Instances with the same one are a fleet. Default "seawall:".
	Prefix string
	// Budget is the longest wait for an answer from Redis, whatever the client's timeouts and retries. Default 250 ms.
	Budget time.Duration
	// Lease is how long the others wait for the load of an instance that has died. Default 2 s; at least 100 ms.
	Lease time.Duration
	// MaxStale is the longest that a local value stays fresh while this instance is out of touch with Redis, and so
	// hears of no invalidation. Default 10 s.
	MaxStale time.Duration
	// Retries is the number of invalidations that are kept while they cannot be sent. Past it they become one
	// invalidation of everything. Default 10,000.
	Retries int
	// Logger is told when Redis is lost and regained. Default [slog.Default].
	Logger *slog.Logger
}

func (o *Options) resolve() error {
	const shortestLease = 100 * time.Millisecond
	o.Prefix, o.Logger = cmp.Or(o.Prefix, "seawall:"), cmp.Or(o.Logger, slog.Default())
	return errors.Join(
		setting("Budget", &o.Budget, 250*time.Millisecond, time.Millisecond),
		setting("Lease", &o.Lease, 2*time.Second, shortestLease),
		setting("MaxStale", &o.MaxStale, 10*time.Second, time.Millisecond),
		setting("Retries", &o.Retries, 10_000, 1),
	)
}

func setting[T int | time.Duration](field string, value *T, standard, least T) error {
	if *value = cmp.Or(*value, standard); *value < least {
		return fmt.Errorf("%w: %s: must be at least %v, or zero for the default, not %v", errs.ErrInvalid, field, least, *value)
	}
	return nil
}

type handle = fleet.Handle

// Tier is one process's place in a fleet. Any number of loaders can share it. It is safe for concurrent use.
type Tier struct {
	handle
	client  redis.UniversalClient
	options Options

	life     context.Context // ends at Close
	end      context.CancelFunc
	loops    sync.WaitGroup
	close    func() error
	counts   counts
	nodes    nodes
	leases   leases
	stamps   stamps
	outbox   outbox
	audits   audits
	follower follower
	lobby    lobby
}

type counts struct{ roundTrips, failures, sent, received, gaps atomic.Int64 }

// New returns a tier on the Redis that client reaches. The caller closes the tier, and then the client.
//
// New waits up to a second for Redis. If that is down, the tier works without it until it is back.
func New(client redis.UniversalClient, options Options) (*Tier, error) {
	if err := errors.Join(checkClient(client), options.resolve()); err != nil {
		return nil, err
	}
	t := &Tier{client: client, options: options}
	t.handle = fleet.NewHandle((*service)(t))
	t.life, t.end = context.WithCancel(context.Background())
	t.close = sync.OnceValue(t.shutDown)
	t.nodes.pipes = map[*redis.Client]*pipe{}
	t.follower.start(t)
	t.loops.Go(t.renewLeases)
	t.loops.Go(func() { t.every(heartbeat, t.audit) })
	t.loops.Go(func() { t.every(idleAfter, func() { t.nodes.retire(false) }) })
	return t, nil
}

func checkClient(client redis.UniversalClient) error {
	if v := reflect.ValueOf(client); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("%w: client: is nil", errs.ErrInvalid)
	}
	if _, ring := client.(*redis.Ring); ring {
		return fmt.Errorf("%w: client: a Ring moves keys between servers, which brings back invalidated values; use Cluster", errs.ErrInvalid)
	}
	return nil
}

// Close sends what is still to be sent, gives up the leases of running loads and stops the tier. It returns
// guard.ErrNotPropagated if an invalidation was never sent. Loaders that still use the tier go on as if Redis were down.
func (t *Tier) Close() error { return t.close() }

func (t *Tier) shutDown() error {
	err := t.outbox.flush(t)
	if t.outbox.seal(); err == nil {
		err = t.outbox.flush(t)
	}
	t.abandonLeases()
	t.nodes.retire(true)
	t.end()
	t.loops.Wait()
	t.follower.stop()
	return err
}

// A service is a Tier as package guard sees it.
type service Tier

// Stats returns the tier's figures.
func (t *Tier) Stats() guard.TierStats {
	c := &t.counts
	return guard.TierStats{
		InTouch: t.follower.inTouch.Load(), Open: t.nodes.anyTripped(), RoundTrips: c.roundTrips.Load(), Failures: c.failures.Load(),
		Sent: c.sent.Load(), Received: c.received.Load(), Pending: t.outbox.size(), Gaps: c.gaps.Load(),
	}
}

// every calls f at each interval until the tier is closed.
func (t *Tier) every(interval time.Duration, f func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-t.life.Done():
			return
		case <-ticker.C:
			f()
		}
	}
}
