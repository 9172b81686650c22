package types

import (
	"time"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// Get returns the string at key. It returns ErrNotFound if the key is missing.
func (c Commands) Get(key string) (string, error) { return keyspace.Handle(c).Get(key) }

// Set stores value at key, in the place of a value of any type. A ttl of 0 is no expiry, and [KeepTTL] keeps the key's.
func (c Commands) Set(key, value string, ttl time.Duration) error {
	switch {
	case ttl > 0:
		return keyspace.Handle(c).Set(key, value, store.Millis(ttl))
	case ttl == 0:
		return keyspace.Handle(c).Set(key, value, 0)
	}
	_, err := c.SetArgs(key, value, SetArgs{TTL: ttl})
	return err
}
