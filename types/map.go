package types

import (
	"fmt"
	"iter"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
)

// MapConfig describes a [Map]. Keys are strings, integers, bools, or arrays and structs of them.
type MapConfig[K comparable, V any] struct {
	// Name is required, and differs from that of every other map of the cache.
	Name string
	// Clone copies a value on its way in and out. Without it, what a value points to is shared with callers as in any
	// Go map, and must not be changed after it is stored.
	Clone func(V) V
	// Size returns the bytes that a value holds beyond itself. Without it, a cache with MaxMemory measures all that
	// the value points to, without locks: a value that reaches something in use, such as a *sql.DB, needs Size.
	Size func(V) int64
	// Transient keeps the map out of the cache's directory and its backups.
	Transient bool
	// Codec encodes the values of a stored map. The default is CBOR. It stores every field whatever its tags, and
	// refuses a type that it could not bring back whole, such as one with an unexported field or an interface.
	Codec Codec[V]
}

// Codec turns values into bytes and back, for a type that the default codec refuses or for a format of your own. Its
// methods are called concurrently, and must not use the cache. Decode may keep data.
type Codec[V any] interface {
	Encode(value V) ([]byte, error)
	Decode(data []byte) (V, error)
}

// Map is a namespace of Go values beside the keyspace, under the same limits and eviction policy. seawall.NewMap opens
// one. It is safe for concurrent use, and reads take no lock and decode nothing.
type Map[K comparable, V any] state.Map[K, V]

func (m *Map[K, V]) table() *store.Table[K, V] { return (*state.Map[K, V])(m).Table() }

func (m *Map[K, V]) cloner() func(V) V { return (*state.Map[K, V])(m).Cloner() }

func (m *Map[K, V]) copyOf(value V) V {
	if clone := m.cloner(); clone != nil {
		return clone(value)
	}
	return value
}

// deadline turns a TTL that passed checkTTL into a deadline for a key whose entry is old, or nil.
func (m *Map[K, V]) deadline(ttl time.Duration, old *store.Entry[K, V]) int64 {
	switch {
	case ttl > 0:
		return m.table().Store().Now() + store.Millis(ttl)
	case ttl == KeepTTL && old != nil:
		return old.Deadline()
	}
	return store.Never
}

// Get returns the value of key. It returns ErrNotFound if the key is missing.
func (m *Map[K, V]) Get(key K) (value V, err error) {
	e, err := m.table().Get(key)
	if err != nil {
		return value, err
	}
	if clone := m.cloner(); clone != nil { // copyOf is not inlined, and would copy the value twice more
		return clone(e.Value), nil
	}
	return e.Value, nil
}

// Set stores value under key. A ttl of 0 is no expiry, and [KeepTTL] keeps the key's.
func (m *Map[K, V]) Set(key K, value V, ttl time.Duration) error {
	if t := m.table(); ttl >= 0 {
		if clone := m.cloner(); clone != nil {
			value = clone(value)
		}
		return t.Put(t.Hash(key), key, value, m.deadline(ttl, nil))
	}
	_, err := m.set(key, value, ttl, true)
	return err
}

// SetNX is [Map.Set] if the key is missing, and reports whether it was.
func (m *Map[K, V]) SetNX(key K, value V, ttl time.Duration) (bool, error) {
	return m.set(key, value, ttl, false)
}

func (m *Map[K, V]) set(key K, value V, ttl time.Duration, replace bool) (bool, error) {
	if err := checkTTL(ttl); err != nil {
		return false, err
	}
	return m.table().PutIf(key, m.copyOf(value), func(old *store.Entry[K, V]) (int64, bool) {
		return m.deadline(ttl, old), replace || old == nil
	})
}

// Action is what [Map.Compute] does with its function's result.
type Action uint8

// The actions.
const (
	Store  Action = iota // store the value
	Keep                 // leave the key as it is
	Delete               // delete the key
)

// Compute changes a key atomically: it calls fn once with the key's value, and no other write of the key comes between
// that and fn's action. A stored value gets ttl, as in [Map.Set]. Compute returns the value that fn did.
//
// fn runs with no lock held: readers see the old value meanwhile, and fn may use the cache. If it writes its own key,
// that write fails after a second with ErrReentrant. If it panics, nothing changes.
func (m *Map[K, V]) Compute(key K, ttl time.Duration, fn func(value V, found bool) (V, Action)) (V, error) {
	var zero, result V
	if fn == nil {
		return zero, fmt.Errorf("%w: Compute's function is nil", errs.ErrInvalid)
	}
	if err := checkTTL(ttl); err != nil {
		return zero, err
	}
	err := m.table().Compute(key, func(old *store.Entry[K, V]) (store.Outcome[V], error) {
		if old != nil {
			result = m.copyOf(old.Value)
		}
		var action Action
		switch result, action = fn(result, old != nil); action {
		case Store:
			return store.Outcome[V]{Store: true, Value: m.copyOf(result), Deadline: m.deadline(ttl, old)}, nil
		case Keep, Delete:
			return store.Outcome[V]{Delete: action == Delete}, nil
		}
		return store.Outcome[V]{}, fmt.Errorf("%w: Compute's function returned the unknown action %d", errs.ErrInvalid, action)
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

// Delete removes key, and reports whether it was there.
func (m *Map[K, V]) Delete(key K) (bool, error) { return m.table().Delete(m.table().Hash(key), key) }

// TTL returns the time that key has left, or 0 if it does not expire. It returns ErrNotFound if the key is missing.
func (m *Map[K, V]) TTL(key K) (time.Duration, error) { return m.table().TimeLeft(key) }

// Expire gives key a new TTL, and reports whether it was there. As in Redis, a ttl that is not positive deletes it.
func (m *Map[K, V]) Expire(key K, ttl time.Duration) (bool, error) {
	if ttl <= 0 {
		return m.Delete(key)
	}
	_, found, err := m.table().SetDeadline(key, m.deadline(ttl, nil))
	return found, err
}

// Persist takes away key's TTL, and reports whether it had one.
func (m *Map[K, V]) Persist(key K) (bool, error) {
	old, found, err := m.table().SetDeadline(key, store.Never)
	return found && old != store.Never, err
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() (int64, error) {
	n, err := m.table().Len()
	return int64(n), err
}

// All iterates over the keys and values in no fixed order. The loop's body may use the map. A key that is there
// throughout comes exactly once. A closed cache has no keys.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		_ = m.table().Each(func(e *store.Entry[K, V]) bool { return yield(e.Key, m.copyOf(e.Value)) })
	}
}

// Clear removes every key that was stored before the call.
func (m *Map[K, V]) Clear() error { return m.table().Clear() }
