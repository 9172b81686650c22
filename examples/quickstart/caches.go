package main

import (
	"context"
	"sync"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
)

const ttl = 5 * time.Minute

// userCache is what the service reads its users from.
type userCache interface {
	Get(ctx context.Context, id int64) (user, error)
	Close() error
}

// An opener makes an empty cache. It takes a clock only so that the scenarios can skip ahead in time.
type opener func(ctx context.Context, db *database, clock expire.Clock) (userCache, error)

var contenders = []struct {
	name string
	open opener
}{
	{"plain cache", openPlain},
	{"Seawall", openSeawall},
}

type seawallCache struct {
	*guard.Loader[int64, user]
	cache *seawall.Cache
}

func openSeawall(ctx context.Context, db *database, clock expire.Clock) (userCache, error) {
	return newSeawall(ctx, db, clock, ttl)
}

func newSeawall(ctx context.Context, db *database, clock expire.Clock, ttl time.Duration) (*seawallCache, error) {
	cache, err := seawall.Open(seawall.Options{MaxMemory: 64 << 20, Clock: clock})
	if err != nil {
		return nil, err
	}
	// Name, Load and TTL are enough to share concurrent loads of a key and to run at most 64 loads at once.
	users, err := guard.New(cache, guard.Config[int64, user]{
		Name:   "user",
		Load:   db.UserByID,
		TTL:    ttl,
		Backup: time.Hour,                               // an expired user still answers if the database cannot
		Bloom:  guard.Bloom[int64]{Keys: db.AllUserIDs}, // most ids that do not exist never reach the database
	})
	if err == nil {
		err = users.Ready(ctx) // optional: until the filter is built, it lets every id through
	}
	if err != nil {
		cache.Close()
		return nil, err
	}
	return &seawallCache{users, cache}, nil
}

// Close closes the cache, and its loader with it.
func (c *seawallCache) Close() error { return c.cache.Close() }

// plainCache is the usual cache-aside: look in a map, and on a miss query the database and keep the answer.
type plainCache struct {
	db    *database
	clock expire.Clock

	mu      sync.Mutex
	entries map[int64]plainEntry
}

type plainEntry struct {
	user    user
	expires time.Time
}

func openPlain(_ context.Context, db *database, clock expire.Clock) (userCache, error) {
	return &plainCache{db: db, clock: clock, entries: map[int64]plainEntry{}}, nil
}

func (c *plainCache) Get(ctx context.Context, id int64) (user, error) {
	c.mu.Lock()
	e, ok := c.entries[id]
	c.mu.Unlock()
	if ok && c.clock.Now().Before(e.expires) {
		return e.user, nil
	}

	u, err := c.db.UserByID(ctx, id)
	if err != nil {
		return user{}, err
	}
	c.mu.Lock()
	c.entries[id] = plainEntry{u, c.clock.Now().Add(ttl)}
	c.mu.Unlock()
	return u, nil
}

func (c *plainCache) Close() error { return nil }
