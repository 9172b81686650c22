package keyspace

import (
	"cmp"
	"math"
	"strings"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// With a journal, a transaction also encodes its changes, and appends them as one payload before it releases its
// shards. If that fails it is rolled back. So that the same holds for a command on one key, its first change makes it
// a transaction of its own.

func (ks *Keyspace) journaled() bool { return ks.space.Journal() != nil }

// undoable reports whether the key's changes are recorded, which it first arranges if there is a journal.
func (k *Key) undoable() bool { return k.tx != nil || k.ks.journaled() && k.beginAlone() }

func (k *Key) beginAlone() bool {
	k.tx, k.alone = k.ks.newTx(), true
	k.tx.receipt.hasty = k.hasty
	k.shard.Upgrade()
	return true
}

// closeAlone is Close for a command that became a transaction.
func (k *Key) closeAlone(err *error) {
	tx := k.tx
	failure := tx.conclude(nil)
	if failure != nil {
		k.entry = nil
	}
	k.shard.Downgrade()
	k.shard.Release(k.entry)
	if failure = cmp.Or(failure, tx.recycle()); failure != nil {
		*err = failure
	}
}

// payload returns the transaction's records, to which one that is no Edit is about to be added.
func (tx *Tx) payload(ks *Keyspace) []byte {
	if tx.selected = nil; tx.labelled != ks {
		tx.labelled = ks
		return ks.space.BeginPayload(tx.records)
	}
	return tx.records
}

// redo adds a record, if there is a journal.
func (tx *Tx) redo(ks *Keyspace, r record.Record) {
	if ks.journaled() {
		tx.records = record.Append(tx.payload(ks), &r)
	}
}

// redoSwap adds the records that give the key the entry e, or delete it if e is nil. There is a journal.
func (k *Key) redoSwap(e *store.Header) {
	if e == nil {
		k.tx.redo(k.ks, record.Record{Op: record.Delete, Key: k.name})
	} else {
		k.tx.records = (*layout)(k.ks).Encode(k.tx.payload(k.ks), e)
	}
}

// An editor records the edits of one key.
type editor struct {
	change.Recorder
	tx  *Tx
	ks  *Keyspace
	key string
}

func (e *editor) redo(c change.Change) {
	tx := e.tx
	if tx.selected != e {
		tx.redo(e.ks, record.Record{Op: record.Select, Key: e.key})
		tx.selected = e
	}
	tx.records = record.AppendEdit(tx.records, &c)
}

// log appends the transaction's records to the journal.
func (tx *Tx) log() (err error) {
	if len(tx.records) > 0 {
		tx.receipt.ticket, err = tx.ks.space.Journal().Append(tx.records)
		tx.receipt.logged = err == nil
	}
	return err
}

// A receipt is what a committed transaction has yet to wait for.
type receipt struct {
	ticket          uint64
	logged, flushed bool
	hasty           bool // the caller waits later
}

const unawaited = math.MaxUint64 // no transaction's generation

// Unawaited returns h, which is outside any transaction, for commands on keys that they name. Those return without
// waiting for the journal, so the caller must do that before it acknowledges them.
func (h Handle) Unawaited() Handle { return Handle{ks: h.ks, generation: unawaited} }

func (ks *Keyspace) await(r receipt) error {
	if !r.logged || r.hasty {
		return nil
	}
	if err := ks.space.Journal().Wait(r.ticket); err != nil || !r.flushed {
		return err
	}
	return ks.space.Journal().Flushed()
}

// lossRecorder returns the recorder for parts of key that expire, and the function that logs what it was told.
func (ks *Keyspace) lossRecorder(sh *store.Shard, key string) (*change.Recorder, func()) {
	if !ks.journaled() {
		return nil, func() {}
	}
	records := []record.Record{{Op: record.Select, Key: key}}
	rec := &change.Recorder{Journal: func(c change.Change) {
		c.A, c.B = strings.Clone(c.A), strings.Clone(c.B)
		records = append(records, record.Record{Op: record.Edit, Change: c})
	}}
	return rec, func() { sh.LogLoss(records...) }
}
