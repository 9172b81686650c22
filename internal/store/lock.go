package store

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/spin"
)

// A shard is locked in one of two ways. Lock is for a short change, during which nothing waits for another shard. Hold
// is for a change of several keys that must appear at once: holders take their shards in order, may keep them while a
// user's function runs, and send lock-free readers to the lock.

var errHeld = fmt.Errorf("%w: a transaction's function must use its Tx, not the Cache", errs.ErrReentrant)

// Lock locks the shard. It fails if the space is closed, or if the wait might never end because the caller is itself
// inside RunHolding.
func (sh *Shard) Lock() error {
	if !sh.mu.TryLock() && !sh.await() {
		return errHeld
	}
	if sh.space.Closed() {
		sh.mu.Unlock()
		return errs.ErrClosed
	}
	return nil
}

// await locks a shard that somebody else has, unless that may be the caller.
func (sh *Shard) await() bool {
	if sh.spin() {
		return true
	}
	if sh.space.store.InHolding() {
		return sh.lockUnlessHeld()
	}
	sh.mu.Lock()
	return true
}

// lockUnlessHeld waits for short changes, but not for a holder.
func (sh *Shard) lockUnlessHeld() bool {
	for !spin.Try(&sh.mu) {
		if sh.seq.Load()&1 != 0 {
			return false
		}
		runtime.Gosched()
	}
	return true
}

// Unlock ends Lock, after a change that added nothing. After any other, use Release.
func (sh *Shard) Unlock() {
	sh.Publish()
	sh.mu.Unlock()
}

// Hold is Lock for a change of several keys.
func (sh *Shard) Hold() error {
	err := sh.Lock()
	if err == nil {
		sh.Upgrade()
	}
	return err
}

// HoldAsFirst is Hold for a caller that no holder of this shard can be waiting for, even if it is inside RunHolding.
// It does not ask whether the space is closed.
func (sh *Shard) HoldAsFirst() {
	sh.mu.Lock()
	sh.Upgrade()
}

// Upgrade turns Lock into Hold.
func (sh *Shard) Upgrade() { sh.seq.Add(1) }

// Downgrade turns Hold into Lock.
func (sh *Shard) Downgrade() { sh.seq.Add(1) }

// Unhold ends Hold. After the last one, call Space.MakeRoom.
func (sh *Shard) Unhold() {
	sh.Publish()
	sh.Downgrade()
	sh.mu.Unlock()
}

// Sequence lets a reader do without the lock: what it read is valid if Sequence was even before and the same after.
func (sh *Shard) Sequence() uint64 { return sh.seq.Load() }

// RunHolding calls a user's function while the caller holds shards.
func (s *Store) RunHolding(fn func() error) error {
	s.holders.Add(1)
	defer s.holders.Add(-1)
	return callHolding(fn)
}

// InHolding reports whether the caller is inside RunHolding. It is slow while anybody is.
func (s *Store) InHolding() bool { return s.holders.Load() > 0 && holding.onStack() }

// CheckNotHolding returns ErrReentrant inside RunHolding, for a call that waits for every shard.
func (s *Store) CheckNotHolding() error {
	if s.InHolding() {
		return errHeld
	}
	return nil
}

// A frame is the return address inside a function that calls users' code. Finding it on the stack shows that the
// goroutine is inside such a call, which costs the call itself nothing.
type frame uintptr

var holding, computing = frameOf(callHolding), frameOf(callComputing)

//go:noinline
func callHolding(fn func() error) error { return fn() }

//go:noinline
func callComputing(fn func() error) error { return fn() }

func frameOf(call func(func() error) error) frame {
	var pc [1]uintptr
	_ = call(func() error {
		runtime.Callers(2, pc[:])
		return nil
	})
	return frame(pc[0])
}

func (f frame) onStack() bool {
	var pcs [64]uintptr
	for skip := 0; ; skip += len(pcs) {
		n := runtime.Callers(skip, pcs[:])
		if found := slices.Contains(pcs[:n], uintptr(f)); found || n < len(pcs) {
			return found
		}
	}
}
