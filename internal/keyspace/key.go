package keyspace

import (
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/store"
)

// Access says what a command does with a key.
type Access uint8

// The kinds of access.
const (
	Peek  Access = iota // looks at the key without counting as a use, as TTL and TYPE do
	Read                // counts as a use, and as a hit or a miss
	Write               // counts as a use
)

// Kind is the type of a key's value.
type Kind uint8

// The kinds of value.
const (
	None Kind = iota
	String
)

// String returns the name that Redis's TYPE gives.
func (k Kind) String() string { return [...]string{"none", "string"}[k] }

// Key is one key, locked, for the length of a command. A method that fails changes nothing. Outside a transaction,
// readers may see each change as it is made, so a command makes one.
type Key struct {
	ks    *Keyspace
	tx    *Tx
	shard *store.Shard
	entry *store.Header // nil if the key is missing
	name  string
	hash  uint64
	now   int64
	timed bool // now is set
}

// Open locks a key. If it succeeds, the caller must Close the Key, and must not open another outside a transaction.
func (h Handle) Open(name string, access Access) (Key, error) {
	k := h.key(name)
	if err := k.open(h); err != nil {
		return k, err
	}
	if k.entry != nil && access != Peek {
		h.ks.space.Touch(k.entry)
	}
	if access == Read {
		if k.entry != nil {
			h.ks.space.Hits.Inc()
		} else {
			h.ks.space.Misses.Inc()
		}
	}
	return k, nil
}

// key returns a Key that is not open yet.
func (h Handle) key(name string) Key {
	hash := h.ks.hash(name)
	return Key{ks: h.ks, tx: h.tx, name: name, hash: hash, shard: h.ks.space.Shard(hash)}
}

func (k *Key) open(h Handle) (err error) {
	if err := store.CheckSize("key", int64(len(k.name))); err != nil {
		return err
	}
	if k.tx == nil {
		err = k.shard.Lock()
	} else {
		err = h.checkKey(k.name)
	}
	if err != nil {
		return err
	}
	if k.entry = find(k.shard, k.hash, k.name); k.entry != nil && k.passed(k.entry.Deadline()) {
		k.shard.Expire(k.hash, k.entry)
		k.entry = nil
	}
	return nil
}

// Close ends the command whose result is *err.
func (k *Key) Close(_ *error) {
	if k.tx == nil {
		k.shard.Release(k.entry)
	} else {
		k.shard.Publish()
	}
}

// Now returns the command's time in Unix milliseconds. It stands still during a command and a transaction.
func (k *Key) Now() int64 {
	if k.tx != nil {
		return k.tx.now
	}
	if !k.timed {
		k.now, k.timed = k.ks.store.Now(), true
	}
	return k.now
}

// Exists reports whether the key has a value.
func (k *Key) Exists() bool { return k.entry != nil }

// Kind returns the type of the key's value.
func (k *Key) Kind() Kind { return kindOf(k.entry) }

func kindOf(e *store.Header) Kind {
	if e == nil {
		return None
	}
	return String
}

// Deadline returns when the key expires: store.Never if it has no TTL or is missing.
func (k *Key) Deadline() int64 {
	if k.entry == nil {
		return store.Never
	}
	return k.entry.Deadline()
}

func (k *Key) passed(deadline int64) bool { return deadline != store.Never && deadline <= k.Now() }

// SetDeadline changes when the key, which exists, expires. A deadline that has passed deletes it.
func (k *Key) SetDeadline(deadline int64) {
	if k.passed(deadline) {
		k.Delete()
		return
	}
	if k.tx != nil {
		k.tx.record(step{kind: retimed, hash: k.hash, entry: k.entry, was: k.entry.Deadline()})
	}
	k.shard.SetDeadline(k.hash, k.entry, deadline)
}

// Delete removes the key, and reports whether it was there.
func (k *Key) Delete() bool {
	existed := k.entry != nil
	if existed {
		k.swap(nil)
	}
	return existed
}

// MoveTo gives dst, another key, this key's value and deadline, and deletes this key. It works in a full cache.
func (k *Key) MoveTo(dst *Key) {
	e := k.entry
	k.Delete()
	if isBoxed(e) {
		dst.swap(newBox(dst.name, boxOf(e).value, e.Deadline()))
	} else {
		dst.swap(newString(dst.name, inlineValue(e), e.Deadline()))
	}
}

// CopyTo gives dst, another key, a copy of this key's value and its deadline.
func (k *Key) CopyTo(dst *Key) error {
	value, err := k.View()
	if err != nil {
		return err
	}
	return dst.SetString(value, k.Deadline())
}

// put stores a new entry, if there is room for it.
func (k *Key) put(e *store.Header) error {
	if err := k.shard.Admit(k.entry, e, sizeOf(k.entry), sizeOf(e)); err != nil {
		return err
	}
	k.swap(e)
	return nil
}

// swap makes e, which may be nil, the key's entry.
func (k *Key) swap(e *store.Header) {
	if k.tx != nil {
		k.tx.record(step{kind: swapped, hash: k.hash, entry: e, old: k.entry})
	}
	exchange(k.shard, k.hash, k.entry, e)
	k.entry = e
}

func exchange(sh *store.Shard, hash uint64, old, e *store.Header) {
	switch {
	case old == nil:
		sh.Insert(hash, e, sizeOf(e))
	case e == nil:
		sh.Remove(hash, old, sizeOf(old))
	default:
		sh.Replace(hash, old, e, sizeOf(old), sizeOf(e))
	}
}

// edit changes the key's boxed value in place, if there is room for it to grow by growth bytes.
func (k *Key) edit(growth int64, apply func(*change.Recorder)) error {
	b := boxOf(k.entry)
	if err := k.shard.Admit(k.entry, k.entry, b.size, b.size+growth); err != nil {
		return err
	}
	var rec *change.Recorder
	if k.tx != nil {
		rec = &k.tx.recorder
		k.tx.record(step{kind: edited, hash: k.hash, entry: k.entry, was: b.size, inverses: len(rec.Inverses)})
	}
	apply(rec)
	b.charge(k.shard, boxSize(b.key)+b.value.Size())
	return nil
}

func (b *box) charge(sh *store.Shard, size int64) {
	sh.Resize(&b.Header, size-b.size)
	b.size = size
}
