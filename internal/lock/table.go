package lock

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

var errWaitsInTx = fmt.Errorf("%w: a transaction's function must not wait for a lock", errs.ErrReentrant)

// Table is the locks of one store. Whoever finds a lock free, be it the owner that releases it, the timer of its lease
// or a newcomer, first gives it to the oldest waiter. That happens under mu, so nobody jumps the line, and a waiter
// that gives up either has the lock or never will.
type Table struct {
	keys keyspace.Handle

	mu    sync.Mutex // comes before the shard's
	lines map[string]*line
}

// A line is those who wait for one lock. It is never empty.
type line struct {
	waiters list.List // of *waiter
	timer   expire.Timer
}

type waiter struct {
	ctx   context.Context
	ttl   time.Duration
	lease *Lease
	err   error
	done  chan struct{} // closed once it has left the line with lease or err
}

// New opens the locks of a store.
func New(s *store.Store) (*Table, error) {
	keys, err := keyspace.New(s, keyspace.Config{Label: "locks", Internal: true})
	if err != nil {
		return nil, err
	}
	t := &Table{keys: keys, lines: map[string]*line{}}
	_, err = s.OnClose(t.close)
	return t, err
}

// Keys returns the keyspace that holds the locks' state.
func (t *Table) Keys() keyspace.Handle { return t.keys }

func (t *Table) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, l := range t.lines {
		for l.waiters.Len() > 0 {
			t.dismiss(name, l.waiters.Front(), nil, errs.ErrClosed)
		}
	}
	t.lines = nil
}

// Acquire takes a lock. If that is held it waits, or without wait returns ErrLocked.
func (t *Table) Acquire(ctx context.Context, name string, ttl time.Duration, wait bool) (*Lease, error) {
	if err := CheckTTL(ttl); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lease, place, err := t.takeOrJoin(ctx, name, ttl, wait)
	if place == nil {
		return lease, err
	}
	w, _ := place.Value.(*waiter)
	select {
	case <-w.done:
	case <-ctx.Done():
		t.mu.Lock()
		defer t.mu.Unlock()
		if w.lease == nil && w.err == nil {
			t.dismiss(name, place, nil, ctx.Err())
		}
	}
	return w.lease, w.err
}

func (t *Table) takeOrJoin(ctx context.Context, name string, ttl time.Duration, wait bool) (*Lease, *list.Element, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		return nil, nil, errs.ErrClosed
	}
	t.serve(name)
	l := t.lines[name]
	if l == nil {
		if lease, _, err := t.take(name, ttl); lease != nil || err != nil {
			return lease, nil, err
		}
	}
	switch {
	case !wait:
		return nil, nil, Held(name)
	case t.keys.Store().InHolding():
		return nil, nil, errWaitsInTx
	case l == nil:
		l = new(line)
		t.lines[name] = l
		defer t.serve(name) // sets the timer
	}
	return nil, l.waiters.PushBack(&waiter{ctx: ctx, ttl: ttl, done: make(chan struct{})}), nil
}

// serve gives a free lock to its oldest waiter. If any are left, it runs again when the lease ends.
func (t *Table) serve(name string) {
	for l := t.lines[name]; l != nil && l.waiters.Len() > 0; {
		place := l.waiters.Front()
		w, _ := place.Value.(*waiter)
		if err := w.ctx.Err(); err != nil {
			t.dismiss(name, place, nil, err)
		} else if lease, heldUntil, err := t.take(name, w.ttl); lease != nil || err != nil {
			t.dismiss(name, place, lease, err)
		} else if t.serveAt(name, l, heldUntil) {
			return
		}
	}
}

// serveAt sets the line's timer. It returns false if the clock reached deadline before that was done.
func (t *Table) serveAt(name string, l *line, deadline int64) bool {
	s := t.keys.Store()
	wait := store.TimeLeft(min(s.Now(), deadline), deadline)
	if l.timer != nil {
		l.timer.Reset(wait)
	} else {
		l.timer = s.Clock().AfterFunc(wait, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.serve(name)
		})
	}
	return s.Now() < deadline
}

// dismiss takes a waiter out of its line with its result.
func (t *Table) dismiss(name string, place *list.Element, lease *Lease, err error) {
	l := t.lines[name]
	w, _ := l.waiters.Remove(place).(*waiter)
	w.lease, w.err = lease, err
	close(w.done)
	if l.waiters.Len() == 0 {
		delete(t.lines, name)
		if l.timer != nil {
			l.timer.Stop()
		}
	}
}
