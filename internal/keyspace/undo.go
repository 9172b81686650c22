package keyspace

import (
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/store"
)

// A step is one primitive change, with what it replaced.
type step struct {
	kind     stepKind
	hash     uint64
	entry    *store.Header
	old      *store.Header // swapped: the entry before
	was      int64         // retimed: the deadline before; edited: the size before
	inverses int           // edited: where its own begin in the recorder
}

type stepKind uint8

const (
	swapped stepKind = iota
	retimed
	edited
)

func (tx *Tx) record(s step) {
	tx.steps = append(tx.steps, s)
	if s.entry != nil && (s.kind == retimed || s.old != nil && s.old.Deadline() != store.Never) {
		tx.lostTTL = true
	}
}

// rollBack undoes the steps from savepoint on, last first.
func (tx *Tx) rollBack(savepoint int) {
	for _, s := range slices.Backward(tx.steps[savepoint:]) {
		sh := tx.ks.space.Shard(s.hash)
		switch s.kind {
		case swapped:
			exchange(sh, s.hash, s.entry, s.old)
		case retimed:
			sh.SetDeadline(s.hash, s.entry, s.was)
		case edited:
			b := boxOf(s.entry)
			for _, c := range slices.Backward(tx.recorder.Inverses[s.inverses:]) {
				if err := b.value.Apply(c); err != nil {
					panic(fmt.Sprintf("seawall: a %s refused its own inverse: %v", b.value.Kind(), err))
				}
			}
			tx.recorder.Inverses = truncate(tx.recorder.Inverses, s.inverses)
			// The value may be left with a little more spare room than it had. Its next edit is charged for that.
			b.charge(sh, s.was)
			hastenParts(sh, s.hash, s.entry)
		}
		sh.Publish()
	}
	tx.steps = truncate(tx.steps, savepoint)
}
