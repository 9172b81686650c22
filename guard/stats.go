package guard

import "github.com/seawall/seawall/internal/store"

// Stats is what a loader has done since it was made. The figures are read one by one, not at one instant.
type Stats struct {
	// Every read of an open loader, and every distinct key of a GetMany, counts as one of these five.
	Hits     int64 // answered by a fresh value
	NullHits int64 // answered by a remembered not-found
	Invalid  int64 // stopped by Valid
	Filtered int64 // stopped by the bloom filter
	Misses   int64 // needed the shared tier or the source

	Shared    int64 // misses that joined a load under way
	TierHits  int64 // misses and refreshes that the shared tier answered
	Backups   int64 // misses that a backup answered
	Fallbacks int64 // misses that Fallback answered

	Loads     int64 // calls of Load, LoadMany and Reload
	Refreshes int64 // keys that a hit reloaded in the background
	Failures  int64 // loads that ended in an error other than not-found, a panic or a timeout
	Refused   int64 // loads that the Backend refused
	Uncached  int64 // results for which the cache had no room

	Entries int // values held now, backups included
	Markers int // not-founds held now
	Running int // loads in progress now
	Queued  int // loads waiting for their turn now
}

type counts struct {
	invalid, filtered, misses, shared, backups, fallbacks   store.Counter
	loads, refreshes, failures, refused, uncached, tierHits store.Counter
}

func newCounts() counts {
	n := store.NewCounter
	return counts{n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n()}
}

// Stats returns the loader's figures. A closed loader keeps its counts and holds nothing.
func (l *Loader[K, V]) Stats() Stats {
	c := &l.counts
	s := Stats{
		Hits:      l.values.Hits(),
		NullHits:  l.markers.Hits(),
		Invalid:   c.invalid.Load(),
		Filtered:  c.filtered.Load(),
		Misses:    c.misses.Load(),
		Shared:    c.shared.Load(),
		TierHits:  c.tierHits.Load(),
		Backups:   c.backups.Load(),
		Fallbacks: c.fallbacks.Load(),
		Loads:     c.loads.Load(),
		Refreshes: c.refreshes.Load(),
		Failures:  c.failures.Load(),
		Refused:   c.refused.Load(),
		Uncached:  c.uncached.Load(),
	}
	s.Entries, _ = l.values.Len()
	s.Markers, _ = l.markers.Len()
	s.Running, s.Queued = l.backend.load()
	return s
}
