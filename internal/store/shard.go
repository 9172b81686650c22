package store

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/evict/queue"
	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/table"
)

// Shard is a part of a space with a lock of its own. All methods but First, Find, Sequence and those that lock it need the lock.
type Shard struct {
	// The first cache line, which reaches into the table, is all that lock-free readers load. The second is all that
	// an overwrite changes. That holds whether or not the allocator puts its 8-byte header before an array of shards.
	seq   atomic.Uint64 // odd while the shard is held
	space *Space
	table table.Table[Header]

	mu      sync.Mutex
	dirty   bool   // the accounts differ from what was published
	uses    uint16 // see CountUse
	timed   uint32 // entries with a deadline
	changes int64  // see CountChange
	entries Usage

	evictions, expiries int64

	queued Usage
	ledger ledger
	queue  queue.Queue // nil unless the space has queues

	// Read by others without the lock.
	due       atomic.Int64 // nothing is due before it
	queuedLen atomic.Int64
	rank      atomic.Int64

	capture *capture // set while a snapshot has yet to finish the shard
}

func (sh *Shard) init(sp *Space) {
	sh.space = sp
	sh.table.Init(sp.layout)
	sh.reset()
}

func (sh *Shard) reset() {
	if sh.space.queues {
		sh.queue = sh.space.store.tracker.NewQueue((*queueView)(sh))
	}
	sh.due.Store(Never)
}

// First is table.Table.First. Like Find, it needs no lock.
func (sh *Shard) First(hash uint64) *Header { return sh.table.First(hash) }

// Find is table.Table.Find. It needs no lock, and returns expired entries too.
func (sh *Shard) Find(hash uint64, match func(*Header) bool) *Header {
	return sh.table.Find(hash, match)
}

// Prefetch starts fetching the lock and the bucket that a write will need. Another processor may have them, and
// waiting for one after the other is most of a write's cost.
func (sh *Shard) Prefetch(hash uint64) {
	sh.PrefetchLock()
	sh.table.Prefetch(hash)
}

// PrefetchLock is Prefetch for a write that leaves the bucket as it is.
func (sh *Shard) PrefetchLock() { prefetch.Write(unsafe.Pointer(&sh.mu)) }

// PrefetchEntry follows Prefetch, some work later, with the entry to be replaced or else what an insert changes.
func (sh *Shard) PrefetchEntry(hash uint64) {
	if old := sh.First(hash); old != nil {
		prefetch.Write(unsafe.Pointer(old))
	} else {
		prefetch.Write(unsafe.Pointer(&sh.queued))
	}
}

// All yields every entry, expired ones too. The shard must not change meanwhile.
func (sh *Shard) All(yield func(*Header) bool) { sh.table.All(yield) }

// Random is table.Table.Random.
func (sh *Shard) Random(random func() uint64) *Header { return sh.table.Random(random) }

// Len returns the number of entries, expired ones too.
func (sh *Shard) Len() int { return sh.table.Len() }

// Insert adds an entry whose key is not in the shard.
func (sh *Shard) Insert(hash uint64, h *Header, size int64) {
	if sh.capture != nil {
		sh.preserve(hash, nil, h)
	}
	due := sh.space.layout.Due(h)
	sh.table.Insert(hash, h, due)
	sh.noteDue(due)
	sh.entries = sh.entries.plus(Usage{1, size})
	sh.countTimed(Never, h.Deadline())
	sh.dirty = true
	if sh.evictable(h, h.Deadline()) {
		sh.enqueue(hash, h, size)
	}
}

// Replace puts h in the place of old, which has the same key. It counts as a use.
func (sh *Shard) Replace(hash uint64, old, h *Header, oldSize, size int64) {
	if sh.capture != nil {
		sh.preserve(hash, old, h)
	}
	h.mark.Inherit(&old.mark)
	sh.space.Touch(h)
	sh.table.Replace(hash, old, h)
	sh.Resize(h, size-oldSize)
	if was := old.Deadline(); was != h.Deadline() {
		sh.retime(hash, h, was, size)
	}
}

// SetDeadline changes when a stored entry expires.
func (sh *Shard) SetDeadline(hash uint64, h *Header, deadline int64) {
	sh.Preserve(hash, h)
	sh.retime(hash, h, h.deadline.Swap(deadline), sh.space.layout.Size(h))
}

// retime follows a change of deadline, which can also move the entry into eviction's reach or out of it.
func (sh *Shard) retime(hash uint64, h *Header, old, size int64) {
	deadline := h.Deadline()
	if sh.countTimed(old, deadline); deadline < old {
		sh.Hasten(hash, h, deadline)
	}
	switch was := h.mark.Queued(); {
	case (old == Never) != (deadline == Never) && was != sh.evictable(h, deadline):
		sh.requeue(hash, h, size)
	case was && deadline != old && sh.space.store.config.Policy == evict.VolatileTTL:
		sh.queue.Retime(hash, &h.mark, old, deadline)
		sh.dirty = true
	}
}

func (sh *Shard) countTimed(old, deadline int64) {
	if old == Never && deadline != Never {
		sh.timed++
	} else if old != Never && deadline == Never {
		sh.timed--
	}
}

// CountUse returns the next of a run of numbers, by which uses can be sampled.
func (sh *Shard) CountUse() int64 {
	sh.uses++
	return int64(sh.uses)
}

// Uses returns the number that CountUse returned last.
func (sh *Shard) Uses() int64 { return int64(sh.uses) }

// CountChange adds one to [Stats.Changes].
func (sh *Shard) CountChange() { sh.changes++ }

// Hasten makes the sweep look at a stored entry by due.
func (sh *Shard) Hasten(hash uint64, h *Header, due int64) {
	sh.table.Hasten(hash, h, due)
	sh.noteDue(due)
	sh.dirty = true
}

func (sh *Shard) noteDue(due int64) {
	if due < sh.due.Load() {
		sh.due.Store(due)
		sh.space.store.alarm.Set(due)
	}
}

// Resize records that a stored entry's size changed by delta bytes.
func (sh *Shard) Resize(h *Header, delta int64) {
	if delta == 0 {
		return
	}
	sh.entries.Bytes += delta
	if h.mark.Queued() {
		sh.queued.Bytes += delta
	}
	sh.dirty = true
}

// Remove takes a stored entry out.
func (sh *Shard) Remove(hash uint64, h *Header, size int64) {
	if sh.capture != nil {
		sh.preserve(hash, h, nil)
	}
	if h.mark.Queued() {
		sh.dequeue(h, size)
	}
	sh.table.Remove(hash, h)
	sh.entries = sh.entries.minus(Usage{1, size})
	sh.countTimed(h.Deadline(), Never)
	sh.dirty = true
}

// Expire takes out an entry whose deadline has passed.
func (sh *Shard) Expire(hash uint64, h *Header) {
	sh.Remove(hash, h, sh.space.layout.Size(h))
	sh.expiries++
	sh.space.layout.Lost(sh, h, Expired, "ttl")
}

// Clear takes every entry out, in constant time.
func (sh *Shard) Clear() {
	if sh.table.Bytes() == 0 {
		return // nothing was inserted since the last time
	}
	if c := sh.capture; c != nil && c.cleared == nil {
		c.cleared = sh.table.Detach() // nothing can reach those entries to change them
	}
	sh.table.Clear()
	if sh.queue != nil {
		sh.queue.Discard()
	}
	if sh.space.tallies != nil {
		*sh.tallies() = Tallies{}
	}
	sh.reset()
	sh.entries, sh.queued, sh.timed, sh.dirty = Usage{}, Usage{}, 0, true
}
