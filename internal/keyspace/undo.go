package keyspace

import (
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/store"
)

// A step is one primitive change, with what it replaced.
type step struct {
	kind  stepKind
	shard *store.Shard
	hash  uint64
	entry *store.Header
	old   *store.Header // swapped: the entry before
	was   int64         // retimed: the deadline before; edited: the size before; overwritten: where its old bytes are
	rec   *editor       // edited: each has its own, as a command may edit two keys by turns
}

type stepKind uint8

const (
	swapped stepKind = iota
	retimed
	edited
	overwritten
	exchanged // the databases whose numbers are hash and was
)

// record adds a step that changes the key's present entry, for the caller to complete.
func (k *Key) record(kind stepKind) *step {
	k.tx.steps = append(k.tx.steps, step{})
	s := &k.tx.steps[len(k.tx.steps)-1]
	s.kind, s.shard, s.hash, s.entry = kind, k.shard, k.hash, k.entry
	return s
}

// checkFixed refuses a transaction that took keys out of eviction's reach, if too little is left within it.
func (tx *Tx) checkFixed() error {
	if space := tx.ks.space; !space.Covers(0) || space.Covers(store.Never) {
		return nil
	}
	for _, s := range tx.steps {
		hadTTL := s.kind == retimed && s.was != store.Never || s.old != nil && s.old.Deadline() != store.Never
		if hadTTL && s.entry != nil && s.entry.Deadline() == store.Never {
			return tx.ks.store.CheckFixed()
		}
	}
	return nil
}

// A savepoint is how far a transaction had got.
type savepoint struct{ steps, notices, records int }

// rollBack undoes all that came after a savepoint, last first.
func (tx *Tx) rollBack(to savepoint) {
	for _, s := range slices.Backward(tx.steps[to.steps:]) {
		sh := s.shard
		switch s.kind {
		case swapped:
			exchange(sh, s.hash, s.entry, s.old)
		case retimed:
			sh.SetDeadline(s.hash, s.entry, s.was)
		case overwritten:
			rewrite(s.entry, keyOf(s.entry), string(tx.overwritten[s.was:]))
			tx.overwritten = tx.overwritten[:s.was]
		case exchanged:
			tx.exchange(int(s.hash), int(s.was))
		case edited:
			b := boxOf(s.entry)
			for _, c := range slices.Backward(s.rec.Inverses) {
				if err := b.value.Apply(c); err != nil {
					panic(fmt.Sprintf("seawall: a %s refused its own inverse: %v", b.value.Kind(), err))
				}
			}
			// The value may be left with a little more spare room than it had. Its next edit is charged for that.
			b.charge(sh, s.was)
			hastenParts(sh, s.hash, s.entry)
		}
		sh.Publish()
	}
	tx.forget(to.steps)
	tx.notices, tx.records = truncate(tx.notices, to.notices), tx.records[:to.records]
}

func (tx *Tx) newEditor(ks *Keyspace, key string) (e *editor) {
	if last := len(tx.spare) - 1; last >= 0 {
		e = tx.spare[last]
		tx.spare = truncate(tx.spare, last)
	} else if e = (&editor{tx: tx}); tx.ks.journaled() {
		e.Journal = e.redo
	}
	e.ks, e.key = ks, key
	return e
}

// forget drops the steps from one on, and keeps a few of their editors for use again.
func (tx *Tx) forget(from int) {
	const few = 32
	for i := from; i < len(tx.steps); i++ {
		if rec := tx.steps[i].rec; rec != nil && len(tx.spare) < few && cap(rec.Inverses) <= few {
			rec.Inverses, rec.key = truncate(rec.Inverses, 0), ""
			tx.spare = append(tx.spare, rec)
		}
		tx.steps[i] = step{}
	}
	tx.steps = tx.steps[:from]
	tx.labelled, tx.selected = nil, nil
}
