package guard

import (
	"math"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/internal/store"
)

// An item is a cached value. A hit reads only its first two fields. Its times are Unix milliseconds:
//
//	born          due                  stale             the entry's deadline
//	 |-- a hit ----|-- a hit; reloads --|---- a backup ----|
type item[V any] struct {
	due         int64
	value       V
	born, stale int64
	retry       retry // the one field that changes; only used under the stripe's lock
}

// A span is the times of an item and its entry.
type span struct{ born, due, stale, deadline int64 }

// within returns the span with its lifetime over by end, and at most so much backup time after that.
func (s span) within(end int64, backup time.Duration) span {
	s.stale = min(s.stale, end)
	s.due, s.deadline = min(s.due, s.stale), min(s.deadline, s.stale+backup.Milliseconds())
	return s
}

// wideJitter is the share by which lifetimes that begin together are spread.
const wideJitter = 0.5

// A retry is the time before which a key is not loaded again, with the count of its failures in the low bits.
type retry int64

const (
	noRetry     retry = math.MinInt64
	failureBits retry = 7
)

func (r retry) allows(now int64) bool { return now >= int64(r&^failureBits) }

// next returns the state after one more failure.
func (r retry) next(now int64) retry {
	failures := r & failureBits
	return retry(now+backOff(int(failures)).Milliseconds())&^failureBits | min(failures+1, failureBits)
}

// backOff is the pause after a failure that follows so many others.
func backOff(failures int) time.Duration {
	const first, doublings, spread = time.Second, 5, 0.25
	return expire.Jitter(first<<min(failures, doublings), spread)
}

// An arrival is a value or an absence on its way into the cache.
type arrival[K comparable, V any] struct {
	value  V
	absent bool
	spread bool

	span                  // once it is kept, or from the start if it was received
	received bool         // from the tier or the last run
	shared   *fleet.Entry // for the tier, without its times

	// Filled in by prepare.
	entry       *store.Entry[K, item[V]] // without its times; nil if the value is not to be stored
	err         error                    // why it cannot be
	ttl, backup time.Duration
	tags        []string
	tagsUnknown bool // Tags panicked
}

// prepare runs the user's Tags, Lifetime and Size for a value, so no lock is held.
func (l *Loader[K, V]) prepare(key K, a *arrival[K, V]) {
	c := &l.config
	var extra int
	if c.Tags != nil {
		if a.err = l.shield("Tags", func() { a.tags = c.Tags(key, a.value) }); a.err != nil {
			a.tagsUnknown = true
			return
		}
		extra = indexSize[K](a.tags)
	}
	a.ttl, a.backup = c.TTL, c.Backup
	if c.Lifetime != nil {
		a.err = l.shield("Lifetime", func() { a.ttl, a.backup = c.Lifetime(key, a.value) })
		a.backup = max(0, a.backup)
	}
	if a.err == nil && a.ttl > 0 {
		if a.entry, a.err = l.values.NewEntry(key, item[V]{value: a.value, retry: noRetry}, extra); a.err != nil {
			a.entry = nil
		}
	}
}

// size is the user's Size. A panic makes the value too large to store.
func (l *Loader[K, V]) size(it *item[V]) (size int64) {
	if l.shield("Size", func() { size = l.config.Size(it.value) }) != nil {
		return math.MaxInt64
	}
	return size
}

// marker returns the entry that remembers the key as not found, or nil.
func (l *Loader[K, V]) marker(key K, now int64) *store.Entry[K, struct{}] {
	if !l.hasMarkers() {
		return nil
	}
	if _, m := l.markers.Lookup(key); m != nil && now < m.Deadline() {
		return m
	}
	return nil
}

// hasMarkers needs no lock. Every marker is evictable, whatever the cache's policy, and is counted before its stripe is unlocked.
func (l *Loader[K, V]) hasMarkers() bool { return l.markers.Evictable() > 0 }

// live returns the key's entry, or nil if there is none before its deadline, and the time.
func (l *Loader[K, V]) live(hash uint64, key K) (e *store.Entry[K, item[V]], now int64) {
	if e, now = l.values.Find(hash, key), l.store.Now(); e != nil && now >= e.Deadline() {
		e = nil
	}
	return e, now
}
