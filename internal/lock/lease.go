// Package lock has a cache's named locks.
//
// Their state is string keys in a keyspace of their own, all pinned:
//
//	"lock:" + name   the owner's token, until the lease ends
//	"fence"          the last fencing number of any lock, as 8 bytes, big-endian
//
// Who waits is not part of that state: see Table.
package lock

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

const (
	keyPrefix = "lock:"
	fenceKey  = "fence"
)

// Lease implements types.Lease.
type Lease struct {
	table       *Table
	name, token string
	fence       int64
}

// CheckTTL refuses a time that no lease can have.
func CheckTTL(ttl time.Duration) error {
	if ttl <= 0 {
		return fmt.Errorf("%w: a lease's TTL must be positive, not %v", errs.ErrInvalid, ttl)
	}
	return nil
}

// Held returns the ErrLocked of a lock.
func Held(name string) error { return fmt.Errorf("%w: %.64q has another owner", errs.ErrLocked, name) }

// Lost returns the ErrLeaseLost of a lock.
func Lost(name string) error { return fmt.Errorf("%w: lock %.64q", errs.ErrLeaseLost, name) }

// take gives a free lock a new owner. For one that is held it returns no lease, and the holder's deadline.
func (t *Table) take(name string, ttl time.Duration) (lease *Lease, heldUntil int64, err error) {
	key := keyPrefix + name
	err = t.keys.Atomically([]string{key, fenceKey}, func(h keyspace.Handle) (err error) {
		var k keyspace.Key
		if err := k.Open(h, key, keyspace.Peek); err != nil {
			return err
		}
		defer k.Close(&err)
		if k.Exists() {
			heldUntil = k.Deadline()
			return nil
		}
		lease = &Lease{table: t, name: name, token: rand.Text()}
		if lease.fence, err = nextFence(h); err != nil {
			return err
		}
		return k.SetString(lease.token, k.Now()+store.Millis(ttl))
	})
	if err != nil {
		return nil, 0, err
	}
	return lease, heldUntil, nil
}

// nextFence is never below the time in microseconds, so the numbers also rise across a restart that forgot the last.
func nextFence(h keyspace.Handle) (fence int64, err error) {
	var k keyspace.Key
	if err := k.Open(h, fenceKey, keyspace.Peek); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	last, _ := k.View() // empty before the first lease
	fence = max(FenceOf(last)+1, k.Now()*1000)
	return fence, k.SetString(string(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(fence))), store.Never)
}

// NameOf returns the name of the lock that a stored key stands for. It reports false for the key of the fencing number.
func NameOf(key string) (name string, ok bool) { return strings.CutPrefix(key, keyPrefix) }

// FenceOf decodes the stored fencing number.
func FenceOf(value string) int64 {
	var raw [8]byte
	copy(raw[:], value)
	return int64(binary.BigEndian.Uint64(raw[:]))
}

// Token returns the owner's token.
func (l *Lease) Token() string { return l.token }

// Fence returns the fencing number.
func (l *Lease) Fence() int64 { return l.fence }

// Renew makes the lease end ttl from now.
func (l *Lease) Renew(ctx context.Context, ttl time.Duration) error {
	if err := CheckTTL(ttl); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.change(func(k *keyspace.Key) { k.SetDeadline(k.Now() + store.Millis(ttl)) })
}

// Unlock frees the lock, whether or not the context has ended.
func (l *Lease) Unlock(context.Context) error {
	return l.change(func(k *keyspace.Key) { k.Delete() })
}

// change edits the lock's key if the lease still holds it, and then attends to those who wait. No edit needs room.
func (l *Lease) change(edit func(*keyspace.Key)) (err error) {
	t := l.table
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.serve(l.name)
	var k keyspace.Key
	if err := k.Open(t.keys, keyPrefix+l.name, keyspace.Peek); err != nil {
		return err
	}
	defer k.Close(&err)
	if token, err := k.View(); err != nil || token != l.token {
		return Lost(l.name)
	}
	edit(&k)
	return nil
}
