package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/errs"
)

var (
	errBudget = fmt.Errorf("no answer from Redis within Budget: %w", context.DeadlineExceeded)
	errOpen   = errors.New("the last calls of Redis failed, so it is skipped for now")
)

// within is bounded under the budget, and the breaker of a key's node.
func within[T any](ctx context.Context, t *Tier, key string, op func(context.Context) (T, error)) (result T, err error) {
	breaker := &t.pipeFor(key).breaker
	switch {
	case t.life.Err() != nil:
		return result, errs.ErrClosed
	case !breaker.allow():
		return result, errOpen
	}
	result, err = bounded(ctx, t, t.options.Budget, op)
	if ctx.Err() == nil {
		breaker.report(!unanswered(err))
	}
	return result, err
}

// bounded returns what op does, or an error once ctx has ended, the tier is closed or the time is up; op may still take
// effect then. It runs on a goroutine of its own because go-redis, by default, does not let a context interrupt a read.
func bounded[T any](ctx context.Context, t *Tier, limit time.Duration, op func(context.Context) (T, error)) (none T, _ error) {
	type outcome struct {
		result T
		err    error
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errBudget)
	defer cancel()
	done := make(chan outcome, 1)
	go func() {
		result, err := op(ctx)
		done <- outcome{result, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o = outcome{none, context.Cause(ctx)}
	case <-t.life.Done():
		return none, errs.ErrClosed
	}
	t.noteResult(o.err)
	return o.result, o.err
}

// noteResult counts a call of Redis that has failed.
func (t *Tier) noteResult(err error) {
	if err != nil && !errors.Is(err, redis.Nil) && !errors.Is(err, context.Canceled) {
		t.counts.failures.Add(1)
		if cluster, ok := t.client.(*redis.ClusterClient); ok {
			cluster.ReloadState(t.life) // or it would go on calling a dead primary for a minute
		}
	}
}

// subscribe returns a subscription that lasts until end is called or the tier is closed.
func (t *Tier) subscribe(channel string) (_ *redis.PubSub, end func()) {
	subscription := t.client.Subscribe(t.life, channel)
	hangUp := func() { _ = subscription.Close() } // it fails if it was closed already
	stop := context.AfterFunc(t.life, hangUp)
	return subscription, func() {
		stop()
		hangUp()
	}
}

// unanswered tells a fault of the connection from an error that Redis replied with, which costs no time.
func unanswered(err error) bool {
	_, replied := errors.AsType[redis.Error](err)
	return err != nil && !replied
}

const (
	tripAfter = 3 // failures in a row
	cooldown  = time.Second
)

// A breaker spares callers the wait for a node that does not answer. Once tripped it lets one call through in each cooldown.
type breaker struct {
	mu       sync.Mutex
	failures int
	probeAt  time.Time
}

func (b *breaker) allow() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures < tripAfter {
		return true
	}
	now := time.Now()
	if now.Before(b.probeAt) {
		return false
	}
	b.probeAt = now.Add(cooldown)
	return true
}

func (b *breaker) report(answered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures++; answered {
		b.failures = 0
	} else {
		b.probeAt = time.Now().Add(cooldown)
	}
}

// tripped reports whether calls are being refused. Without calls that is soon unknown.
func (b *breaker) tripped() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures >= tripAfter && time.Since(b.probeAt) < cooldown
}
