package keyspace

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// SetDeadline changes when the key, which exists, expires. A deadline that has passed deletes it.
func (k *Key) SetDeadline(deadline int64) {
	if k.passed(deadline) {
		k.Delete()
		return
	}
	if k.undoable() {
		k.tx.redo(k.ks, record.Record{Op: record.Deadline, Key: k.name, Deadline: deadline})
	}
	k.retime(deadline)
}

// retime is SetDeadline for a caller that tells the journal in other words.
func (k *Key) retime(deadline int64) {
	if k.tx != nil {
		k.record(retimed).was = k.entry.Deadline()
	}
	k.shard.SetDeadline(k.hash, k.entry, deadline)
}

// Delete removes the key in constant time, and reports whether it was there.
func (k *Key) Delete() bool {
	existed := k.entry != nil
	if k.editing = cell.None; existed {
		k.swap(nil)
	}
	return existed
}

// MoveTo gives dst, another key, this key's value and deadline, and deletes this key. It needs room only for what a
// longer name adds. In another database, dst has the same name.
func (k *Key) MoveTo(dst *Key) error {
	e := k.entryFor(dst.name, func(v cell.Large) cell.Large { return v })
	if err := k.admit(sizeOf(e), e.Deadline()); err != nil {
		return err
	}
	k.replace(nil)
	dst.replace(e)
	if dst.ks == k.ks {
		k.tx.redo(k.ks, record.Record{Op: record.Move, Key: k.name, Value: dst.name})
	} else {
		k.tx.redo(k.ks, record.Record{Op: record.Send, Key: k.name, DB: uint8(dst.ks.db)})
	}
	return nil
}

// CopyTo gives dst, another key, a copy of this key's value and its deadline.
func (k *Key) CopyTo(dst *Key) error {
	if err := dst.admit(sizeOf(k.entry)+int64(max(0, len(dst.name)-len(k.name))), k.Deadline()); err != nil {
		return err
	}
	dst.swap(k.entryFor(dst.name, cell.Clone))
	return nil
}

// entryFor returns an entry with this key's value and deadline under another name.
func (k *Key) entryFor(name string, large func(cell.Large) cell.Large) *store.Header {
	switch e := k.entry; {
	case isBoxed(e):
		return newBox(name, large(boxOf(e).value), e.Deadline())
	case isInlineString(e):
		return newInline(name, stringOf(e, k.name), e.Deadline())
	default:
		list := listOf(e, k.name)
		return newPacked(name, kindOf(e), list.CopyTo(prefixSize(name)), e.Deadline())
	}
}

// admit decides whether the key may take size bytes in all.
func (k *Key) admit(size, deadline int64) error {
	if oldSize := sizeOf(k.entry); k.ks.limited && size > oldSize {
		return k.shard.Admit(k.entry, oldSize, size, k.ks.space.Covers(deadline) && !k.ks.pinned(k.name))
	}
	return nil
}

// put stores a new entry, if there is room for it.
func (k *Key) put(e *store.Header) error {
	if k.ks.limited && !alike(k.entry, e) {
		if err := k.admit(sizeOf(e), e.Deadline()); err != nil {
			return err
		}
	}
	k.swap(e)
	return nil
}

// swap makes e, which may be nil, the key's entry.
func (k *Key) swap(e *store.Header) {
	if k.ks.journaled() && k.undoable() {
		k.redoSwap(e)
	}
	k.replace(e)
}

// replace is swap for a caller that tells the journal in other words.
func (k *Key) replace(e *store.Header) {
	if k.tx != nil {
		s := k.record(swapped)
		s.old, s.entry = k.entry, e
	}
	exchange(k.shard, k.hash, k.entry, e)
	k.entry = e
}

func exchange(sh *store.Shard, hash uint64, old, e *store.Header) {
	if alike(old, e) {
		size := sizeOf(e)
		sh.Replace(hash, old, e, size, size)
		return
	}
	if old != nil && !isInlineString(old) || e != nil && !isInlineString(e) {
		tally(sh, old, -1)
		tally(sh, e, 1)
	}
	switch {
	case old == nil:
		sh.Insert(hash, e, sizeOf(e))
	case e == nil:
		sh.Remove(hash, old, sizeOf(old))
	default:
		sh.Replace(hash, old, e, sizeOf(old), sizeOf(e))
		if isBoxed(e) {
			hastenParts(sh, hash, e)
		}
	}
}
