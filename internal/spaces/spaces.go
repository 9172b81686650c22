// Package spaces opens the namespaces that every cache has, so that whoever reads a directory finds the same ones.
package spaces

import (
	"slices"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/lock"
	"github.com/seawall/seawall/internal/pubsub"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
)

// Spaces is a store's first database and its locks, and the state that persistence sees of them.
type Spaces struct {
	Keys  keyspace.Handle
	Locks *lock.Table
	State *state.State
}

// Open opens them in a new store. Keys with one of the prefixes in pins are never evicted.
func Open(s *store.Store, pins []string) (Spaces, error) {
	keys, err := keyspace.New(s, keyspace.Config{Label: keyspace.LabelOf(0), Pins: slices.Clone(pins), Broker: new(pubsub.Broker)})
	if err != nil {
		return Spaces{}, err
	}
	locks, err := lock.New(s)
	if err != nil {
		return Spaces{}, err
	}
	return Spaces{keys, locks, state.New(s, keys, locks.Keys())}, nil
}
