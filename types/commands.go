// Package types is the typed API of a cache: Redis's commands as the methods of [Commands], and [Map].
//
// Methods carry Redis's command names as go-redis spells them. Strings are binary-safe, counts are int64, and every
// method returns an error last. A call that fails changes nothing.
package types

import (
	"fmt"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// Commands has a method for each Redis command. A seawall.Cache and a seawall.Tx each embed one, so a function that
// takes Commands works with either. It is cheap to copy. Only a cache makes one: the zero value is not usable.
type Commands keyspace.Handle

// KeepTTL is the TTL that keeps the one that the key has.
const KeepTTL time.Duration = -1

func (c Commands) open(k *keyspace.Key, key string, access keyspace.Access) error {
	return k.Open(keyspace.Handle(c), key, access)
}

// atomically runs fn as one command on several keys. fn uses the Commands it is given; an error undoes what it did.
func (c Commands) atomically(keys []string, fn func(Commands) error) error {
	return keyspace.Handle(c).Atomically(keys, func(h keyspace.Handle) error { return fn(Commands(h)) })
}

// checkTTL accepts a lifetime, 0 for none, and KeepTTL.
func checkTTL(ttl time.Duration) error {
	if ttl < KeepTTL {
		return fmt.Errorf("%w: TTL %v is negative; use 0 for no expiry", errs.ErrInvalid, ttl)
	}
	return nil
}

// deadlineAfter turns a TTL that passed checkTTL into a deadline for k.
func deadlineAfter(k *keyspace.Key, ttl time.Duration) int64 {
	switch ttl {
	case 0:
		return store.Never
	case KeepTTL:
		return k.Deadline()
	}
	return k.Now() + store.Millis(ttl)
}
