package hash

import (
	"iter"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
)

const (
	opPut change.Op = iota
	opDelete
	opRetime
)

// large keeps deadlines in a table of their own, so that a field without one pays nothing. Every name there is a field.
type large struct {
	fields    *dict.Dict // may be shared with copies of the hash
	deadlines dict.Deadlines
}

func newLarge() *large { return &large{fields: dict.New()} }

func (l *large) put(rec *change.Recorder, field, value string, deadline int64) (added bool) {
	l.fields = l.fields.Own()
	was := l.deadlines.Put(field, deadline)
	if rec == nil {
		return l.fields.Put(field, value)
	}
	if old, found := l.fields.Get(field); found {
		rec.Undo(change.Change{Op: opPut, A: field, B: old, N: was})
	} else {
		rec.Undo(change.Change{Op: opDelete, A: field})
	}
	added = l.fields.Put(field, value)
	stored, _ := l.fields.View(field) // not value, so that a caller can keep that on its stack
	rec.Redo(change.Change{Op: opPut, A: field, B: stored, N: deadline})
	return added
}

func (l *large) delete(rec *change.Recorder, field string) bool {
	l.fields = l.fields.Own()
	old, found := l.fields.Delete(field)
	if !found {
		return false
	}
	if was := l.deadlines.Put(field, due.Never); rec != nil {
		rec.Redo(change.Change{Op: opDelete, A: field})
		rec.Undo(change.Change{Op: opPut, A: field, B: old, N: was})
	}
	return true
}

func (l *large) retime(rec *change.Recorder, field string, deadline int64) {
	if was := l.deadlines.Put(field, deadline); rec != nil {
		rec.Redo(change.Change{Op: opRetime, A: field, N: deadline})
		rec.Undo(change.Change{Op: opRetime, A: field, N: was})
	}
}

// Due implements cell.Expiring.
func (l *large) Due() int64 { return l.deadlines.Next() }

// Expire implements cell.Expiring.
func (l *large) Expire(rec *change.Recorder, now int64) bool {
	before := l.fields.Len()
	l.deadlines.Drain(now, func(field string) { l.delete(rec, field) })
	return l.fields.Len() < before
}

// Kind implements cell.Large.
func (*large) Kind() cell.Kind { return cell.Hash }

// Size implements cell.Large.
func (l *large) Size() int64 {
	return int64(heap.Round(int(unsafe.Sizeof(*l)))) + l.fields.Size() + l.deadlines.Size()
}

// Empty implements cell.Large.
func (l *large) Empty() bool { return l.fields.Len() == 0 }

// Blank implements cell.Large.
func (*large) Blank() cell.Large { return Blank() }

// Blank returns an empty large form, to apply changes to.
func Blank() cell.Large { return newLarge() }

// Clone implements cell.Cloner.
func (l *large) Clone() cell.Large {
	return &large{fields: l.fields.Share(), deadlines: l.deadlines.Clone()}
}

// Freeze implements cell.Freezer.
func (l *large) Freeze() iter.Seq[change.Change] {
	fields, deadlines := l.fields.Freeze(), l.deadlines.Freeze()
	return func(yield func(change.Change) bool) {
		for field, value := range fields {
			if !yield(change.Change{Op: opPut, A: field, B: value, N: due.Never}) {
				return
			}
		}
		deadlines(func(field string, deadline int64) bool {
			return yield(change.Change{Op: opRetime, A: field, N: deadline})
		})
	}
}

// Dump implements cell.Large.
func (l *large) Dump(yield func(change.Change) bool) {
	for field, value := range l.fields.All {
		if !yield(change.Change{Op: opPut, A: field, B: value, N: l.deadlines.Get(field)}) {
			return
		}
	}
}

// Apply implements cell.Large.
func (l *large) Apply(c change.Change) error {
	if c.Op == opPut {
		l.put(nil, c.A, c.B, c.N)
		return nil
	}
	switch _, found := l.fields.View(c.A); {
	case found && c.Op == opDelete:
		l.delete(nil, c.A)
	case found && c.Op == opRetime:
		l.retime(nil, c.A, c.N)
	default:
		return change.ErrMalformed
	}
	return nil
}
