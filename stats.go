package seawall

import (
	"strings"
	"time"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// Counts is the figures of a cache, or of a part of one. See [types.Counts] for its fields.
type Counts = types.Counts

// Stats is a cache's figures. Package guard has more on loaders, backends and shared tiers.
type Stats struct {
	// Counts is the sum of Keys, Maps, Loaders and Internal. Its counters also keep what closed loaders did.
	Counts
	MaxKeys, MaxMemory int64 // 0 is no limit

	Keys     Counts            // the keyspace, in all of its databases
	Maps     map[string]Counts // by name, with the stored maps that this run has not opened
	Loaders  map[string]Counts // by name; remembered not-founds are entries, and their reads are hits
	Internal Counts            // locks and Lua libraries

	// Types splits Keys, but for its IndexMemory, into string, hash, list, set, zset and stream, in that order.
	Types []TypeStats
	// Persist is nil without Options.Dir.
	Persist *PersistStats
}

// TypeStats is the keys of one type.
type TypeStats struct {
	Type         string // as TYPE names it
	Keys, Memory int64
}

// PersistStats is the state of a cache's directory.
type PersistStats struct {
	Logging bool      // it keeps a log beside its snapshots
	Saving  bool      // a snapshot is being taken
	Saves   int64     // snapshots taken since Open
	SavedAt time.Time // the end of the last of those, or else the time of Open
	Changes int64     // writes since then
	Failure string    // the text of the error of [Cache.Health], or empty
}

// Stats returns the cache's figures, in a time that does not follow the number of entries. Writes that run meanwhile
// may be counted in part. It waits for running transactions, and inside one it returns ErrReentrant.
func (c *Cache) Stats() (Stats, error) {
	var (
		s              = c.keys().Store()
		keys, internal store.Stats
		maps, loaders  = sums{}, sums{}
	)
	total, err := s.Census(func(space store.SpaceConfig, stats store.Stats) {
		switch stored, isStored := strings.CutPrefix(space.Label, state.MapPrefix); {
		case space.Kind == store.LoaderKind, space.Kind == store.MarkerKind:
			loaders.add(space.Name, stats)
		case space.Kind == store.MapKind:
			maps.add(space.Name, stats)
		case isStored:
			maps.add(stored, stats)
		case keyspace.IsDatabase(space.Label):
			keys.Merge(stats)
		default:
			internal.Merge(stats)
		}
	})
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{
		Counts: Counts(total.Summary()), MaxKeys: s.Limits().Keys, MaxMemory: s.Limits().Bytes,
		Keys: Counts(keys.Summary()), Maps: maps.counts(), Loaders: loaders.counts(), Internal: Counts(internal.Summary()),
		Persist: c.persistStats(),
	}
	for kind, kinds := cell.String, keyspace.ByKind(keys); kind <= cell.Stream; kind++ {
		stats.Types = append(stats.Types, TypeStats{kind.String(), kinds[kind].Keys, kinds[kind].Bytes})
	}
	return stats, nil
}

// sums are figures by name.
type sums map[string]store.Stats

func (s sums) add(name string, stats store.Stats) {
	stats.Merge(s[name])
	s[name] = stats
}

func (s sums) counts() map[string]Counts {
	counts := make(map[string]Counts, len(s))
	for name, stats := range s {
		counts[name] = Counts(stats.Summary())
	}
	return counts
}

func (c *Cache) persistStats() *PersistStats {
	if c.dir == nil {
		return nil
	}
	status := c.dir.Status()
	stats := &PersistStats{Logging: status.Logging, Saving: status.Saving, Saves: status.Saves, SavedAt: status.SavedAt, Changes: status.Changes}
	if err := c.dir.Health(); err != nil {
		stats.Failure = err.Error()
	}
	return stats
}

// BigKey is a key and the memory that is charged for it and its value.
type BigKey struct {
	DB        int
	Key, Type string
	Memory    int64
}

// BigKeys returns the n keys that take the most memory, in any database, the largest first. It visits every key, so it
// is not for each request, but holds up no writer for longer than a hundred keys or so take. A key that is written
// meanwhile may be left out.
func (c *Cache) BigKeys(n int) ([]BigKey, error) {
	if c.keys().Store().Closing() {
		return nil, ErrClosed
	}
	top, err := c.keys().BigKeys(n)
	var keys []BigKey
	for _, key := range top {
		keys = append(keys, BigKey{key.DB, key.Key, key.Kind.String(), key.Size})
	}
	return keys, err
}

// HotKey is a key and an estimate of how often it is used.
type HotKey struct {
	DB        int
	Key       string
	PerSecond float64
}

// HotKeys returns up to n of the keys that were read and written most over the last 20 s or so, in any database, the
// hottest first. One use in 256 is sampled and at most 256 keys are tracked, so a key needs some 50 uses a second to show
// reliably. Keys that do not exist count too; of those, one of over 118 bytes is cut there and ends in "...".
func (c *Cache) HotKeys(n int) ([]HotKey, error) {
	if c.keys().Store().Closing() {
		return nil, ErrClosed
	}
	var keys []HotKey
	for _, rate := range c.keys().HotKeys(n) {
		keys = append(keys, HotKey{rate.Key.DB, rate.Key.Key, rate.PerSecond})
	}
	return keys, nil
}
