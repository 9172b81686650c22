package keyspace

import (
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/store"
)

// Stats are a database's figures.
type Stats struct {
	store.Stats
	Awaited int64 // keys that a call is blocked on
	Eager   int64 // of those, the ones whose deletion ends a wait
}

// Stats returns the figures of every database, in time that does not follow the number of keys. A transaction must be
// one that can select them.
func (h Handle) Stats() (all [Databases]Stats, err error) {
	for db := range h.Opened {
		if h, err = h.Select(db); err != nil {
			return all, err
		}
		stats, shard := &all[db], 0
		stats.Hits, stats.Misses = h.ks.space.Hits.Load(), h.ks.space.Misses.Load()
		err = h.eachShard(func(sh *store.Shard) {
			stats.Add(sh)
			for _, l := range h.ks.lines[shard] {
				stats.Awaited += int64(min(len(l.waiters), 1))
				stats.Eager += int64(min(l.eager, 1))
			}
			shard++
		})
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// tally counts an entry, which may be nil, in or out under its kind. Inline strings are left out, to spare their writes.
func tally(sh *store.Shard, e *store.Header, sign int64) {
	if e != nil && !isInlineString(e) {
		sh.Tally(uint8(kindOf(e)), store.Usage{Keys: sign, Bytes: sign * sizeOf(e)})
	}
}

// ByKind splits the entries of keyspaces by their cell.Kind.
func ByKind(stats store.Stats) store.Tallies {
	kinds := stats.Tallies
	kinds[cell.String] = stats.Entries
	for _, other := range kinds[cell.String+1:] {
		kinds[cell.String].Keys -= other.Keys
		kinds[cell.String].Bytes -= other.Bytes
	}
	return kinds
}

// Check is store.Store.Check, and also recounts each database by kind.
func (h Handle) Check() error {
	for db := range h.Opened {
		var want store.Tallies
		space := h.ks.family.dbs[db].Load().space
		var stats store.Stats
		for sh := range space.All {
			if err := sh.Lock(); err != nil {
				return err
			}
			for e := range sh.All {
				want[kindOf(e)].Keys++
				want[kindOf(e)].Bytes += sizeOf(e)
			}
			stats.Add(sh)
			sh.Unlock()
		}
		if got := ByKind(stats); got != want {
			return fmt.Errorf("database %d has %v by kind, but counts %v", db, want, got)
		}
	}
	return h.ks.store.Check()
}

// Journal returns where the changes go, or nil.
func (h Handle) Journal() store.Journal { return h.ks.space.Journal() }

// Size returns the bytes charged for a key and its value, or 0 if it is missing. It does not count as a use.
func (h Handle) Size(key string) (size int64, err error) {
	var k Key
	if err := k.Open(h, key, Peek); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	return sizeOf(k.entry), nil
}
