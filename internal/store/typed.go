package store

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/heap"
)

// Entry is a key and a value in their native types. Only its deadline changes once it is stored. Its Shape is its size.
type Entry[K comparable, V any] struct {
	Header
	Key   K
	Value V
}

func entryOf[K comparable, V any](h *Header) *Entry[K, V] { return (*Entry[K, V])(unsafe.Pointer(h)) }

// TableConfig describes a typed namespace.
type TableConfig[V any] struct {
	Kind, Name string
	Reloadable bool
	MaxEntries int
	// Size returns the heap that a value holds beyond itself. If it is nil and memory is limited, values are measured.
	Size func(*V) int64
}

// Table is a namespace of typed entries: a map or a loader.
type Table[K comparable, V any] struct {
	space *Space
	hasher[K]
	entrySize int64
	keySize   func(*K) int64 // nil if there is nothing to count
	valueSize func(*V) int64
	claims    []claims // by shard, under its lock
	Listeners Listeners[K]
}

// NewTable opens a typed namespace.
func NewTable[K comparable, V any](s *Store, config TableConfig[V]) (*Table[K, V], error) {
	if config.Name == "" {
		return nil, fmt.Errorf("%w: Name: a %s needs one", errs.ErrInvalid, config.Kind)
	}
	t := &Table[K, V]{
		entrySize: int64(heap.Round(int(unsafe.Sizeof(Entry[K, V]{})))),
		keySize:   heap.Sizer[K](),
		valueSize: config.Size,
	}
	if t.valueSize == nil && s.config.Limits.Bytes > 0 {
		t.valueSize = heap.Sizer[V]()
	}
	var err error
	if t.hasher, err = newHasher[K](); err != nil {
		return nil, err
	}
	t.space, err = s.NewSpace(SpaceConfig{Kind: config.Kind, Name: config.Name, Reloadable: config.Reloadable, MaxEntries: config.MaxEntries}, typedLayout[K, V]{t})
	if err != nil {
		return nil, err
	}
	t.claims = make([]claims, t.space.Shards())
	return t, nil
}

type typedLayout[K comparable, V any] struct{ t *Table[K, V] }

func (l typedLayout[K, V]) Hash(h *Header) uint64 { return l.t.Hash(entryOf[K, V](h).Key) }
func (typedLayout[K, V]) Due(h *Header) int64     { return h.Deadline() }
func (typedLayout[K, V]) Size(h *Header) int64    { return int64(h.Shape) }
func (typedLayout[K, V]) Pinned(*Header) bool     { return false }

func (typedLayout[K, V]) Encode(payload []byte, _ *Header) []byte { return payload }

func (typedLayout[K, V]) Tend(*Shard, uint64, *Header, int64) {} // never called: entries are due at their deadlines

func (l typedLayout[K, V]) Lost(h *Header, how EventType, reason string) {
	l.t.emit(how, entryOf[K, V](h), reason)
}

// Find returns the key's entry, even an expired one, or nil. It takes no lock.
func (t *Table[K, V]) Find(hash uint64, key K) *Entry[K, V] {
	sh := t.space.Shard(hash)
	if e := entryOf[K, V](sh.Find(hash, nil)); e == nil || e.Key == key {
		return e
	}
	return entryOf[K, V](sh.Find(hash, func(h *Header) bool { return entryOf[K, V](h).Key == key }))
}

// Hit counts a read that e answered, and tells eviction.
func (t *Table[K, V]) Hit(e *Entry[K, V]) {
	t.space.Touch(&e.Header)
	t.space.Hits.Inc()
}

// Hits returns how often Hit was called.
func (t *Table[K, V]) Hits() int64 { return t.space.Hits.Load() }

// Get returns the key's live entry, and counts a hit or a miss.
func (t *Table[K, V]) Get(key K) (*Entry[K, V], error) {
	hash := t.Hash(key)
	e := t.Find(hash, key)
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

// newEntry may run the user's Size function, so no lock is held.
func (t *Table[K, V]) newEntry(key K, value V, deadline int64) (*Entry[K, V], error) {
	e := &Entry[K, V]{Key: key, Value: value}
	var keySize, valueSize int64
	if t.keySize != nil {
		keySize = t.keySize(&e.Key)
	}
	if t.valueSize != nil {
		valueSize = max(0, t.valueSize(&e.Value))
	}
	if err := CheckSize("key", keySize); err != nil {
		return nil, err
	}
	if err := CheckSize("value", valueSize); err != nil {
		return nil, err
	}
	e.Shape = uint32(t.entrySize + keySize + valueSize)
	e.InitDeadline(deadline)
	return e, nil
}

// store puts e in the place of old, which may be nil, and releases the shard.
func (t *Table[K, V]) store(sh *Shard, hash uint64, old, e *Entry[K, V]) (err error) {
	var oldSize int64
	if old != nil {
		oldSize = int64(old.Shape)
	}
	size := int64(e.Shape)
	if t.space.store.limited && size > oldSize {
		err = sh.Admit((*Header)(unsafe.Pointer(old)), oldSize, size, t.space.Covers(e.Deadline()))
	}
	if err == nil {
		if old == nil {
			sh.Insert(hash, &e.Header, size)
		} else {
			sh.Replace(hash, &old.Header, &e.Header, oldSize, size)
		}
		t.emit(Stored, e, "set")
	}
	sh.Release(&e.Header)
	return err
}

func (t *Table[K, V]) remove(sh *Shard, hash uint64, e *Entry[K, V]) {
	sh.Remove(hash, &e.Header, int64(e.Shape))
	t.emit(Deleted, e, "del")
}

func (t *Table[K, V]) emit(how EventType, e *Entry[K, V], reason string) {
	if t.Listeners.Any() {
		t.Listeners.Emit(Event[K]{how, e.Key, reason})
	}
}

// Put stores a value until deadline.
func (t *Table[K, V]) Put(hash uint64, key K, value V, deadline int64) error {
	t.space.Shard(hash).Prefetch(hash)
	e, err := t.newEntry(key, value, deadline)
	if err != nil {
		return err
	}
	t.space.Shard(hash).PrefetchEntry(hash)
	sh, err := t.lockKey(hash)
	if err != nil {
		return err
	}
	if t.Listeners.Any() { // they must hear that the old value had expired
		return t.store(sh, hash, t.live(sh, hash, key), e)
	}
	return t.store(sh, hash, t.Find(hash, key), e)
}

// PutIf stores a value if choose, given the key's live entry or nil, returns true and a deadline. choose runs under the lock.
func (t *Table[K, V]) PutIf(key K, value V, choose func(old *Entry[K, V]) (deadline int64, ok bool)) (bool, error) {
	e, err := t.newEntry(key, value, Never)
	if err != nil {
		return false, err
	}
	hash := t.Hash(key)
	sh, err := t.lockKey(hash)
	if err != nil {
		return false, err
	}
	old := t.live(sh, hash, key)
	deadline, ok := choose(old)
	if !ok {
		sh.Unlock()
		return false, nil
	}
	e.InitDeadline(deadline)
	err = t.store(sh, hash, old, e)
	return err == nil, err
}

// Delete removes a key, and reports whether it was there.
func (t *Table[K, V]) Delete(hash uint64, key K) (bool, error) {
	return t.withLive(hash, key, func(sh *Shard, e *Entry[K, V]) { t.remove(sh, hash, e) })
}

// SetDeadline changes when a key expires, and returns the deadline that it had.
func (t *Table[K, V]) SetDeadline(key K, deadline int64) (old int64, found bool, err error) {
	hash := t.Hash(key)
	found, err = t.withLive(hash, key, func(sh *Shard, e *Entry[K, V]) {
		old = e.Deadline()
		sh.SetDeadline(hash, &e.Header, deadline)
		if deadline != Never {
			t.emit(Stored, e, "expire")
		} else if old != Never {
			t.emit(Stored, e, "persist")
		}
	})
	return old, found, err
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

func (t *Table[K, V]) withLive(hash uint64, key K, change func(*Shard, *Entry[K, V])) (bool, error) {
	sh, err := t.lockKey(hash)
	if err != nil {
		return false, err
	}
	e := t.live(sh, hash, key)
	if e != nil {
		change(sh, e)
	}
	sh.Release(nil)
	return e != nil, nil
}

// Clear removes every key, shard by shard.
func (t *Table[K, V]) Clear() error {
	for i := range t.space.shards {
		sh := &t.space.shards[i]
		if err := sh.Lock(); err != nil {
			return err
		}
		sh.Clear()
		t.claims[i].void()
		sh.Unlock()
	}
	t.Listeners.Emit(Event[K]{Type: Cleared, Reason: "flush"})
	return nil
}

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
