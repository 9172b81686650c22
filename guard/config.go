package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Off turns off a numeric setting whose zero means a default.
const Off = -1

// Config describes a [Loader]. Name, TTL and one of Load and LoadMany are required; every other zero field means its default.
type Config[K comparable, V any] struct {
	// Name is unique among the cache's loaders.
	Name string
	// Load reads one key from the source, and reports a missing one with [ErrNotFound] or sql.ErrNoRows. Its result
	// serves every caller, so its context has none of their values or deadlines. It must pass that context on when it
	// reads from a loader itself.
	Load func(ctx context.Context, key K) (V, error)
	// LoadMany reads several distinct keys, and leaves the missing ones out of its map. Keys that it was not asked for
	// are ignored. An error fails all of the keys, whatever the map holds.
	LoadMany func(ctx context.Context, keys []K) (map[K]V, error)
	// TTL is the longest time for which a value is fresh.
	TTL time.Duration

	// MaxBatch is the most keys in one LoadMany. Default 500.
	MaxBatch int
	// BatchWait is how long the misses and refreshes of single reads are collected for one LoadMany. Default none.
	BatchWait time.Duration
	// Reload takes the place of Load and LoadMany for a key that still has a value or a backup, which it is given.
	Reload func(ctx context.Context, key K, old V) (V, error)
	// Lifetime returns what replaces TTL and Backup for one value. With a ttl of zero or less it is not cached.
	Lifetime func(key K, value V) (ttl, backup time.Duration)
	// Tags returns the names under which [InvalidateTags] finds a value.
	Tags func(key K, value V) []string
	// Lag is how long the source may still give the old row after a change, as a read replica does. What is loaded within
	// this time of an invalidation expires when it ends. Default none.
	Lag time.Duration
	// Context returns load with values of caller, such as a trace. caller is the context of the read that starts the load,
	// whose result serves everyone. Only the values of the returned context are used.
	Context func(caller, load context.Context) context.Context

	// Refresh is the share of a value's lifetime after which a hit reloads it in the background. Default 0.8.
	Refresh float64
	// Jitter shortens each lifetime by up to this share, so that keys do not expire together. Default 0.1.
	Jitter float64
	// NullTTL is how long a not-found is remembered. Default TTL, but at most 30 s.
	NullTTL time.Duration
	// Valid reports whether a key is well-formed. Others are not found, without a load.
	Valid func(key K) bool
	// Bloom keeps keys that the source does not have away from it.
	Bloom Bloom[K]
	// Backup is how long past its lifetime a value may answer when the source fails or is slow. Default none.
	Backup time.Duration
	// BackupAfter is how long a load may take before the backup answers for it. Default 1 s.
	BackupAfter time.Duration
	// Fallback answers, under the caller's context, when a load fails or is refused and there is no backup. Its value is
	// never cached.
	Fallback func(ctx context.Context, key K, cause error) (V, error)
	// OnError is told of each key whose load failed or was refused, also where a backup, a fallback or a refresh hides
	// that. Callers that wait for the load may have returned by then.
	OnError func(key K, err error)
	// OnAlert is called, on a goroutine of its own, when the hit ratio collapses or absent keys surge: once for each
	// episode, and not while a new loader fills.
	OnAlert func(Alert)
	// Timeout limits one load, its wait for a turn included. Default 30 s.
	Timeout time.Duration
	// Backend limits the loads, and can be shared by the loaders of one source. Default one of its own.
	Backend *Backend
	// Essential keeps the loader loading while its Backend is degraded.
	Essential bool
	// MaxEntries limits the number of values. Default 1,000,000 if the cache has no limit, otherwise none.
	MaxEntries int
	// WarmRestart makes a clean Close of a cache with a Dir save the values. The next run uses them once, for what is
	// left of their lifetimes.
	WarmRestart bool
	// Shared is a tier from package remote. The loaders of this Name in all instances then share their values and loads,
	// and each other's invalidations.
	Shared Tier
	// Version names the meaning of V. Values saved or shared under another Version, or for other types, are not used.
	Version string
	// Codec encodes saved and shared values. The default is that of maps, and refuses the same types.
	Codec seawall.Codec[V]

	// Clone copies a value on its way in and out. Without it, callers share what a value points to.
	Clone func(V) V
	// Size returns the bytes that a value holds beyond its own struct. Without it, values are measured.
	Size func(V) int64
}

// Bloom describes a filter of the keys that exist.
type Bloom[K comparable] struct {
	// Keys lists every key of the source. Without it there is no filter.
	Keys func(ctx context.Context) iter.Seq2[K, error]
	// Rebuild is the time between builds. Default 1 h.
	Rebuild time.Duration
}

// resolve checks the settings and fills in the defaults. Afterwards zero means off.
func (c *Config[K, V]) resolve(limits store.Usage) error {
	switch {
	case c.Load == nil && c.LoadMany == nil:
		return invalid("Load", "a loader needs it or LoadMany")
	case c.LoadMany == nil && c.BatchWait > 0:
		return invalid("BatchWait", "needs LoadMany")
	case c.TTL <= 0:
		return invalid("TTL", "must be positive, not %v", c.TTL)
	case c.Refresh > 1:
		return invalid("Refresh", "is a share of the lifetime, at most 1, not %v", c.Refresh)
	case c.Jitter > 1:
		return invalid("Jitter", "is a share of the lifetime, at most 1, not %v", c.Jitter)
	case c.Bloom.Keys == nil && c.Bloom.Rebuild > 0:
		return invalid("Bloom.Keys", "a filter needs it")
	}
	maxEntries := 0
	if limits == (store.Usage{}) {
		maxEntries = 1_000_000
	}
	err := errors.Join(
		setting("MaxBatch", &c.MaxBatch, 500),
		setting("BatchWait", &c.BatchWait, 0),
		setting("Lag", &c.Lag, 0),
		setting("Refresh", &c.Refresh, 0.8),
		setting("Jitter", &c.Jitter, 0.1),
		setting("NullTTL", &c.NullTTL, min(c.TTL, 30*time.Second)),
		setting("Bloom.Rebuild", &c.Bloom.Rebuild, time.Hour),
		setting("Backup", &c.Backup, 0),
		setting("BackupAfter", &c.BackupAfter, time.Second),
		setting("Timeout", &c.Timeout, 30*time.Second),
		setting("MaxEntries", &c.MaxEntries, maxEntries),
	)
	if err == nil && c.Timeout > 0 && c.BatchWait >= c.Timeout {
		return invalid("BatchWait", "must be less than Timeout, which is %v, not %v", c.Timeout, c.BatchWait)
	}
	return err
}

func setting[T int | float64 | time.Duration](field string, value *T, standard T) error {
	switch {
	case *value == Off:
		*value = 0
	case *value >= 0:
		*value = cmp.Or(*value, standard)
	default:
		return invalid(field, "must be positive, zero for the default, or guard.Off, not %v", *value)
	}
	return nil
}

func invalid(field, format string, args ...any) error {
	return fmt.Errorf("%w: %s: %s", errs.ErrInvalid, field, fmt.Sprintf(format, args...))
}

// markerRoom is how many not-founds are remembered: few enough that a flood of them cannot push the values out.
func markerRoom(maxEntries int, limits store.Usage) int {
	const most, share, bytesEach = 10_000, 10, 128
	room := int64(most)
	for _, entries := range []int64{int64(maxEntries), limits.Keys, limits.Bytes / bytesEach} {
		if entries > 0 {
			room = min(room, max(1, entries/share))
		}
	}
	return int(room)
}
