package store

import (
	"unsafe"

	"github.com/seawall/seawall/internal/record"
)

// newEntry may run the user's Size function and codec, so no lock is held.
func (t *Table[K, V]) newEntry(key K, value V, deadline int64) (*Entry[K, V], error) {
	if t.codec != nil {
		return t.newStoredEntry(key, value, deadline)
	}
	e, err := t.NewEntry(key, value, 0)
	e.InitDeadline(deadline)
	return e, err
}

// seal fills in the header of a new entry that holds extra bytes beside its key and value.
func (t *Table[K, V]) seal(e *Entry[K, V], extra int, deadline int64) error {
	var keySize, valueSize int64
	if t.keySize != nil {
		keySize = t.keySize(&e.Key)
	}
	if t.valueSize != nil {
		valueSize = max(0, t.valueSize(&e.Value))
	}
	if err := CheckSize("key", keySize); err != nil {
		return err
	}
	if err := CheckSize("value", valueSize); err != nil {
		return err
	}
	e.Shape = uint32(t.entrySize + keySize + valueSize + int64(extra))
	e.InitDeadline(deadline)
	return nil
}

// store puts e in the place of old, which may be nil, and releases the shard.
func (t *Table[K, V]) store(sh *Shard, hash uint64, old, e *Entry[K, V]) (err error) {
	var oldSize int64
	if old != nil {
		oldSize = int64(old.Shape)
	}
	size := int64(e.Shape)
	if t.space.store.limited && size > oldSize {
		err = sh.Admit((*Header)(unsafe.Pointer(old)), oldSize, size, sh.evictable(&e.Header, e.Deadline()))
	}
	var logged receipt
	if err == nil && t.space.journal != nil {
		logged, err = t.log(record.String, e, e.Deadline())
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
	return logged.await(err)
}

// remove takes e out, and releases the shard.
func (t *Table[K, V]) remove(sh *Shard, hash uint64, e *Entry[K, V]) error {
	logged, err := t.log(record.Delete, e, Never)
	if err == nil {
		sh.Remove(hash, &e.Header, int64(e.Shape))
		t.emit(Deleted, e, "del")
	}
	sh.Release(nil)
	return logged.await(err)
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
	return t.put(hash, e)
}

// NewEntry is the part of Put that measures a value, for a table that is not stored. It charges extra bytes more.
func (t *Table[K, V]) NewEntry(key K, value V, extra int) (*Entry[K, V], error) {
	e := &Entry[K, V]{Key: key, Value: value}
	return e, t.seal(e, extra, Never)
}

// Copy returns a new entry with e's key, value and size, for a table that is not stored.
func (e *Entry[K, V]) Copy() *Entry[K, V] {
	return &Entry[K, V]{Header: Header{Shape: e.Shape}, Key: e.Key, Value: e.Value}
}

// PutEntry is the rest of Put, for an entry from NewEntry or Copy. It runs none of the user's code.
func (t *Table[K, V]) PutEntry(hash uint64, e *Entry[K, V], deadline int64) error {
	e.InitDeadline(deadline)
	return t.put(hash, e)
}

func (t *Table[K, V]) put(hash uint64, e *Entry[K, V]) error {
	key := e.Key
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

// lockLive returns the key's live entry with its shard locked, or else nil with no lock held.
func (t *Table[K, V]) lockLive(hash uint64, key K) (*Shard, *Entry[K, V], error) {
	sh, err := t.lockKey(hash)
	if err != nil {
		return nil, nil, err
	}
	e := t.live(sh, hash, key)
	if e == nil {
		sh.Release(nil)
	}
	return sh, e, nil
}

// Delete removes a key, and reports whether it was there.
func (t *Table[K, V]) Delete(hash uint64, key K) (bool, error) {
	sh, e, err := t.lockLive(hash, key)
	if e == nil {
		return false, err
	}
	err = t.remove(sh, hash, e)
	return err == nil, err
}

// SetDeadline changes when a key expires, and returns the deadline that it had.
func (t *Table[K, V]) SetDeadline(key K, deadline int64) (old int64, found bool, err error) {
	hash := t.Hash(key)
	sh, e, err := t.lockLive(hash, key)
	if e == nil {
		return 0, false, err
	}
	old = e.Deadline()
	logged, err := t.log(record.Deadline, e, deadline)
	if err == nil {
		sh.SetDeadline(hash, &e.Header, deadline)
		if deadline != Never {
			t.emit(Stored, e, "expire")
		} else if old != Never {
			t.emit(Stored, e, "persist")
		}
	}
	sh.Release(nil)
	err = logged.await(err)
	return old, err == nil, err
}

// Clear removes every key, at one instant for writers, the log and snapshots.
func (t *Table[K, V]) Clear() error {
	logged, err := t.clear()
	return logged.await(err)
}

// clear locks the shards rather than holding them, so that a transaction's function waits for it instead of failing.
func (t *Table[K, V]) clear() (receipt, error) {
	shards := t.space.shards
	for i := range shards {
		if err := shards[i].Lock(); err != nil {
			return receipt{}, err
		}
		defer shards[i].Unlock()
	}
	logged, err := t.log(record.Clear, nil, Never)
	if err != nil {
		return logged, err
	}
	for i := range shards {
		shards[i].Clear()
		t.claims[i].void()
	}
	t.Listeners.Emit(Event[K]{Type: Cleared, Reason: "flush"})
	return logged, nil
}
