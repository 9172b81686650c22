package keyspace

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/packed"
	"github.com/seawall/seawall/internal/store"
)

// OpenAs is Open for a command on one kind of collection, which it puts in Cell: an empty one if the key is missing.
// It fails with ErrWrongType if the key holds another kind.
//
// With Write the command may edit Cell, after Reserve if it adds anything. Close then stores it, and deletes the key
// if it is empty. Edits are not taken back outside Handle.Atomically, so a command checks everything before the first.
func (k *Key) OpenAs(h Handle, name string, kind cell.Kind, access Access) error {
	if err := k.Open(h, name, access); err != nil {
		return err
	}
	switch e := k.entry; {
	case e == nil:
		k.Cell.Packed = packed.Open(nil, prefixSize(name))
	case kindOf(e) != kind:
		err := errs.ErrWrongType
		k.Close(&err)
		return err
	case isBoxed(e):
		if k.Cell.Large = boxOf(e).value; access == Write {
			k.Cell.Rec = k.beginEdit()
		}
	default:
		if k.Cell.Packed = listOf(e, name); access == Write {
			if k.shard.Preserve(k.hash, e); k.tx != nil || k.ks.journaled() {
				k.Cell.Packed.Lend() // the edit goes to a copy, and undoing it is a swap
			}
		}
	}
	if access == Write {
		k.editing = kind
	}
	return nil
}

// Collection returns what the key holds, of whatever kind, to be read only. An inline string gives an empty Cell.
func (k *Key) Collection() (c cell.Cell) {
	switch e := k.entry; {
	case e == nil:
	case isBoxed(e):
		c.Large = boxOf(e).value
	case !isInlineString(e):
		c.Packed = listOf(e, k.name)
	}
	return c
}

// Reserve returns ErrOutOfMemory unless the key may grow by about growth bytes.
func (k *Key) Reserve(growth int64) error {
	if !k.ks.limited {
		return nil
	}
	return k.reserve(growth)
}

func (k *Key) reserve(growth int64) error {
	if k.entry == nil {
		growth += int64(prefixSize(k.name))
	}
	return k.admit(sizeOf(k.entry)+growth, k.Deadline())
}

// beginEdit returns the recorder for edits of the key's boxed value. endEdit must follow.
func (k *Key) beginEdit() *change.Recorder {
	if k.shard.Preserve(k.hash, k.entry); !k.undoable() {
		return nil
	}
	s := k.record(edited)
	s.was, s.rec = boxOf(k.entry).size, k.tx.newEditor(k.ks, k.name)
	return &s.rec.Recorder
}

func endEdit(sh *store.Shard, hash uint64, e *store.Header) {
	b := boxOf(e)
	if size := boxSize(b.key) + b.value.Size(); size != b.size {
		b.charge(sh, size)
	}
	if shapeOf(e) == boxedShape|uint32(cell.Hash) { // the only kind whose parts expire
		hastenParts(sh, hash, e)
	}
}

func (b *box) charge(sh *store.Shard, size int64) {
	sh.Resize(&b.Header, size-b.size)
	sh.Tally(uint8(kindOf(&b.Header)), store.Usage{Bytes: size - b.size})
	b.size = size
}

func hastenParts(sh *store.Shard, hash uint64, e *store.Header) {
	b := boxOf(e)
	if b.due = partsDue(b.value); b.due != store.Never {
		sh.Hasten(hash, e, b.due)
	}
}

// settle makes the key hold what Cell does. A command that failed creates nothing.
func (k *Key) settle(failed bool) {
	c := &k.Cell
	switch {
	case c.Empty():
		if k.Delete() {
			k.Notify("del")
		}
	case k.entry != nil && isBoxed(k.entry):
		endEdit(k.shard, k.hash, k.entry)
	case failed:
	case c.Large != nil:
		k.swap(newBox(k.name, c.Large, k.Deadline()))
	case !holds(k.entry, c.Packed):
		k.swap(newPacked(k.name, k.editing, c.Packed, k.Deadline()))
	}
}

// Store replaces whatever the key holds, and its TTL, with a collection that was built in a Cell of its own, and
// reports that with Notify. An empty one deletes the key. The key must have been opened with Open.
func (k *Key) Store(kind cell.Kind, c *cell.Cell, reason string) error {
	if c.Empty() {
		if k.Delete() {
			k.Notify("del")
		}
		return nil
	}
	err := k.SetCollection(kind, c, store.Never)
	if err == nil {
		k.Notify(reason)
	}
	return err
}

// SetCollection is Store for a collection that is not empty, with a deadline that has not passed, and tells nobody.
func (k *Key) SetCollection(kind cell.Kind, c *cell.Cell, deadline int64) error {
	// An expiry is logged at once, and so would come before the transaction that stores the value.
	if parts, ok := c.Large.(cell.Expiring); ok && k.passed(parts.Due()) {
		if parts.Expire(nil, k.Now()); c.Large.Empty() {
			k.Delete()
			return nil
		}
	}
	if c.Large != nil {
		return k.put(newBox(k.name, c.Large, deadline))
	}
	return k.put(newPacked(k.name, kind, c.Packed.CopyTo(prefixSize(k.name)), deadline))
}

// expireParts takes out the parts of an entry that have expired, and reports whether any are left.
func (ks *Keyspace) expireParts(sh *store.Shard, hash uint64, e *store.Header, now int64) bool {
	b := boxOf(e)
	sh.Preserve(hash, e)
	if rec, log := ks.lossRecorder(sh, b.key); b.value.(cell.Expiring).Expire(rec, now) {
		if !b.value.Empty() { // or a log that ends before the key's deletion would leave it empty
			log()
		}
		ks.announce(hash, store.Event[string]{Type: store.Stored, Key: b.key, Reason: "hexpired"})
	}
	if b.value.Empty() {
		sh.Expire(hash, e)
		return false
	}
	endEdit(sh, hash, e)
	return true
}
