package keyspace

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/store"
)

// Access says what a command does with a key.
type Access uint8

// The kinds of access.
const (
	Peek  Access = iota // looks at the key without counting as a use, as TTL and TYPE do
	Read                // counts as a use, and as a hit or a miss
	Write               // counts as a use

	replacing // for Set, which outside a transaction has located the key, and counts as a use of its new entry
)

// Key is one key, locked, for the length of a command. A method that fails changes nothing. Outside a transaction,
// readers may see each change as it is made, so a command makes one.
type Key struct {
	// Cell is the collection that OpenAs found.
	Cell cell.Cell

	ks      *Keyspace
	tx      *Tx
	shard   *store.Shard
	entry   *store.Header // nil if the key is missing
	ready   *line         // waiters to serve once the shard is unlocked
	name    string
	hash    uint64
	now     int64
	absent  bool      // it was missing when opened, and nobody has been told that it is new
	timed   bool      // now is set
	alone   bool      // tx is the command's own
	hasty   bool      // its Handle is Unawaited
	editing cell.Kind // the kind of Cell, if Close must store it
}

// Open locks a key, given a zero Key. If it succeeds, the caller must Close it. Only inside Handle.Atomically can
// several be open at once, and one that is being changed must not be open twice.
func (k *Key) Open(h Handle, name string, access Access) error {
	switch {
	case len(name) > store.MaxSize:
		return store.CheckSize("key", int64(len(name)))
	case h.tx != nil:
		hash, err := h.hashOf(name)
		if err != nil {
			return err
		}
		k.locate(h, name, hash)
	default:
		if access != replacing {
			k.locate(h, name, h.ks.hash(name))
		}
		if err := k.shard.Lock(); err != nil {
			return err
		}
	}
	e := k.shard.First(k.hash)
	if e != nil && !hasUsualKey(e, k.name) {
		e = search(k.shard, k.hash, k.name)
	}
	if e != nil && k.passed(dueOf(e)) {
		e = k.expire(e)
	}
	k.entry, k.absent = e, e == nil

	var count int64
	switch space := k.ks.space; {
	case access != Read:
		count = k.shard.CountUse()
	case e != nil:
		count = space.Hits.Inc()
	default:
		count = space.Misses.Inc()
		k.Remark("keymiss")
	}
	if e != nil && (access == Read || access == Write) {
		k.ks.space.Touch(e)
	}
	if hot.Sampled(count) {
		k.ks.sample(k.hash, k.name)
	}
	return nil
}

func (k *Key) locate(h Handle, name string, hash uint64) {
	k.ks, k.tx, k.name, k.hash, k.shard = h.ks, h.tx, name, hash, h.ks.space.Shard(hash)
	k.hasty = h.generation == unawaited
}

// expire takes out what is due of an entry, and returns the rest or nil. That is no part of the command, and is not
// undone with it.
func (k *Key) expire(e *store.Header) *store.Header {
	if k.passed(e.Deadline()) {
		k.shard.Expire(k.hash, e)
	} else if k.ks.expireParts(k.shard, k.hash, e, k.Now()) {
		return e
	}
	return nil
}

// Close ends the command whose result is *err.
func (k *Key) Close(err *error) {
	if k.editing != cell.None {
		k.settle(*err != nil)
	}
	if k.alone {
		k.closeAlone(err)
		return
	}
	if k.tx != nil {
		k.shard.Publish()
		return
	}
	k.shard.Release(k.entry)
	if k.ready != nil {
		k.ks.serve(k.ready)
	}
}

// Now returns the command's time in Unix milliseconds. It stands still during a command and a transaction.
func (k *Key) Now() int64 {
	if k.tx != nil && !k.alone {
		return k.tx.now
	}
	if !k.timed {
		k.now, k.timed = k.ks.store.Now(), true
	}
	return k.now
}

// Now returns the time in Unix milliseconds. It stands still during a transaction.
func (h Handle) Now() int64 {
	if h.tx != nil {
		return h.tx.now
	}
	return h.ks.store.Now()
}

// Exists reports whether the key has a value. Edits of Cell do not count before Close.
func (k *Key) Exists() bool { return k.entry != nil }

// Kind returns the type of the key's value.
func (k *Key) Kind() cell.Kind { return kindOf(k.entry) }

// Deadline returns when the key expires: store.Never if it has no TTL or is missing.
func (k *Key) Deadline() int64 {
	if k.entry == nil {
		return store.Never
	}
	return k.entry.Deadline()
}

func (k *Key) passed(deadline int64) bool { return deadline != store.Never && deadline <= k.Now() }
