// Package seawalltest gives a unit test a cache that is also a Redis server, with a clock that the test can move.
//
//	func TestSession(t *testing.T) {
//		cache := seawalltest.New(t)
//		client := redis.NewClient(&redis.Options{Addr: cache.Addr()})
//		...
//		cache.Advance(time.Hour)
//	}
//
// Each cache is independent of all others, and goes when its test ends.
package seawalltest

import (
	"reflect"
	"testing"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/resp"
)

// Cache is a [seawall.Cache] for one test. Its methods are safe for concurrent use, but Addr and Settle can end the
// test, so they belong on the test's goroutine.
type Cache struct {
	*seawall.Cache

	t       testing.TB
	clock   *clock
	network network
}

// Options are the settings of [NewWith].
type Options struct {
	// Cache must have no Clock.
	Cache seawall.Options
	// Server is for a password and the like. Its Intercept must not call Drop or Outage, which would wait for it.
	Server resp.Options
}

// New returns an empty cache that is closed when the test ends. It listens nowhere until [Cache.Addr] is called.
func New(t testing.TB) *Cache {
	t.Helper()
	return NewWith(t, Options{})
}

// NewWith is [New] with settings. Bad ones fail the test.
func NewWith(t testing.TB, options Options) *Cache {
	t.Helper()
	if options.Cache.Clock != nil {
		t.Fatal("seawalltest: Options.Cache.Clock must be nil; move the cache's own clock with Freeze, Advance and SetTime")
	}
	c := &Cache{t: t, clock: newClock()}
	options.Cache.Clock = c.clock
	var err error
	if c.Cache, err = seawall.Open(options.Cache); err != nil {
		t.Fatalf("seawalltest: %v", err)
	}
	c.keys().Store().TrackWork()
	c.network.cache, c.network.options = c.Cache, options.Server
	t.Cleanup(func() {
		c.network.close()
		if err := c.Close(); err != nil {
			t.Errorf("seawalltest: %v", err)
		}
	})
	if !reflect.ValueOf(options.Server).IsZero() { // the defaults need no check, so their server can wait for a client
		if err := c.network.start(); err != nil {
			t.Fatalf("seawalltest: %v", err)
		}
	}
	return c
}

func (c *Cache) keys() keyspace.Handle { return keyspace.Handle(c.Commands) }

// Seed makes SPOP, SRANDMEMBER, HRANDFIELD, ZRANDMEMBER and RANDOMKEY choose alike in every run that makes the same
// calls in the same order. Each of them then sorts all that it chooses from.
func (c *Cache) Seed(seed uint64) { c.keys().Seed(seed) }

// patience is how long Settle waits, in the time of package time.
const patience = time.Minute

// Settle waits until none of the cache's loaders is loading, refreshing or building a filter. It fails the test after a
// minute. On a frozen clock, a load that waits for a Rate or a BatchWait needs [Cache.Advance] first.
func (c *Cache) Settle() {
	c.t.Helper()
	select {
	case <-c.keys().Store().Work().Idle():
	case <-time.After(patience):
		c.t.Fatalf("seawalltest: loads are still under way after %v; one is stuck, or waits for a frozen clock", patience)
	}
}
