package keyspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
	// ends the wait too, and undoes what Try did.
	Try func(Handle) (done bool, err error)
}

// A waiter is a blocked call. Its state changes only while the shards of all its keys are held, so a result is either
// taken and returned, or not taken.
type waiter struct {
	Wait
	locks   []string
	arrival uint64
	lines   []*line
	err     error
	over    atomic.Bool   // err is its result
	signal  chan struct{} // it has its result, or should try again
}

func (w *waiter) wake() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

// Block calls wait.Try until it is done or ctx ends: once now, then whenever one of the keys has changed. The writer
// makes those calls before it returns, for the waiters in their order of arrival.
func (h Handle) Block(ctx context.Context, wait Wait) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if h.ks.store.InHolding() {
		return errBlocksHolder
	}
	w := &waiter{Wait: wait, locks: slices.Concat(wait.Keys, wait.Other)}
	var behind []*line // they have something for earlier waiters, who go first
	err := h.Atomically(w.locks, func(h Handle) error {
		for _, key := range wait.Keys {
			if l := (*h.ks.linesOf(h.ks.hash(key)))[key]; l != nil && l.pending > 0 {
				l.pending++
				behind = append(behind, l)
			}
		}
		if behind == nil {
			if done, err := wait.Try(h); done || err != nil {
				return err
			}
		}
		h.ks.enlist(w)
		return nil
	})
	if err != nil || w.signal == nil {
		return err
	}
	for _, l := range behind {
		h.ks.serve(l)
		w.wake()
	}
	for {
		var cause error
		select {
		case <-w.signal:
		case <-ctx.Done():
			cause = ctx.Err()
		case <-h.ks.closing:
			cause = errs.ErrClosed
		}
		if over, err := h.ks.attempt(w, nil, cause); over {
			return w.err
		} else if err != nil {
			return err
		}
	}
}

func (ks *Keyspace) enlist(w *waiter) {
	w.arrival, w.signal = ks.arrivals.Add(1), make(chan struct{}, 1)
	w.lines = make([]*line, 0, len(w.Keys))
	for _, key := range w.Keys {
		if l := ks.join(key); len(l.waiters) == 0 || l.waiters[len(l.waiters)-1] != w {
			l.waiters, w.lines = append(l.waiters, w), append(w.lines, l)
			if w.Eager {
				l.eager++
			}
		}
	}
}

func (ks *Keyspace) delist(w *waiter) {
	for _, l := range w.lines {
		if i := l.from(w.arrival); i == 0 {
			l.waiters[0], l.waiters = nil, l.waiters[1:]
		} else {
			l.waiters = slices.Delete(l.waiters, i, i+1)
		}
		if w.Eager {
			l.eager--
		}
		ks.tidy(l)
	}
}

// from returns the index of the first waiter that did not arrive before arrival.
func (l *line) from(arrival uint64) int {
	i, _ := slices.BinarySearchFunc(l.waiters, arrival, func(w *waiter, arrival uint64) int { return cmp.Compare(w.arrival, arrival) })
	return i
}

// attempt gives a waiter its turn, or ends its wait with cause. serving is the line whose waiters are being served.
func (ks *Keyspace) attempt(w *waiter, serving *line, cause error) (over bool, err error) {
	if w.over.Load() {
		return true, nil
	}
	tx, err := ks.begin(ks.shardsOf(w.locks))
	if err != nil {
		return w.over.Load(), err
	}
	defer tx.end()
	if w.over.Load() {
		return true, nil
	}
	if tx.serving = serving; cause == nil {
		cause = tx.commit(func(h Handle) (err error) {
			over, err = w.Try(h)
			return err
		})
	}
	if over = over || cause != nil; over {
		ks.delist(w)
		w.err = cause
		w.over.Store(true)
		w.wake()
	}
	return over, nil
}

// serve gives a line's waiters their turns, until the key has nothing more for them. No shard is locked.
func (ks *Keyspace) serve(l *line) {
	for arrival := uint64(0); ; {
		w, err := ks.nextToServe(l, arrival)
		if w != nil {
			arrival = w.arrival + 1
			_, err = ks.attempt(w, l, nil)
		}
		if errors.Is(err, errs.ErrReentrant) {
			go ks.serve(l) // the writer is inside a transaction that may hold what the waiter needs
		}
		if w == nil || err != nil {
			return
		}
	}
}

func (ks *Keyspace) nextToServe(l *line, arrival uint64) (*waiter, error) {
	sh := ks.space.Shard(l.hash)
	if err := sh.Lock(); err != nil {
		return nil, err
	}
	defer sh.Unlock()
	if kind := kindOf(find(sh, l.hash, l.key)); kind != cell.None || l.eager > 0 {
		for _, w := range l.waiters[l.from(arrival):] {
			if w.Kind == kind || w.Eager {
				return w, nil
			}
		}
	}
	l.pending--
	return nil, nil
}
