package store

import (
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
)

// The kinds of space.
const (
	KeyspaceKind = "keyspace"
	MapKind      = "map"
	LoaderKind   = "loader"
	MarkerKind   = "marker table" // a loader's not-founds, under its name
)

// Tallies are sums of entries, in classes of the owner's choosing. They fill two cache lines.
type Tallies [8]Usage

// Tally adds to one class of a Tallied space. Clear zeroes them all.
func (sh *Shard) Tally(class uint8, delta Usage) {
	sum := &sh.tallies()[class]
	*sum = sum.plus(delta)
}

// tallies are kept apart because a shard fills its cache lines, and most spaces have none.
func (sh *Shard) tallies() *Tallies {
	offset := uintptr(unsafe.Pointer(sh)) - uintptr(unsafe.Pointer(&sh.space.shards[0]))
	return &sh.space.tallies[offset/unsafe.Sizeof(*sh)]
}

// Stats is a space's figures.
type Stats struct {
	Entries                           Usage // with expired entries that the sweep has not reached
	Timed                             int64 // of the entries, those with a deadline
	Changes                           int64 // that the owner has counted
	IndexBytes                        int64
	Hits, Misses, Evictions, Expiries int64
	Tallies                           Tallies
}

// Add counts a locked shard.
func (s *Stats) Add(sh *Shard) {
	stats := Stats{
		Entries: sh.entries, Timed: int64(sh.timed), Changes: sh.changes,
		IndexBytes: sh.indexBytes(), Evictions: sh.evictions, Expiries: sh.expiries,
	}
	if sh.space.tallies != nil {
		stats.Tallies = *sh.tallies()
	}
	s.Merge(stats)
}

// Merge adds other figures to s.
func (s *Stats) Merge(other Stats) {
	s.Entries = s.Entries.plus(other.Entries)
	s.Timed += other.Timed
	s.Changes += other.Changes
	s.IndexBytes += other.IndexBytes
	s.Hits += other.Hits
	s.Misses += other.Misses
	s.Evictions += other.Evictions
	s.Expiries += other.Expiries
	for class, usage := range other.Tallies {
		s.Tallies[class] = s.Tallies[class].plus(usage)
	}
}

// Stats adds up the shards, one after the other.
func (sp *Space) Stats() (Stats, error) {
	stats := Stats{Hits: sp.Hits.Load(), Misses: sp.Misses.Load()}
	for i := range sp.shards {
		sh := &sp.shards[i]
		if err := sh.Lock(); err != nil {
			return Stats{}, err
		}
		stats.Add(sh)
		sh.Unlock()
	}
	return stats, nil
}

// Census calls visit with the figures of each open space, and returns their sum with the counters of the closed ones.
func (s *Store) Census(visit func(SpaceConfig, Stats)) (total Stats, err error) {
	s.mu.Lock()
	total, spaces, closing := s.retired, s.Spaces(), s.closing
	s.mu.Unlock()
	if closing {
		return Stats{}, errs.ErrClosed
	}
	for _, sp := range spaces {
		switch stats, err := sp.Stats(); {
		case err == nil:
			visit(sp.config, stats)
			total.Merge(stats)
		case !sp.Closed() || s.Closing():
			return Stats{}, err
		default:
			total.Merge(sp.counters())
		}
	}
	return total, nil
}

// counters returns what a closed space did. Nobody keeps its shards for long.
func (sp *Space) counters() Stats {
	stats := Stats{Hits: sp.Hits.Load(), Misses: sp.Misses.Load()}
	for i := range sp.shards {
		sh := &sp.shards[i]
		sh.mu.Lock()
		stats.Evictions += sh.evictions
		stats.Expiries += sh.expiries
		sh.mu.Unlock()
	}
	return stats
}

// Summary is the figures that users see, field for field.
type Summary struct{ Entries, Memory, IndexMemory, Hits, Misses, Evictions, Expiries int64 }

// Summary returns what users see of s.
func (s *Stats) Summary() Summary {
	return Summary{s.Entries.Keys, s.Entries.Bytes + s.IndexBytes, s.IndexBytes, s.Hits, s.Misses, s.Evictions, s.Expiries}
}
