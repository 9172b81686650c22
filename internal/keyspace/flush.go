package keyspace

import (
	"slices"

	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// Flush deletes every key of the database: in constant time, unless a transaction may have to bring them back.
func (h Handle) Flush() error {
	undoable := h.tx != nil
	return h.AtomicallyAll(func(h Handle) error { return flush(undoable, h) })
}

// FlushAll is Flush for every database.
func (h Handle) FlushAll() error {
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
		} else {
			for sh := range h.ks.space.All {
				sh.Clear()
			}
		}
		h.tellCleared("flush")
	}
	return nil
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
func (h Handle) Swap(a, b int) error { return h.swap(a, b, true) }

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
		first.ks.family.exchange(a, b)
		for _, h := range dbs {
			h.tellLines(store.Stored)
			h.tellCleared("swapdb")
		}
		return nil
	})
}

// exchange swaps the entries of two databases that are held. Watches, blocked calls and counters stay where they are.
func (f *family) exchange(a, b int) {
	one, other := f.dbs[a].Load().space, f.dbs[b].Load().space
	for i := range uint64(one.Shards()) {
		one.Shard(i).Exchange(other.Shard(i))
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
