// Package seawall is a Redis-shaped cache that lives inside a Go program.
//
// [Open] gives a [Cache]. Its methods are Redis's commands, from [types.Commands]. [NewMap] adds a namespace of Go
// values beside those keys, and package guard adds loaders that shield a database. All of them share the cache's
// limits, eviction policy and clock.
//
// A write is visible when it returns, nothing is returned from its deadline on, and a call that fails changes nothing.
package seawall

import (
	"io"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/spaces"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/persist/disk"
	"github.com/seawall/seawall/types"
)

// KeepTTL is the TTL that keeps the one that the key has.
const KeepTTL = types.KeepTTL

// Cache is a store of keys, maps, loaders, channels and locks. It is safe for concurrent use.
type Cache struct {
	types.Commands
	types.Blocking
	types.Feeds
	*types.Locks

	state *state.State
	dir   *disk.Dir // nil without Options.Dir
}

// Open returns a cache: an empty one, or the one that Options.Dir holds. The caller must Close it.
func Open(options Options) (*Cache, error) { return open(options, nil) }

func open(options Options, backup io.Reader) (*Cache, error) {
	config, err := options.storeConfig()
	if err != nil {
		return nil, err
	}
	s := store.New(config)
	opened, err := spaces.Open(s, options.Pin)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		Commands: types.Commands(opened.Keys),
		Blocking: types.Blocking(opened.Keys),
		Feeds:    types.Feeds(opened.Keys),
		Locks:    (*types.Locks)(opened.Locks),
		state:    opened.State,
	}
	if err := c.recover(options, backup); err != nil {
		_ = s.Close() // it can only repeat err
		return nil, err
	}
	return c, nil
}

func (c *Cache) keys() keyspace.Handle { return keyspace.Handle(c.Commands) }

// Close cancels running loads, waits for the cache's own goroutines, makes its directory durable and frees its memory.
// It returns ErrPersist if the directory may lack something. Later calls of the cache, its maps and its loaders return
// [ErrClosed]. Closing again returns what the first call did.
func (c *Cache) Close() error { return c.keys().Store().Close() }
