package main

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/VictoriaMetrics/fastcache"
	"github.com/Yiling-J/theine-go"
	"github.com/dgraph-io/ristretto/v2"
	"github.com/maypok86/otter/v2"
	"github.com/maypok86/otter/v2/stats"
	"github.com/puzpuzpuz/xsync/v4"
	"github.com/viccon/sturdyc"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// A room is the size that a cache is opened with.
type room struct {
	limit int // entries
	// expected is how many entries to make space for in advance, for the peers that can.
	expected int
	// maxMemory is a limit in bytes, for Seawall.
	maxMemory int64
	// dir is where Seawall keeps its log, if anywhere.
	dir string
	// tier is what Seawall's loader shares its values through, if anything.
	tier guard.Tier
	// synchronous asks for maintenance on the caller's goroutine, so that a replay does not depend on the scheduler.
	synchronous bool
}

// A stringCache is an open cache from strings to strings.
type stringCache struct {
	// play does each operation of a script, and a write after each read that misses. Every cache has its own copy of
	// this loop, so that it is called directly, as in a user's program, and not through an interface.
	play func(script) tally
	// settle, if set, waits until the cache has applied the writes that it has queued.
	settle func()
}

// A contender is a named way to open a cache.
type contender[C any] struct {
	name string
	open func(room) (C, error)
}

var (
	seawallStrings   = contender[stringCache]{seawallName, openSeawallStrings}
	seawallMap       = contender[stringCache]{seawallName, openSeawallMap}
	otterStrings     = contender[stringCache]{otterName, openOtterStrings}
	theineStrings    = contender[stringCache]{theineName, openTheineStrings}
	ristrettoStrings = contender[stringCache]{ristrettoName, openRistretto}
	sturdycStrings   = contender[stringCache]{sturdycName, openSturdycStrings}
	fastcacheStrings = contender[stringCache]{fastcacheName, openFastcache}
	xsyncStrings     = contender[stringCache]{xsyncName, openXsyncStrings}
)

// openSeawall sets a limit and nothing else. Statistics and exact expiry are always on.
func openSeawall(r room) (*seawall.Cache, error) {
	return seawall.Open(seawall.Options{MaxKeys: r.limit, MaxMemory: r.maxMemory, Dir: r.dir})
}

// openSeawallStrings copies the key and the value on each write. The peers that keep pointers do not pay even for a
// key's allocation in timed rows, since their keys point into the script.
func openSeawallStrings(r room) (stringCache, error) {
	c, err := openSeawall(r)
	return stringCache{play: func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				v, err := c.Get(key)
				if t.read(key, v, err == nil) {
					continue
				}
				t.check(errors.Is(err, seawall.ErrNotFound))
			}
			t.check(c.Set(key, s.value(key), ttl) == nil)
		}
		return t
	}}, err
}

// openSeawallMap stores the same things as otter does: the caller's two strings.
func openSeawallMap(r room) (stringCache, error) {
	c, err := openSeawall(r)
	if err != nil {
		return stringCache{}, err
	}
	m, err := seawall.NewMap(c, seawall.MapConfig[string, string]{Name: "bench"})
	return stringCache{play: func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				v, err := m.Get(key)
				if t.read(key, v, err == nil) {
					continue
				}
				t.check(errors.Is(err, seawall.ErrNotFound))
			}
			t.check(m.Set(key, s.value(key), ttl) == nil)
		}
		return t
	}}, err
}

// openOtter asks for what Seawall always gives (a limit, a TTL, statistics) and nothing that would slow otter: no
// weigher, listener or refresh. Unlike Seawall, it is told its size in advance and has one TTL for all entries.
func openOtter[K comparable, V any](r room) (*otter.Cache[K, V], error) {
	options := &otter.Options[K, V]{
		MaximumSize:      r.limit,
		InitialCapacity:  r.expected,
		ExpiryCalculator: otter.ExpiryWriting[K, V](ttl),
		StatsRecorder:    stats.NewCounter(),
	}
	if r.synchronous {
		options.Executor = func(fn func()) { fn() }
	}
	return otter.New(options)
}

func openOtterStrings(r room) (stringCache, error) {
	c, err := openOtter[string, string](r)
	return stringCache{func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				if v, ok := c.GetIfPresent(key); t.read(key, v, ok) {
					continue
				}
			}
			c.Set(key, s.value(key))
		}
		return t
	}, c.CleanUp}, err
}

// openTheineStrings does less than Seawall on a hit: far from a deadline it trusts a time that a ticker caches.
func openTheineStrings(r room) (stringCache, error) {
	c, err := theine.NewBuilder[string, string](int64(r.limit)).Build()
	return stringCache{func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				if v, ok := c.Get(key); t.read(key, v, ok) {
					continue
				}
			}
			c.SetWithTTL(key, s.value(key), 1, ttl)
		}
		return t
	}, c.Wait}, err
}

// openRistretto does less than Seawall: it keeps two hashes in the place of the key, and a new key is queued, so it
// is not visible when Set returns and may be dropped. What it drops shows as misses.
func openRistretto(r room) (stringCache, error) {
	c, err := ristretto.NewCache(&ristretto.Config[string, string]{
		MaxCost: int64(r.limit), NumCounters: 10 * int64(r.limit), BufferItems: 64, IgnoreInternalCost: true, Metrics: true,
	})
	return stringCache{func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				if v, ok := c.Get(key); t.read(key, v, ok) {
					continue
				}
			}
			c.SetWithTTL(key, s.value(key), 1, ttl)
		}
		return t
	}, c.Wait}, err
}

// sturdycCounts are the statistics that sturdyc leaves to its user.
type sturdycCounts struct{ hits, misses atomic.Int64 }

func (c *sturdycCounts) CacheHit()                 { c.hits.Add(1) }
func (c *sturdycCounts) CacheMiss()                { c.misses.Add(1) }
func (*sturdycCounts) AsynchronousRefresh()        {}
func (*sturdycCounts) SynchronousRefresh()         {}
func (*sturdycCounts) MissingRecord()              {}
func (*sturdycCounts) ForcedEviction()             {}
func (*sturdycCounts) EntriesEvicted(int)          {}
func (*sturdycCounts) ShardIndex(int)              {}
func (*sturdycCounts) CacheBatchRefreshSize(int)   {}
func (*sturdycCounts) ObserveCacheSize(func() int) {}

// openSturdyc does less than Seawall: it tracks no use, and a full shard drops its oldest tenth. Its sweep is off,
// since nothing expires in a run and it would scan a shard at the start of every turn.
func openSturdyc[V any](r room) *sturdyc.Client[V] {
	shards := min(max(r.limit/512, 1), 256)
	return sturdyc.New[V](r.limit, shards, ttl, 10, sturdyc.WithMetrics(&sturdycCounts{}), sturdyc.WithNoContinuousEvictions())
}

func openSturdycStrings(r room) (stringCache, error) {
	c := openSturdyc[string](r)
	return stringCache{play: func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				if v, ok := c.Get(key); t.read(key, v, ok) {
					continue
				}
			}
			c.Set(key, s.value(key))
		}
		return t
	}}, nil
}

// openFastcache has no TTL and no policy: it is a ring of at least 32 MiB outside the Go heap, in which overwrites
// push out other keys. It does more on a hit, which copies the value, here into a reused buffer.
func openFastcache(r room) (stringCache, error) {
	c := fastcache.New(2 * r.limit * (keySize + valueSize))
	return stringCache{play: func(s script) (t tally) {
		buffer := make([]byte, 0, valueSize)
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				v, ok := c.HasGet(buffer, bytesOf(key))
				if t.read(key, unsafe.String(unsafe.SliceData(v), len(v)), ok) { // read keeps nothing
					continue
				}
			}
			c.Set(bytesOf(key), bytesOf(s.value(key)))
		}
		return t
	}}, nil
}

// bytesOf spares fastcache a conversion that its users, who have bytes, would not make.
func bytesOf(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s)) // fastcache only reads its arguments
}

// openXsyncStrings is the ceiling: a concurrent map with no expiry, eviction or statistics.
func openXsyncStrings(r room) (stringCache, error) {
	m := xsync.NewMap[string, string](xsync.WithPresize(r.expected))
	return stringCache{play: func(s script) (t tally) {
		for i, write := range s.writes {
			key := s.key(i)
			if !write {
				if v, ok := m.Load(key); t.read(key, v, ok) {
					continue
				}
			}
			m.Store(key, s.value(key))
		}
		return t
	}}, nil
}

func (c stringCache) run(s script) tally {
	t := c.play(s)
	t.Ops = int64(len(s.writes))
	return t
}

func (c stringCache) wait() {
	if c.settle != nil {
		c.settle()
	}
}

// fill writes the first n keys. Each key and value is an allocation of its own, as a real program's would be.
func (c stringCache) fill(n int) error {
	var total tally
	write := []bool{true}
	for id := range int64(n) {
		var key [keySize]byte
		total.add(c.run(script{keys: string(appendKey(key[:0], id)), writes: write}))
		if id%batchSize == 0 {
			c.wait() // a full queue would drop writes
		}
	}
	c.wait()
	return total.err()
}
