package store

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/record"
)

// Entry is a key and a value in their native types. Only its deadline changes once it is stored. Its Shape is its size.
type Entry[K comparable, V any] struct {
	Header
	Key   K
	Value V
}

func entryOf[K comparable, V any](h *Header) *Entry[K, V] { return (*Entry[K, V])(unsafe.Pointer(h)) }

// TableConfig describes a typed namespace.
type TableConfig[K comparable, V any] struct {
	Kind, Name string
	Reloadable bool
	MaxEntries int
	// Size returns the heap that a value holds beyond itself. If it is nil and memory is limited, values are measured.
	Size func(*V) int64
	// Sample is told the keys of the hits that [hot.Sampled] picks, under whatever locks the reader holds.
	Sample func(K)
	// A stored table has a Label and a Codec.
	Label string
	Codec *codec.Codec[K, V]
}

// Table is a namespace of typed entries: a map or a loader.
type Table[K comparable, V any] struct {
	space *Space
	hasher[K]
	entrySize int64
	keySize   func(*K) int64 // nil if there is nothing to count
	valueSize func(*V) int64
	claims    []claims // by shard, under its lock
	pins      pins[K]
	sample    func(K)
	Listeners Listeners[K]
	codec     *codec.Codec[K, V] // nil unless the table is stored
}

// NewTable opens a typed namespace.
func NewTable[K comparable, V any](s *Store, config TableConfig[K, V]) (*Table[K, V], error) {
	if config.Name == "" {
		return nil, fmt.Errorf("%w: Name: a %s needs one", errs.ErrInvalid, config.Kind)
	}
	t := &Table[K, V]{
		entrySize: int64(heap.Round(int(unsafe.Sizeof(Entry[K, V]{})))),
		keySize:   heap.Sizer[K](),
		valueSize: config.Size,
		codec:     config.Codec,
		sample:    config.Sample,
	}
	if t.codec != nil {
		t.entrySize = int64(heap.Round(int(unsafe.Sizeof(storedEntry[K, V]{}))))
	}
	if t.valueSize == nil && s.config.Limits.Bytes > 0 {
		t.valueSize = heap.Sizer[V]()
	}
	var err error
	if t.hasher, err = newHasher[K](); err != nil {
		return nil, err
	}
	t.space, err = s.NewSpace(SpaceConfig{
		Kind: config.Kind, Name: config.Name, Label: config.Label, Reloadable: config.Reloadable, MaxEntries: config.MaxEntries,
	}, typedLayout[K, V]{t})
	if err != nil {
		return nil, err
	}
	t.claims = make([]claims, t.space.Shards())
	t.pins.byShard = make([]map[K]struct{}, t.space.Shards())
	return t, nil
}

type typedLayout[K comparable, V any] struct{ t *Table[K, V] }

func (l typedLayout[K, V]) Hash(h *Header) uint64 { return l.t.Hash(entryOf[K, V](h).Key) }
func (typedLayout[K, V]) Due(h *Header) int64     { return h.Deadline() }
func (typedLayout[K, V]) Size(h *Header) int64    { return int64(h.Shape) }
func (l typedLayout[K, V]) Pinned(h *Header) bool { return l.t.pinned(entryOf[K, V](h).Key) }

func (typedLayout[K, V]) Encode(payload []byte, h *Header) []byte {
	return record.Append(payload, new(recordOf(record.String, entryOf[K, V](h), h.Deadline())))
}

func (typedLayout[K, V]) Tend(*Shard, uint64, *Header, int64) {} // never called: entries are due at their deadlines

func (l typedLayout[K, V]) Lost(sh *Shard, h *Header, how EventType, reason string) {
	if l.t.space.journal != nil {
		sh.LogLoss(recordOf(record.Delete, entryOf[K, V](h), Never))
	}
	l.t.emit(how, entryOf[K, V](h), reason)
}

// Find returns the key's entry, even an expired one, or nil. It takes no lock.
func (t *Table[K, V]) Find(hash uint64, key K) *Entry[K, V] {
	sh := t.space.Shard(hash)
	if e := entryOf[K, V](sh.First(hash)); e == nil || e.Key == key {
		return e
	}
	return entryOf[K, V](sh.Find(hash, func(h *Header) bool { return entryOf[K, V](h).Key == key }))
}

// Lookup is Hash and Find in one call, for the paths where a call's cost shows.
func (t *Table[K, V]) Lookup(key K) (hash uint64, e *Entry[K, V]) {
	if unsafe.Sizeof(key) == 8 && t.word {
		hash = t.seed.Word(*(*uint64)(unsafe.Pointer(&key)))
	} else {
		hash = t.Hash(key)
	}
	if e = entryOf[K, V](t.space.Shard(hash).First(hash)); e != nil && e.Key != key {
		e = t.Find(hash, key)
	}
	return hash, e
}

// Hit counts a read that e answered, and tells eviction.
func (t *Table[K, V]) Hit(e *Entry[K, V]) {
	t.space.Touch(&e.Header)
	if n := t.space.Hits.Inc(); t.sample != nil && hot.Sampled(n) {
		t.sample(e.Key)
	}
}

// Store returns the store that the table is in.
func (t *Table[K, V]) Store() *Store { return t.space.store }

// Hits returns how often Hit was called.
func (t *Table[K, V]) Hits() int64 { return t.space.Hits.Load() }

// Misses returns the counter of the reads that found nothing. Get raises it, and so must an owner that reads by Find.
func (t *Table[K, V]) Misses() Counter { return t.space.Misses }

// Stats returns the table's figures.
func (t *Table[K, V]) Stats() (Stats, error) { return t.space.Stats() }

// Get returns the key's live entry, and counts a hit or a miss.
func (t *Table[K, V]) Get(key K) (*Entry[K, V], error) {
	hash, e := t.Lookup(key)
	if e != nil {
		if deadline := e.Deadline(); deadline != Never && deadline <= t.space.store.Now() {
			// Only the lock can tell: the key may have been given a later deadline while the clock was read.
			sh := t.space.Shard(hash)
			if err := sh.Lock(); err != nil {
				return nil, err
			}
			e = t.live(sh, hash, key)
			sh.Unlock()
		}
	}
	if e != nil {
		t.Hit(e)
		return e, nil
	}
	if t.Closed() {
		return nil, errs.ErrClosed
	}
	t.space.Misses.Inc()
	return nil, errs.ErrNotFound
}

// live returns the key's entry in a locked shard, after taking out an expired one.
func (t *Table[K, V]) live(sh *Shard, hash uint64, key K) *Entry[K, V] {
	e := t.Find(hash, key)
	if e != nil && e.Deadline() != Never && e.Deadline() <= t.space.store.Now() {
		sh.Expire(hash, &e.Header)
		return nil
	}
	return e
}

// TimeLeft returns how long a key has to live, 0 if it has no deadline, or ErrNotFound.
func (t *Table[K, V]) TimeLeft(key K) (left time.Duration, err error) {
	hash := t.Hash(key)
	sh := t.space.Shard(hash)
	if err := sh.Lock(); err != nil {
		return 0, err
	}
	defer sh.Unlock()
	now := t.space.store.Now()
	if e := t.Find(hash, key); e != nil && e.Deadline() > now {
		return TimeLeft(now, e.Deadline()), nil
	}
	return 0, errs.ErrNotFound
}

// Evictable returns the number of entries that eviction may take, without a lock.
func (t *Table[K, V]) Evictable() int64 { return t.space.queued.keys.Load() }

// Len returns the number of live entries.
func (t *Table[K, V]) Len() (int, error) { return t.space.Len() }

// Each calls yield for the live entries, with no lock held, until it returns false. An entry that is there throughout
// comes exactly once.
func (t *Table[K, V]) Each(yield func(*Entry[K, V]) bool) error {
	const batchSize = 128
	var batch []*Entry[K, V]
	for cursor := uint64(0); ; batch = batch[:0] {
		var err error
		cursor, err = t.space.Scan(cursor, batchSize, false, func(h *Header) { batch = append(batch, entryOf[K, V](h)) })
		if err != nil {
			return err
		}
		for _, e := range batch {
			// An earlier call of yield may have changed or deleted the key, or outlasted it.
			if e = t.Find(t.Hash(e.Key), e.Key); e != nil && e.Deadline() > t.space.store.Now() && !yield(e) {
				return nil
			}
		}
		if cursor == 0 {
			return nil
		}
	}
}

// Close drops the entries and frees the name.
func (t *Table[K, V]) Close() {
	t.space.Close()
	t.Listeners.Emit(Event[K]{Type: Ended})
}

// Closed reports whether the table or its store was closed.
func (t *Table[K, V]) Closed() bool { return t.space.Closed() }
