package keyspace

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
)

// Wait describes a call that blocks.
type Wait struct {
	Kind  cell.Kind // what a key must hold to be worth another try
	Keys  []string  // the keys whose changes are awaited
	Other []string  // any others that Try opens
	Eager bool      // try again also when a key is deleted or takes another kind
	// Try runs as one atomic command, perhaps on a writer's goroutine. It reports whether the wait is over. An error
	// ends the wait too, and undoes what Try did. It never runs after Block has returned.
	Try func(Handle) (done bool, err error)
}

// A waiter is a blocked call. Its state changes only while the shards of all its keys are held, so a result is either
// taken and returned, or not taken.
type waiter struct {
	Wait
	ctx     context.Context
	shards  shardSet
	arrival uint64
	lines   []*line
	signal  chan struct{} // it has its result, or should try again

	mu      sync.Mutex  // held during its turn, for a waiter that gives up because it cannot have the shards
	over    atomic.Bool // err is its result
	err     error
	receipt receipt // of the try that ended the wait
}

func (w *waiter) wake() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

// Block calls wait.Try until it is done or ctx ends: once now, then whenever one of the keys has changed. The writer
// makes those calls before it returns. No call is made while an earlier waiter on any of the keys is due for one.
func (h Handle) Block(ctx context.Context, wait Wait) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if h.ks.store.InHolding() {
		return errBlocksHolder
	}
	w, err := h.ks.arrive(ctx, wait)
	if w == nil {
		return err
	}
	for !w.over.Load() {
		select {
		case <-w.signal:
		case <-ctx.Done():
		case <-h.ks.closing:
			w.abandon(errs.ErrClosed)
		}
		s := server{ks: h.ks, self: w}
		if err := s.giveTurn(w); err != nil {
			w.abandon(err)
		}
		s.run()
	}
	return cmp.Or(w.err, h.ks.await(w.receipt))
}

// NobodyWaits reports whether a blocking call that begins now may take from key as a plain command does, which costs
// less than a try: the call is allowed, and nobody is ahead of it.
func (h Handle) NobodyWaits(ctx context.Context, key string) bool {
	hash := h.ks.hash(key)
	sh := h.ks.space.Shard(hash)
	if ctx.Err() != nil || h.ks.store.InHolding() || sh.Lock() != nil {
		return false
	}
	defer sh.Unlock()
	l := (*h.ks.linesOf(hash))[key]
	return l == nil || len(l.waiters) == 0
}

// arrive makes the first try, and returns a waiter unless that ended the call.
func (ks *Keyspace) arrive(ctx context.Context, wait Wait) (_ *waiter, err error) {
	tx := ks.newTx()
	tx.add(wait.Keys)
	tx.add(wait.Other)
	defer tx.end(&err)
	if err := tx.begin(); err != nil {
		return nil, err
	}
	behind := slices.ContainsFunc(wait.Keys, func(key string) bool {
		l := (*ks.linesOf(ks.hash(key)))[key]
		return l != nil && ks.due(l) != nil
	})
	if !behind {
		if over, err := tx.try(wait); over {
			return nil, err
		}
	}
	w := &waiter{Wait: wait, ctx: ctx, shards: tx.held, signal: make(chan struct{}, 1)}
	if ks.enlist(w); behind {
		w.wake()
	} else {
		w.passTurn()
	}
	return w, nil
}

// try makes a waiter's try the whole transaction.
func (tx *Tx) try(wait Wait) (over bool, err error) {
	tx.awaited = wait.Keys
	over, err = wait.Try(tx.handle())
	err = tx.commit(err)
	return over || err != nil, err
}

// abandon ends the wait with err, unless it is over.
func (w *waiter) abandon(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over.Load() {
		w.err = err
		w.over.Store(true)
	}
}
