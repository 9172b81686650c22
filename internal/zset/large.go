package zset

import (
	"math"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/table"
)

const (
	opSet change.Op = iota
	opRemove
)

// large has each entry in both the table and the tree.
type large struct {
	members    table.Table[entry]
	order      tree
	entryBytes int64
}

func newLarge() *large {
	l := new(large)
	l.members.Init(byMember{})
	l.order.init()
	return l
}

func (l *large) find(hash uint64, member string) Slot {
	e := l.members.First(hash)
	if e != nil && e.member() != member {
		e = l.members.Find(hash, func(e *entry) bool { return e.member() == member })
	}
	if e == nil {
		return Slot{place: hash}
	}
	return Slot{Score: e.score, Found: true, entry: e, place: hash}
}

func setChange(member string, score float64) change.Change {
	return change.Change{Op: opSet, A: member, N: int64(math.Float64bits(score))}
}

func (l *large) put(rec *change.Recorder, slot Slot, member string, score float64) {
	e := slot.entry
	switch {
	case !slot.Found:
		e = l.add(slot.place, newEntry(member, score))
	case e.shared():
		l.remove(nil, slot)
		e = l.add(slot.place, newEntry(member, score))
	default:
		l.order.rescore(e, score)
	}
	if rec == nil {
		return
	}
	rec.Redo(setChange(e.member(), score))
	if slot.Found {
		rec.Undo(setChange(e.member(), slot.Score))
	} else {
		rec.Undo(change.Change{Op: opRemove, A: e.member()})
	}
}

func (l *large) add(hash uint64, e *entry) *entry {
	l.entryBytes += int64(entrySize(e.member()))
	l.members.Insert(hash, e, due.Never)
	l.order.insert(e)
	return e
}

func (l *large) remove(rec *change.Recorder, slot Slot) {
	var p path
	l.order.seekEntry(&p, slot.entry)
	l.order.remove(&p, 1)
	l.forget(rec, slot.place, slot.entry)
}

func (l *large) removeRanks(rec *change.Recorder, from, to int) {
	for from < to {
		var p path
		l.order.seekRank(&p, from)
		run := p.leaf.entries[p.at:min(p.leaf.n, p.at+to-from)]
		for _, e := range run {
			l.forget(rec, dict.Hash(e.member()), e)
		}
		l.order.remove(&p, len(run))
		to -= len(run)
	}
}

// forget is all of a removal but the tree's part.
func (l *large) forget(rec *change.Recorder, hash uint64, e *entry) {
	l.members.Remove(hash, e)
	l.entryBytes -= int64(entrySize(e.member()))
	if rec != nil {
		rec.Redo(change.Change{Op: opRemove, A: e.member()})
		rec.Undo(setChange(e.member(), e.score))
	}
}

func (l *large) scan(cursor uint64, count int, visit func(string, float64)) uint64 {
	batch := make([]*entry, 0, 16)
	for {
		batch, cursor = l.members.Scan(cursor, batch[:0])
		for _, e := range batch {
			visit(e.member(), e.score)
		}
		if count -= len(batch); count <= 0 || cursor == 0 {
			return cursor
		}
	}
}

// Kind implements cell.Large.
func (*large) Kind() cell.Kind { return cell.SortedSet }

// Size implements cell.Large.
func (l *large) Size() int64 {
	return int64(heap.Round(int(unsafe.Sizeof(*l)))) + l.members.Bytes() + l.order.bytes + l.entryBytes
}

// Empty implements cell.Large.
func (l *large) Empty() bool { return l.members.Len() == 0 }

// Blank implements cell.Large.
func (*large) Blank() cell.Large { return Blank() }

// Blank returns an empty large form, to apply changes to.
func Blank() cell.Large { return newLarge() }

// Dump implements cell.Large. It goes in order, so the copy has full leaves.
func (l *large) Dump(yield func(change.Change) bool) {
	if !l.Empty() {
		l.order.ascend(0, l.members.Len(), func(member string, score float64) bool { return yield(setChange(member, score)) })
	}
}

// Apply implements cell.Large.
func (l *large) Apply(c change.Change) error {
	slot, score := l.find(dict.Hash(c.A), c.A), math.Float64frombits(uint64(c.N))
	switch {
	case c.Op == opSet && !math.IsNaN(score):
		l.put(nil, slot, c.A, score)
	case c.Op == opRemove && slot.Found:
		l.remove(nil, slot)
	default:
		return change.ErrMalformed
	}
	return nil
}
