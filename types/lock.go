package types

import (
	"context"
	"time"

	"github.com/seawall/seawall/internal/lock"
)

// Locker gives out named locks, each for a limited time. A seawall.Cache is one, for the goroutines of its process.
// A remote.Tier is one for a fleet.
type Locker interface {
	// TryLock takes the lock for ttl, which must be positive. It returns ErrLocked if the lock is held.
	TryLock(ctx context.Context, name string, ttl time.Duration) (Lease, error)
	// Lock is TryLock that waits for the lock until ctx ends. ttl counts from when it is taken. Locks are not reentrant.
	Lock(ctx context.Context, name string, ttl time.Duration) (Lease, error)
}

// Lease is one owner's hold on a lock, until Unlock or the end of its TTL. It is safe for concurrent use.
type Lease interface {
	// Token returns a random string that no other lease has.
	Token() string
	// Fence returns a positive number above that of every earlier lease of the lock. An owner can be paused past its
	// TTL without knowing, so what the lock protects should refuse a number below the highest it has seen.
	Fence() int64
	// Renew makes the lease end ttl from now. It returns ErrLeaseLost if the lease has ended.
	Renew(ctx context.Context, ttl time.Duration) error
	// Unlock ends the lease. It returns ErrLeaseLost, and leaves a later owner alone, if the lease has ended already.
	Unlock(ctx context.Context) error
}

// Locks is the [Locker] that a seawall.Cache embeds.
//
// Locks are not among the cache's keys, so FlushAll and transactions leave them alone. They count towards its limits
// and are never evicted. Taking one can fail with ErrOutOfMemory, but Renew and Unlock need no room, and Unlock works
// with a context that has ended.
type Locks lock.Table

// TryLock takes the lock for ttl, which must be positive. It returns ErrLocked if the lock is held.
func (l *Locks) TryLock(ctx context.Context, name string, ttl time.Duration) (Lease, error) {
	return l.acquire(ctx, name, ttl, false)
}

// Lock is [Locks.TryLock] that waits, first come first served, until the lock is released or its lease ends. If it
// returns ctx's error, it has not taken the lock.
func (l *Locks) Lock(ctx context.Context, name string, ttl time.Duration) (Lease, error) {
	return l.acquire(ctx, name, ttl, true)
}

func (l *Locks) acquire(ctx context.Context, name string, ttl time.Duration, wait bool) (Lease, error) {
	lease, err := (*lock.Table)(l).Acquire(ctx, name, ttl, wait)
	if err != nil {
		return nil, err // not a Lease that holds a nil pointer
	}
	return lease, nil
}
