package guard

import (
	"errors"
	"sync/atomic"

	"github.com/seawall/seawall/internal/store"
)

// Stats is what a loader has done since it was made. The figures are read one by one, not at one instant. Its memory,
// evictions and expiries are in the cache's Stats, under its name.
type Stats struct {
	// Every read of an open loader, and every distinct key of a GetMany, counts as one of these five.
	Hits     int64 // answered by a fresh value
	NullHits int64 // answered by a remembered not-found
	Invalid  int64 // stopped by Valid
	Filtered int64 // stopped by the bloom filter
	Misses   int64 // needed the shared tier or the source

	// Ends has each miss once, when it is over. The four figures after it overlap.
	Ends Ends

	Shared    int64 // misses that joined a load under way
	TierHits  int64 // loads and refreshes of a key that the shared tier answered
	Backups   int64 // misses that a backup answered
	Fallbacks int64 // misses that Fallback answered with a value

	Loads     int64 // calls of Load, LoadMany and Reload
	Refreshes int64 // keys that a hit reloaded in the background
	Failures  int64 // loads that ended in an error other than not-found, a panic or a timeout
	Refused   int64 // loads that the Backend refused
	Uncached  int64 // results for which the cache had no room

	// Latency has each of the Loads that has returned, however late. It runs from the read that asked for the load, so it
	// includes the wait for a batch, the shared tier and a turn at the Backend.
	Latency Histogram

	Entries int // values held now, backups included
	Markers int // not-founds held now
	Running int // loads in progress now
	Queued  int // loads waiting for their turn now
}

// Ends is what misses were answered by. A not-found is an answer.
type Ends struct {
	Source   int64 // a load that the read started
	Shared   int64 // a load that another read started, or another's write
	Tier     int64 // the shared tier
	Backup   int64 // a value past its lifetime, or one that a load made from such a value
	Fallback int64 // Fallback
	Error    int64 // nothing: the load failed or was refused, or the caller's context ended
}

// Requests returns the number of reads.
func (s Stats) Requests() int64 { return s.Hits + s.NullHits + s.Invalid + s.Filtered + s.Misses }

// Waiting returns the number of misses that are not over.
func (s Stats) Waiting() int64 {
	e := s.Ends
	return s.Misses - e.Source - e.Shared - e.Tier - e.Backup - e.Fallback - e.Error
}

// counts are striped where reads can raise them without meeting at a lock. Eight striped counters take the memory of one.
type counts struct {
	invalid, filtered, loads, backups                                   store.Counter
	shared, fallbacks, refreshes, failures, refused, uncached, tierHits atomic.Int64

	ends    endCounts
	latency latencies
}

type endCounts struct {
	source, backup, failed store.Counter
	shared, tier, fallback atomic.Int64
}

func newCounts() *counts {
	n := store.NewCounters()
	return &counts{
		invalid: n(), filtered: n(), loads: n(), backups: n(),
		ends: endCounts{source: n(), backup: n(), failed: n()}, latency: latencies{instant: n()},
	}
}

// count notes the end of a miss. A not-found has an origin here too.
func (e *endCounts) count(origin Origin, launched bool, err error) {
	switch {
	case err != nil && !errors.Is(err, errAbsent):
		e.failed.Inc()
	case origin == FromSource && launched:
		e.source.Inc()
	case origin == FromTier:
		e.tier.Add(1)
	case origin == FromBackup:
		e.backup.Inc()
	case origin == FromFallback:
		e.fallback.Add(1)
	default:
		e.shared.Add(1)
	}
}

// Stats returns the loader's figures. A closed loader keeps its counts and holds nothing.
func (l *Loader[K, V]) Stats() Stats {
	s := l.figures()
	s.Entries, _ = l.values.Len()
	if l.hasMarkers() {
		s.Markers, _ = l.markers.Len()
	}
	return s
}

// glance is Stats without first sweeping out what has expired, which may be all of a large loader.
func (l *Loader[K, V]) glance() Stats {
	s := l.figures()
	values, _ := l.values.Stats() // a closed table holds nothing
	markers, _ := l.markers.Stats()
	s.Entries, s.Markers = int(values.Entries.Keys), int(markers.Entries.Keys)
	return s
}

// figures is Stats without Entries and Markers.
func (l *Loader[K, V]) figures() Stats {
	c, e := l.counts, &l.counts.ends
	s := Stats{
		// What is counted later is read first, so that no part exceeds its whole.
		Ends:      Ends{e.source.Load(), e.shared.Load(), e.tier.Load(), e.backup.Load(), e.fallback.Load(), e.failed.Load()},
		Latency:   c.latency.histogram(),
		Shared:    c.shared.Load(),
		TierHits:  c.tierHits.Load(),
		Backups:   c.backups.Load(),
		Fallbacks: c.fallbacks.Load(),
		Hits:      l.values.Hits(),
		NullHits:  l.markers.Hits(),
		Invalid:   c.invalid.Load(),
		Filtered:  c.filtered.Load(),
		Misses:    l.values.Misses().Load(),
		Loads:     c.loads.Load(),
		Refreshes: c.refreshes.Load(),
		Failures:  c.failures.Load(),
		Refused:   c.refused.Load(),
		Uncached:  c.uncached.Load(),
	}
	s.Running, s.Queued = l.backend.load()
	return s
}
