package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the script
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/lock"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

const (
	// lockPoll is the longest time between a waiter's requests. It loses its place after four of them.
	lockPoll = 500 * time.Millisecond
	// lockPause is the shortest time between requests that nothing has prompted.
	lockPause = 20 * time.Millisecond
	// lockLinger is how long, beyond the budget, Redis remembers a lease that has ended.
	lockLinger = 10 * time.Second
)

//go:embed lock.lua
var lockSource string

var lockScript = redis.NewScript(lockSource)

var _ types.Locker = (*Tier)(nil)

// TryLock takes a lock of the whole fleet for ttl, which must be positive. It returns seawall.ErrLocked if the lock is
// held or waited for. After any other error the tier frees the lock, should Redis have granted it unheard.
//
// A failover or a restart of Redis can forget a lease and grant the lock again, so what the lock protects should check
// the lease's Fence.
func (t *Tier) TryLock(ctx context.Context, name string, ttl time.Duration) (types.Lease, error) {
	return t.acquire(ctx, name, ttl, (*claim).try)
}

// Lock is [Tier.TryLock] that waits until the lock is released or its lease ends, also while Redis is out of reach.
// Instances get the lock in turn, and the callers within one in their order. Once ctx has ended, Lock takes up to
// Budget more to leave the line.
func (t *Tier) Lock(ctx context.Context, name string, ttl time.Duration) (types.Lease, error) {
	return t.acquire(ctx, name, ttl, (*claim).wait)
}

func (t *Tier) acquire(ctx context.Context, name string, ttl time.Duration, take func(*claim, context.Context) error) (types.Lease, error) {
	if err := cmp.Or(lock.CheckTTL(ttl), ctx.Err()); err != nil {
		return nil, err
	}
	for {
		c := &claim{tier: t, name: name, token: rand.Text(), ttl: ttl}
		err := take(c, ctx)
		switch {
		case err == nil:
			return c, nil
		case errors.Is(err, errs.ErrLeaseLost):
			continue // it was granted unheard, and has run out since
		case errors.Is(err, errs.ErrLocked), !c.sent:
		case ctx.Err() == nil && t.life.Err() == nil:
			c.abandon() // Redis has just failed, and is not waited for again
		default:
			select {
			case <-c.abandon():
			case <-time.After(t.options.Budget):
			}
		}
		return nil, err
	}
}

// A claim is one token's bid for a lock, and then its [types.Lease].
type claim struct {
	tier        *Tier
	name, token string
	ttl         time.Duration
	steps       atomic.Int64
	released    atomic.Bool

	// Constant once the lock is taken.
	fence int64
	sent  bool // Redis may know the token
}

// A verdict is the script's reply.
type verdict struct {
	refusal error // ErrLocked, ErrLeaseLost or nil
	fence   int64
	left    time.Duration // until it is worth asking again
}

func (c *claim) key() string { return c.tier.options.Prefix + "lock:" + c.name }

// step numbers one step of the script, and returns what sends it.
func (c *claim) step(verb string, ttl time.Duration) func(context.Context) (verdict, error) {
	t, number := c.tier, c.steps.Add(1)
	return func(ctx context.Context) (verdict, error) {
		cmd := lockScript.Run(ctx, t.client, []string{c.key()}, verb, c.token, t.lockChannel(),
			number, store.Millis(ttl), lockPoll.Milliseconds(), (lockLinger + t.options.Budget).Milliseconds())
		if err := cmd.Err(); err != nil {
			return verdict{}, fmt.Errorf("seawall: lock %.64q: %w", c.name, err)
		}
		r := replyOf(cmd)
		v := verdict{fence: item[int64](r, 1), left: time.Duration(min(item[int64](r, 2), lockPoll.Milliseconds())) * time.Millisecond}
		switch item[string](r, 0) {
		case "done":
		case "lost":
			v.refusal = lock.Lost(c.name)
		default:
			v.refusal = lock.Held(c.name)
		}
		return v, nil
	}
}

// bid asks for the lock once. If that fails, it also says when to ask again.
func (c *claim) bid(ctx context.Context, verb string) (time.Duration, error) {
	if c.tier.life.Err() != nil {
		return 0, errs.ErrClosed
	}
	v, err := within(ctx, c.tier, c.key(), c.step(verb, c.ttl))
	if c.sent = c.sent || !errors.Is(err, errOpen); err != nil {
		return lockPoll, err
	}
	c.fence = v.fence
	return max(v.left, lockPause), v.refusal
}

func (c *claim) try(ctx context.Context) error {
	_, err := c.bid(ctx, "try")
	return err
}

// Token implements [types.Lease].
func (c *claim) Token() string { return c.token }

// Fence implements [types.Lease].
func (c *claim) Fence() int64 { return c.fence }

// Renew implements [types.Lease].
func (c *claim) Renew(ctx context.Context, ttl time.Duration) error {
	if err := cmp.Or(lock.CheckTTL(ttl), ctx.Err()); err != nil {
		return err
	}
	if c.released.Load() { // a failover could bring the lease back
		return lock.Lost(c.name)
	}
	v, err := within(ctx, c.tier, c.key(), c.step("renew", ttl))
	return cmp.Or(err, v.refusal)
}

// Unlock gets the same reply each time, as a resent command must, so only released tells the first call from the others.
func (c *claim) Unlock(ctx context.Context) error {
	v, err := within(context.WithoutCancel(ctx), c.tier, c.key(), c.step("release", 0))
	switch {
	case err != nil:
		if c.tier.life.Err() == nil {
			c.abandon()
		}
		return err
	case c.released.Swap(true):
		return lock.Lost(c.name)
	}
	return v.refusal
}

// abandon ends the token's lease, or its place in the line, in the background, and bars a bid that is still on its way.
// It tries once even if the tier is closed, and then ever more rarely for about the length of the lease.
func (c *claim) abandon() <-chan struct{} {
	const longestPause = 10 * lockPoll
	t, release, done := c.tier, c.step("release", 0), make(chan struct{})
	go func() {
		defer close(done)
		for began, pause := time.Now(), lockPause; ; pause = min(2*pause, longestPause) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(t.life), max(t.options.Budget, patience))
			_, err := release(ctx)
			if cancel(); !passing(err) || time.Since(began) > c.ttl {
				return
			}
			select {
			case <-t.life.Done():
				return
			case <-time.After(pause):
			}
		}
	}()
	return done
}

// passing reports whether a call of Redis failed in a way that an outage or a failover explains.
func passing(err error) bool {
	if errors.Is(err, errs.ErrClosed) || errors.Is(err, redis.ErrClosed) {
		return false
	}
	codes := []string{"LOADING", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK", "BUSY", "NOREPLICAS"}
	return unanswered(err) || slices.ContainsFunc(codes, func(code string) bool { return redis.HasErrorPrefix(err, code) })
}
