package store

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/evict/queue"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/table"
)

// Header begins every entry. It holds no pointer, so an entry need not either.
type Header struct {
	mark     queue.Mark // first, so that a *queue.Mark is also the *Header
	Shape    uint32     // the owner's to use
	deadline atomic.Int64
}

func headerOf(m *queue.Mark) *Header { return (*Header)(unsafe.Pointer(m)) }
func markOf(h *Header) *queue.Mark   { return (*queue.Mark)(unsafe.Pointer(h)) }

// Deadline returns the Unix millisecond from which the entry is gone, or Never.
func (h *Header) Deadline() int64 { return h.deadline.Load() }

// InitDeadline sets the deadline of an entry that no other goroutine can see yet, without an atomic store's cost.
func (h *Header) InitDeadline(deadline int64) { *(*int64)(unsafe.Pointer(&h.deadline)) = deadline }

// Layout is what a space needs to know of its owner's entries.
type Layout interface {
	table.Traits[Header]
	// Size returns the bytes charged for the entry.
	Size(h *Header) int64
	// Pinned reports whether the entry is exempt from eviction.
	Pinned(h *Header) bool
	// Encode appends the records that store the entry. Only a space with a Label is asked.
	Encode(payload []byte, h *Header) []byte
	// Tend is the sweep's call for an entry that is due before its deadline. It must call Hasten or take the entry out.
	Tend(sh *Shard, hash uint64, h *Header, now int64)
	// Lost is told, under the lock, of an entry that has Expired or was Evicted.
	Lost(sh *Shard, h *Header, how EventType, reason string)
}

// SpaceConfig describes a namespace.
type SpaceConfig struct {
	Kind, Name string
	Label      string // its name in logs and snapshots; empty if it is not stored
	Reloadable bool   // its entries are copies, which eviction takes first
	OneShard   bool   // it is little used
	MaxEntries int    // a limit of its own; 0 is none
	Tallied    bool   // its owner calls Shard.Tally
}

// Space is one namespace: the keyspace, a map or a loader.
type Space struct {
	shards  []Shard
	store   *Store
	layout  Layout
	config  SpaceConfig
	yields  bool // the cache's limits may evict from it
	queues  bool // its shards keep eviction queues
	closed  atomic.Bool
	journal Journal
	tallies []Tallies // by shard, under its lock

	Hits, Misses Counter

	_      [64]byte
	queued account // the entries in its queues
	_      [64]byte
}

// NewSpace opens a namespace. Its kind and name must not be in use.
func (s *Store) NewSpace(config SpaceConfig, layout Layout) (*Space, error) {
	counter := NewCounters()
	sp := &Space{
		shards: make([]Shard, s.shardCount(config)),
		store:  s,
		layout: layout,
		config: config,
		yields: s.limited && s.config.Policy.Covers(true),
		Hits:   counter(),
		Misses: counter(),
	}
	sp.queues = sp.yields || config.MaxEntries > 0
	if config.Tallied {
		sp.tallies = make([]Tallies, len(sp.shards))
	}
	sp.attach()
	for i := range sp.shards {
		sp.shards[i].init(sp)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return nil, errs.ErrClosed
	}
	for _, other := range s.Spaces() {
		if other.config.Kind == config.Kind && other.config.Name == config.Name {
			return nil, fmt.Errorf("%w: Name: the cache already has a %s named %q", errs.ErrInvalid, config.Kind, config.Name)
		}
	}
	s.spaces.Store(new(append(slices.Clip(s.Spaces()), sp)))
	return sp, nil
}

// shardCount is enough for writers seldom to meet, but leaves each shard's eviction queue enough entries to judge by.
func (s *Store) shardCount(config SpaceConfig) int {
	if config.OneShard {
		return 1
	}
	const entriesPerShard, bytesPerEntry = 60, 4096
	n := int64(min(16*s.procs, 256))
	limits := s.config.Limits
	for _, entries := range []int64{int64(config.MaxEntries), limits.Keys, (limits.Bytes + bytesPerEntry - 1) / bytesPerEntry} {
		if entries > 0 {
			n = min(n, max(1, entries/entriesPerShard))
		}
	}
	return 1 << (bits.Len64(uint64(n)) - 1)
}

// Shards returns the number of shards, a power of two up to 256.
func (sp *Space) Shards() int { return len(sp.shards) }

// Index returns the number of the shard that hash belongs to.
func (sp *Space) Index(hash uint64) int { return int(hash) & (len(sp.shards) - 1) }

// Shard returns the shard for a hash, or for a shard's number.
func (sp *Space) Shard(hash uint64) *Shard { return &sp.shards[sp.Index(hash)] }

// All yields the shards in order.
func (sp *Space) All(yield func(*Shard) bool) {
	for i := range sp.shards {
		if !yield(&sp.shards[i]) {
			return
		}
	}
}

// Covers reports whether eviction may take an entry with this deadline, unless it is pinned.
func (sp *Space) Covers(deadline int64) bool {
	return sp.queues && (sp.config.MaxEntries > 0 || sp.store.config.Policy.Covers(deadline != Never))
}

// Touch tells eviction that the entry was used. It needs no lock.
func (sp *Space) Touch(h *Header) { sp.store.tracker.Hit(&h.mark) }

// Closed reports whether the space or its store was closed.
func (sp *Space) Closed() bool { return sp.closed.Load() }

// Close drops the entries and frees the name.
func (sp *Space) Close() {
	sp.closed.Store(true)
	for i := range sp.shards {
		sh := &sp.shards[i]
		sh.mu.Lock()
		sh.Clear()
		sh.Unlock()
	}
	s, counters := sp.store, sp.counters()
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.Spaces(), sp) {
		s.retired.Merge(counters)
	}
	s.spaces.Store(new(slices.DeleteFunc(slices.Clone(s.Spaces()), func(other *Space) bool { return other == sp })))
}

// Len counts the live entries, shard by shard.
func (sp *Space) Len() (int, error) {
	var buf []*Header
	n, now := 0, sp.store.Now()
	for i := 0; i < len(sp.shards); {
		sh := &sp.shards[i]
		if err := sh.Lock(); err != nil {
			return 0, err
		}
		if sh.due.Load() <= now {
			buf = sh.sweepBatch(now, buf)
		} else {
			n += sh.Len()
			i++
		}
		sh.Unlock()
	}
	return n, nil
}

// Scan calls visit for the next entries from cursor on, expired ones too, until it has seen count or more or the walk
// has ended, and returns the cursor to go on with. A walk begins and ends with 0. visit runs under the entry's shard
// lock, which Scan takes unless held says that the caller has them all.
func (sp *Space) Scan(cursor uint64, count int, held bool, visit func(*Header)) (uint64, error) {
	const stepsPerLock = 64
	var buf []*Header
	shard, at := cursor>>table.CursorBits, cursor&(1<<table.CursorBits-1)
	for shard < uint64(len(sp.shards)) {
		if count <= 0 {
			return shard<<table.CursorBits | at, nil
		}
		sh := sp.Shard(shard)
		if !held {
			if err := sh.Lock(); err != nil {
				return 0, err
			}
		}
		buf = buf[:0]
		for range stepsPerLock {
			if buf, at = sh.table.Scan(at, buf); at == 0 || len(buf) >= count {
				break
			}
		}
		for _, h := range buf {
			visit(h)
		}
		if !held {
			sh.Unlock()
		}
		count -= len(buf)
		if at == 0 {
			shard++
		}
	}
	return 0, nil
}
