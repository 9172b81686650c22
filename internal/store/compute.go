package store

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/seawall/seawall/internal/errs"
)

// A claim keeps other writers off one key while a user's function computes its next value with no lock held.
type claim struct {
	hash   uint64
	done   chan struct{} // made by the first writer that waits
	voided bool          // the table was cleared, which counts as coming just after the result was stored
}

type claims []claim

func (c claims) index(hash uint64) int {
	return slices.IndexFunc(c, func(c claim) bool { return c.hash == hash })
}

func (c claims) void() {
	for i := range c {
		c[i].voided = true
	}
}

// nestedWait is how long a call from inside Compute or a transaction waits for a claim, which may be its own.
const nestedWait = time.Second

var errClaimed = fmt.Errorf("%w: the key is being computed, perhaps by the function that made this call", errs.ErrReentrant)

// lockKey locks the key's shard at a moment when the key has no claim.
func (t *Table[K, V]) lockKey(hash uint64) (*Shard, error) {
	const yields = 8 // most claims end sooner than a sleep would
	sh, claims := t.space.Shard(hash), &t.claims[t.space.Index(hash)]
	for try := 0; ; try++ {
		if err := sh.Lock(); err != nil {
			return nil, err
		}
		i := claims.index(hash)
		if i < 0 {
			return sh, nil
		}
		if try < yields {
			sh.Unlock()
			runtime.Gosched()
			continue
		}
		c := &(*claims)[i]
		if c.done == nil {
			c.done = make(chan struct{})
		}
		done := c.done
		sh.Unlock()
		var giveUp <-chan time.Time
		if computing.onStack() || holding.onStack() {
			giveUp = time.After(nestedWait)
		}
		select {
		case <-done:
		case <-giveUp:
			return nil, errClaimed
		}
	}
}

// Outcome is what the function given to Compute decided.
type Outcome[V any] struct {
	Store, Delete bool
	Value         V
	Deadline      int64
}

// Compute calls fn once with the key's live entry, or nil, and carries out its outcome. No other write of the key comes
// between the two. If fn fails or panics, nothing changes.
func (t *Table[K, V]) Compute(key K, fn func(old *Entry[K, V]) (Outcome[V], error)) (err error) {
	hash := t.Hash(key)
	sh, err := t.lockKey(hash)
	if err != nil {
		return err
	}
	claims := &t.claims[t.space.Index(hash)]
	*claims = append(*claims, claim{hash: hash})
	old := t.live(sh, hash, key)
	sh.Unlock()

	var (
		next   *Entry[K, V]
		remove bool
	)
	defer func() {
		sh.mu.Lock()
		i := claims.index(hash)
		c := (*claims)[i]
		*claims = slices.Delete(*claims, i, i+1)
		if c.done != nil {
			close(c.done)
		}
		switch now := t.Find(hash, key); { // old may have expired or been evicted meanwhile
		case t.Closed():
			err = errs.ErrClosed
		case next != nil && !c.voided:
			err = t.store(sh, hash, now, next)
			return
		case remove && now != nil:
			err = t.remove(sh, hash, now)
			return
		}
		sh.Unlock()
	}()
	return callComputing(func() error {
		outcome, err := fn(old)
		if err != nil {
			return err
		}
		if remove = outcome.Delete; outcome.Store {
			e, err := t.newEntry(key, outcome.Value, outcome.Deadline)
			if err != nil {
				return err
			}
			next = e
		}
		return nil
	})
}
