package types

import (
	"time"

	"github.com/seawall/seawall/internal/keyspace"
)

// Get returns the string at key. It returns ErrNotFound if the key is missing.
func (c Commands) Get(key string) (string, error) { return keyspace.Handle(c).Get(key) }

// Set stores value at key, in the place of a value of any type. A ttl of 0 is no expiry, and [KeepTTL] keeps the key's.
func (c Commands) Set(key, value string, ttl time.Duration) (err error) {
	if err := checkTTL(ttl); err != nil {
		return err
	}
	k, err := c.open(key, keyspace.Write)
	if err != nil {
		return err
	}
	defer k.Close(&err)
	return k.SetString(value, deadlineAfter(&k, ttl))
}
