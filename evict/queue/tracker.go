// Package queue holds the algorithms behind the policies of package evict: a [Mark] in each entry, a [Queue] in each
// shard and one [Tracker] for the cache. It is for Seawall's own store, and may change in any release.
package queue

import (
	"sync/atomic"

	"github.com/seawall/seawall/evict"
)

const lowBits = 20 // of a hash, which queues use for their own ends

// HashMask selects the bits of a hash that queues keep.
const HashMask = ^uint64(0) &^ (1<<lowBits - 1)

// A Mark is the part of an entry that eviction owns. The zero Mark is in no queue.
type Mark struct {
	// The low two bits count the hits still worth recording; the rest belongs to the queue. Readers change the word
	// only by compare-and-swap and only while that count is not zero. So a queue may store over it, at worst losing a
	// hit, and no reader can revive a mark that was cleared.
	word atomic.Uint32
}

const (
	hitsMask  = 3
	queuedBit = 4
)

// Queued reports whether the entry is in a queue.
func (m *Mark) Queued() bool { return m.word.Load() != 0 }

// Inherit gives m the place and history of old, whose entry it replaces. The caller holds the queue's lock.
func (m *Mark) Inherit(old *Mark) { m.word.Store(old.word.Load()) }

// Entries is how a queue, which holds no pointers, finds entries again. Whenever a queue is called, every entry in it
// must be found here, but for the one being removed.
type Entries interface {
	// First returns one of the Candidates, which is usually the only one, for less.
	First(hash uint64) *Mark
	// Candidates appends to buf the marks of the entries whose hash may have these top bits. It may include others.
	Candidates(hash uint64, buf []*Mark) []*Mark
	// Describe returns an entry's full hash and its deadline in Unix milliseconds (math.MaxInt64: none).
	Describe(m *Mark) (hash uint64, deadline int64)
}

// A Queue orders the evictable entries of one shard. Its caller serialises all calls.
type Queue interface {
	// Add queues an entry that is already stored.
	Add(hash uint64, m *Mark, deadline int64)
	// Retime notes that a queued entry's deadline changed. Only [evict.VolatileTTL] needs it.
	Retime(hash uint64, m *Mark, old, deadline int64)
	// Remove takes an entry out of the queue, if it is in, and clears its mark.
	Remove(m *Mark)
	// Evict takes a victim other than spare out of the queue and returns its hash bits and its cleared mark, or nil if
	// there is none. A gentle call looks at one entry and returns nil if that was used lately; ranked queues ignore it.
	Evict(spare *Mark, gentle bool) (uint64, *Mark)
	// Rank returns a lower bound on the score of a ranked queue's next victim, or math.MaxInt64 if there is none.
	Rank() int64
	// Refresh makes Rank exact, or as near as a bounded amount of work can.
	Refresh()
	// Bytes returns the heap that the queue has taken since it was made.
	Bytes() int64
	// Rehome says where the entries are found from now on.
	Rehome(e Entries)
	// Discard tells the tracker that the queue and all its entries are being dropped. The queue is not used again.
	Discard()
}

// A Tracker holds what the queues of one cache share. It is safe for concurrent use.
type Tracker struct {
	order order
	_     [64]byte // keeps the counters off the cache line of order

	// Only ranked queues use these.
	clock   atomic.Int64
	entries atomic.Int64
}

// NewTracker returns a tracker for a valid policy. The queues of [evict.NoEviction] run the default algorithm, for
// namespaces that have a limit of their own.
func NewTracker(p evict.Policy) *Tracker { return &Tracker{order: orderOf(p)} }

// Ranked reports whether the victim should come from the queue with the lowest Rank, rather than from any.
func (t *Tracker) Ranked() bool { return t.order != adaptive }

// NewQueue returns an empty queue over e.
func (t *Tracker) NewQueue(e Entries) Queue {
	if t.Ranked() {
		return &rankedQueue{finder: finder{entries: e}, tracker: t}
	}
	return &adaptiveQueue{finder: finder{entries: e}}
}

// Hit records a use of an entry. It needs no lock.
func (t *Tracker) Hit(m *Mark) {
	if m.word.Load()&hitsMask != 0 {
		t.record(m)
	}
}

func (t *Tracker) record(m *Mark) {
	switch word := m.word.Load(); {
	case word&hitsMask == 0:
	case t.order == adaptive:
		m.word.CompareAndSwap(word, word-1)
	default:
		if score, changed := t.afterHit(word); changed {
			m.word.CompareAndSwap(word, withScore(word, score))
		}
	}
}

// A finder looks entries up without allocating.
type finder struct {
	entries Entries
	buf     [4]*Mark // cleared after each use, or it would keep deleted entries alive
}

func (f *finder) Rehome(e Entries) { f.entries = e }

func (f *finder) candidates(hash uint64) []*Mark {
	return f.entries.Candidates(hash&HashMask, f.buf[:0])
}

func (f *finder) release() { f.buf = [len(f.buf)]*Mark{} }
