package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"github.com/seawall/seawall/internal/errs"
)

// lockQuiet is how long the waiters' subscription lasts without a message, or without a waiter.
const lockQuiet = 5 * time.Second

// A lobby is where this instance's callers wait for locks. Only the first for each lock talks to Redis, and one
// subscription wakes them all. They also poll, so a lost message costs time and nothing else.
type lobby struct {
	mu        sync.Mutex
	lines     map[string]*lockLine     // by name
	bidders   map[string]chan struct{} // what wakes the first of each line, by token
	listening bool
	emptied   time.Time // when a line last ended
}

type lockLine struct {
	turn   *semaphore.Weighted // first come, first served
	people int
}

func (t *Tier) lockChannel() string { return t.options.Prefix + "locks" }

// wait bids until the claim has the lock, or never will.
func (c *claim) wait(ctx context.Context) error {
	t, l := c.tier, &c.tier.lobby
	line := l.enter(c.name)
	defer l.leave(c)
	if err := line.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer line.turn.Release(1)
	wakeup := l.expect(c.token)
	var outage error // why the last bid went unanswered
	for ctx.Err() == nil {
		pause, err := c.bid(ctx, "wait")
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errs.ErrLocked):
			outage = nil
			l.listen(t)
		case ctx.Err() != nil:
		case errors.Is(err, errs.ErrLeaseLost), !passing(err):
			return err
		default:
			outage = err
		}
		select {
		case <-wakeup:
		case <-time.After(pause):
		case <-ctx.Done():
		case <-t.life.Done():
			return errs.ErrClosed
		}
	}
	if outage != nil {
		return fmt.Errorf("%w while Redis was failing: %s", ctx.Err(), outage.Error())
	}
	return ctx.Err()
}

func (l *lobby) enter(name string) *lockLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines == nil {
		l.lines, l.bidders = map[string]*lockLine{}, map[string]chan struct{}{}
	}
	line := l.lines[name]
	if line == nil {
		line = &lockLine{turn: semaphore.NewWeighted(1)}
		l.lines[name] = line
	}
	line.people++
	return line
}

func (l *lobby) expect(token string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bidders[token] = make(chan struct{}, 1)
	return l.bidders[token]
}

func (l *lobby) leave(c *claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.bidders, c.token)
	line := l.lines[c.name]
	if line.people--; line.people == 0 {
		delete(l.lines, c.name)
		l.emptied = time.Now()
	}
}

// listen starts a subscription unless there is one. Each refused bid calls it, which replaces one that has ended.
func (l *lobby) listen(t *Tier) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listening {
		return
	}
	l.listening = true
	go func() {
		subscription, end := t.subscribe(t.lockChannel())
		defer end()
		for l.hear(subscription.ReceiveTimeout(t.life, lockQuiet)) {
		}
	}()
}

// hear wakes whom a subscription's news concerns, and reports whether to go on listening.
func (l *lobby) hear(received any, err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m := received.(type) {
	case *redis.Message:
		nudge(l.bidders[m.Payload])
	case *redis.Subscription: // anybody's turn may have come before it began
		for _, bidder := range l.bidders {
			nudge(bidder)
		}
	}
	l.listening = err == nil && (len(l.lines) > 0 || time.Since(l.emptied) < lockQuiet)
	return l.listening
}
