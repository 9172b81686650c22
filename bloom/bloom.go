// Package bloom provides a Bloom filter that is safe for concurrent use, grows with its contents and can be rebuilt
// while in use.
//
// A filter answers whether a key may be in a set, in about two bytes a key. "No" is always right; "maybe" is wrong for
// a small share of absent keys. Keys cannot be removed one by one: [Filter.Rebuild] replaces them all from a fresh scan.
//
// Each filter hashes with a random seed of its own, so that nobody can work out in advance which absent keys pass.
package bloom

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"sync"

	"github.com/seawall/seawall/internal/errs"
)

// ErrInvalid reports a bad option or argument. It is the same value as seawall.ErrInvalid.
var ErrInvalid = errs.ErrInvalid

const (
	defaultRate = 0.01
	minRate     = 1e-9

	shardBits = 6
	numShards = 1 << shardBits
)

// Options configures a filter. The zero value is ready to use.
type Options struct {
	// FalsePositives is the share of absent keys that may pass, however many keys the filter comes to hold.
	// It is at least 1e-9 and less than 1. The default is 0.01.
	FalsePositives float64

	// Capacity is the number of keys expected. It is a hint: a filter that need not grow is smaller and faster.
	Capacity int
}

// A Filter is an approximate set of keys. Create one with [New].
type Filter[K comparable] struct {
	shards     [numShards]shard
	seed       maphash.Seed
	rate       float64       // for each of a shard's two chains that answer queries
	capacity   int           // of one shard
	rebuilding chan struct{} // a lock whose wait can be cancelled
}

// A shard holds the keys whose hashes share their top bits.
//
// A scan may miss a key that was added while it ran or shortly before, so added keys are kept apart from scanned ones
// and outlive one rebuild. With rebuild n the last to succeed, the chains hold:
//
//	scanned   what scan n yielded
//	added[0]  the keys added since rebuild n-1 began
//	added[1]  the keys added since rebuild n began
//	added[2]  the keys added since rebuild n+1 began, while it runs
//
// Queries need only the first two. Before the first success, added[1] is nil and added[0] holds every added key.
type shard struct {
	mu      sync.RWMutex
	scanned *chain
	added   [3]*chain
	_       [72]byte // keeps the locks on separate cache lines
}

// New returns an empty filter. An option out of range is an [ErrInvalid] that names it.
func New[K comparable](opts Options) (*Filter[K], error) {
	rate := cmp.Or(opts.FalsePositives, defaultRate)
	if math.IsNaN(rate) || rate < minRate || rate >= 1 {
		return nil, fmt.Errorf("%w: FalsePositives is %v, want at least %v and less than 1", ErrInvalid, rate, minRate)
	}
	if opts.Capacity < 0 || int64(opts.Capacity) > math.MaxInt32 {
		return nil, fmt.Errorf("%w: Capacity is %d, want 0 to %d", ErrInvalid, opts.Capacity, math.MaxInt32)
	}
	f := &Filter[K]{
		seed:       maphash.MakeSeed(),
		rate:       rate / 2,
		capacity:   withHeadroom(opts.Capacity / numShards),
		rebuilding: make(chan struct{}, 1),
	}
	for i := range f.shards {
		f.shards[i].scanned = newChain(0, f.rate)
		f.shards[i].added[0] = newChain(f.capacity, f.rate)
	}
	return f, nil
}

// Add puts key in the filter. It never waits for a rebuild's scan.
func (f *Filter[K]) Add(key K) {
	i, hash := f.locate(key)
	s := &f.shards[i]
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.added {
		if c != nil {
			c.add(hash)
		}
	}
}

// MayContain reports whether key may be in the filter. False is certain.
func (f *Filter[K]) MayContain(key K) bool {
	i, hash := f.locate(key)
	s := &f.shards[i]
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.scanned.has(hash) || s.added[0].has(hash)
}

// Len estimates the number of keys in the filter. A key that was both added and scanned counts twice, until a
// rebuild forgets that it was added.
func (f *Filter[K]) Len() int {
	return int(f.sum(func(s *shard) int64 { return int64(s.scanned.keys + s.added[0].keys) }))
}

// Bytes returns the size of the filter's bit arrays, without those that a running rebuild is filling from its scan.
func (f *Filter[K]) Bytes() int64 {
	return f.sum(func(s *shard) int64 {
		total := s.scanned.bytes()
		for _, c := range s.added {
			if c != nil {
				total += c.bytes()
			}
		}
		return total
	})
}

func (f *Filter[K]) locate(key K) (index int, hash uint64) {
	hash = maphash.Comparable(f.seed, key)
	return int(hash >> (64 - shardBits)), hash
}

func (f *Filter[K]) sum(measure func(*shard) int64) int64 {
	var total int64
	for i := range f.shards {
		s := &f.shards[i]
		s.mu.RLock()
		total += measure(s)
		s.mu.RUnlock()
	}
	return total
}
