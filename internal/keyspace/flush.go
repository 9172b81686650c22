package keyspace

import (
	"slices"

	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// Flush deletes every key of the database: in constant time, unless a transaction may have to bring them back.
func (h Handle) Flush() error {
	undoable := h.tx != nil
	if !undoable && h.ks.sparsely(1<<h.ks.db, (*Tx).clear) {
		return nil
	}
	return h.AtomicallyAll(func(h Handle) error { return flush(undoable, h) })
}

// FlushAll is Flush for every database.
func (h Handle) FlushAll() error {
	if h.tx == nil && h.ks.family.dbs[0].Load().sparsely(everyDB, (*Tx).clear) {
		return nil
	}
	return h.Everywhere(func(first Handle) error {
		all := make([]Handle, 0, Databases)
		for db := range first.Opened {
			other, err := first.Select(db)
			if err != nil {
				return err
			}
			all = append(all, other)
		}
		return flush(h.tx != nil, all...)
	})
}

func flush(undoable bool, dbs ...Handle) error {
	tx := dbs[0].tx
	for _, h := range dbs {
		tx.redo(h.ks, record.Record{Op: record.Clear})
	}
	if tx.receipt.flushed = true; !undoable {
		if err := tx.log(); err != nil {
			return err
		}
		tx.records = tx.records[:0]
	}
	for _, h := range dbs {
		if h.tellLines(store.Deleted); undoable {
			h.takeAll()
		}
		h.tellCleared("flush")
	}
	if !undoable {
		tx.clear()
	}
	return nil
}

// clear empties the shards that the transaction holds, for good.
func (tx *Tx) clear() {
	for _, sh := range tx.shards {
		sh.Clear()
	}
}

// takeAll deletes every key in a way that can be undone, without telling the journal.
func (h Handle) takeAll() {
	var entries []*store.Header
	for sh := range h.ks.space.All {
		if sh.Len() == 0 {
			continue
		}
		entries = slices.AppendSeq(entries[:0], sh.All)
		for _, e := range entries {
			k := Key{entry: e}
			k.locate(h, keyOf(e), h.ks.hash(keyOf(e)))
			k.replace(nil)
		}
		sh.Publish()
	}
}

// Swap exchanges the keys of two databases, in time that does not follow their number.
func (h Handle) Swap(a, b int) error {
	f := h.ks.family
	if h.tx == nil && a != b && f.isOpen(a) && f.isOpen(b) && f.dbs[0].Load().sparsely(1<<a|1<<b, func(tx *Tx) { tx.exchange(a, b) }) {
		return nil
	}
	return h.swap(a, b, true)
}

func (f *family) isOpen(db int) bool { return db >= 0 && db < Databases && f.dbs[db].Load() != nil }

// swap is Swap, which first takes out what has expired unless it is being replayed.
func (h Handle) swap(a, b int, sweep bool) error {
	return h.Everywhere(func(first Handle) (err error) {
		var dbs [2]Handle
		for i, db := range [...]int{a, b} {
			if dbs[i], err = first.Select(db); err != nil {
				return err
			}
		}
		if a == b {
			return nil
		}
		tx := first.tx
		for _, h := range dbs {
			// An expiry is logged at once. One that the transaction met later would come before the swap, under the wrong label.
			if sweep {
				h.sweep()
			}
			h.tellLines(store.Deleted)
		}
		tx.redo(dbs[0].ks, record.Record{Op: record.Swap, DB: uint8(b)})
		tx.steps = append(tx.steps, step{kind: exchanged, shard: first.ks.space.Shard(0), hash: uint64(a), was: int64(b)})
		tx.exchange(a, b)
		for _, h := range dbs {
			h.tellLines(store.Stored)
			h.tellCleared("swapdb")
		}
		return nil
	})
}

// exchange swaps the entries of the held shards of two databases. Watches, blocked calls and counters stay where they are.
func (tx *Tx) exchange(a, b int) {
	dbs := &tx.ks.family.dbs
	one, other := dbs[a].Load().space, dbs[b].Load().space
	for i := range one.Shards() {
		if tx.held.has(i) {
			one.Shard(uint64(i)).Exchange(other.Shard(uint64(i)))
		}
	}
}

// tellLines tells the watches and waiters of the keys that exist. An event without a reason reaches no listener.
func (h Handle) tellLines(how store.EventType) {
	if !h.ks.family.observed.Load() {
		return
	}
	for _, lines := range h.ks.lines {
		for _, l := range lines {
			if e := find(h.ks.space.Shard(l.hash), l.hash, l.key); e != nil {
				h.tx.notices = append(h.tx.notices, notice{ks: h.ks, hash: l.hash, event: store.Event[string]{Type: how, Key: l.key}})
			}
		}
	}
}

func (h Handle) tellCleared(reason string) {
	if ks := h.ks; ks.heard() {
		h.tx.notices = append(h.tx.notices, notice{call: func() { ks.emit(store.Event[string]{Type: store.Cleared, Reason: reason}) }})
	}
}
