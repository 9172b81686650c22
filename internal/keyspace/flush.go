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
	return h.selectAll(h.Opened(), func(all []Handle) error { return flush(h.tx != nil, all...) })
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
			for i := range h.ks.lines {
				h.ks.space.Shard(uint64(i)).Clear()
			}
		}
		h.tellCleared("flush")
	}
	return nil
}

// takeAll deletes every key in a way that can be undone, without telling the journal.
func (h Handle) takeAll() {
	var entries []*store.Header
	for i := range h.ks.lines {
		sh := h.ks.space.Shard(uint64(i))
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
	return h.selectAll([]int{a, b}, func(dbs []Handle) error {
		// An expiry is logged at once. One that the transaction met later would come before the swap, under the wrong label.
		for _, h := range dbs {
			for i := range h.ks.lines {
				h.ks.space.Shard(uint64(i)).Sweep(h.tx.now)
			}
		}
		return swap(dbs)
	})
}

func swap(dbs []Handle) error {
	tx, a, b := dbs[0].tx, dbs[0].ks, dbs[1].ks
	if a == b {
		return nil
	}
	for _, h := range dbs {
		h.tellLines(store.Deleted)
	}
	tx.redo(a, record.Record{Op: record.Swap, DB: uint8(b.db)})
	tx.steps = append(tx.steps, step{kind: exchanged, shard: a.space.Shard(0), hash: uint64(a.db), was: int64(b.db)})
	a.family.exchange(a.db, b.db)
	for _, h := range dbs {
		h.tellLines(store.Stored)
		h.tellCleared("swapdb")
	}
	return nil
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
	h.tx.notices = append(h.tx.notices, notice{call: func() { h.ks.emit(store.Event[string]{Type: store.Cleared, Reason: reason}) }})
}
