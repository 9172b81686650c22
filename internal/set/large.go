package set

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
)

const (
	opAdd change.Op = iota
	opRemove
)

// A cursor with this bit is in the members that are apart.
const apartCursor = 1 << dict.CursorBits

// large has each member in one of two tables, by its length.
type large struct {
	short buckets
	// apart has the members that would be costly to move when a neighbour changes. It is nil while there are none.
	apart  *dict.Dict
	frozen atomic.Bool // the walk of a Freeze may be reading the blocks of short
}

// newLarge returns the set of these distinct members.
func newLarge(members []string) *large {
	short, rest := newBuckets(members)
	l := &large{short: short}
	for _, member := range rest {
		l.add(nil, member)
	}
	return l
}

func (l *large) len() int {
	if l.apart == nil {
		return l.short.len
	}
	return l.short.len + l.apart.Len()
}

func (l *large) has(member string) (found bool) {
	if len(member) <= maxShort {
		return l.short.has(member)
	}
	if l.apart != nil {
		_, found = l.apart.View(member)
	}
	return found
}

func (l *large) add(rec *change.Recorder, member string) (added bool) {
	if len(member) <= maxShort {
		if l.frozen.Load() { // no other edit writes to a block that exists
			l.short.at(l.short.index(dict.Hash(member))).lendAll()
		}
		added = l.short.add(member)
	} else {
		if l.apart == nil {
			l.apart = dict.New()
		}
		added = l.apart.Put(member, "")
	}
	if added && rec != nil {
		record(rec, opAdd, opRemove, member)
	}
	return added
}

func (l *large) remove(rec *change.Recorder, member string) (removed bool) {
	if len(member) <= maxShort {
		removed = l.short.remove(member)
	} else if l.apart != nil {
		if _, removed = l.apart.Delete(member); l.apart.Len() == 0 {
			l.apart = nil
		}
	}
	if removed && rec != nil {
		record(rec, opRemove, opAdd, member)
	}
	return removed
}

func record(rec *change.Recorder, redo, undo change.Op, member string) {
	rec.Redo(change.Change{Op: redo, A: member})
	rec.Undo(change.Change{Op: undo, A: member})
}

func (l *large) all(yield func(string) bool) {
	if l.short.all(yield) && l.apart != nil {
		l.apart.All(func(member, _ string) bool { return yield(member) })
	}
}

func (l *large) scan(cursor uint64, count int, visit func(string)) uint64 {
	for cursor < apartCursor {
		if count <= 0 {
			return cursor
		}
		found := 0
		next := l.short.scan(uint32(cursor), func(member string) {
			found++
			visit(member)
		})
		if cursor, count = uint64(next), count-max(1, found); next == 0 {
			cursor = apartCursor
		}
	}
	if l.apart == nil {
		return 0
	}
	if cursor = l.apart.Scan(cursor%apartCursor, count, func(member, _ string) { visit(member) }); cursor == 0 {
		return 0
	}
	return apartCursor | cursor
}

func (l *large) random() string {
	if l.apart == nil || rand.IntN(l.len()) < l.short.len {
		return l.short.random()
	}
	member, _ := l.apart.Random()
	return member
}

// Kind implements cell.Large.
func (*large) Kind() cell.Kind { return cell.Set }

// Size implements cell.Large.
func (l *large) Size() int64 {
	size := int64(heap.Round(int(unsafe.Sizeof(*l)))) + l.short.size()
	if l.apart != nil {
		size += l.apart.Size()
	}
	return size
}

// Empty implements cell.Large.
func (l *large) Empty() bool { return l.len() == 0 }

// Blank implements cell.Large.
func (*large) Blank() cell.Large { return Blank() }

// Blank returns an empty large form, to apply changes to.
func Blank() cell.Large { return newLarge(nil) }

// Dump implements cell.Large.
func (l *large) Dump(yield func(change.Change) bool) {
	l.all(func(member string) bool { return yield(change.Change{Op: opAdd, A: member}) })
}

// Apply implements cell.Large.
func (l *large) Apply(c change.Change) error {
	if c.Op == opAdd && l.add(nil, c.A) || c.Op == opRemove && l.remove(nil, c.A) {
		return nil
	}
	return change.ErrMalformed
}
