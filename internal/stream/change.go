package stream

import (
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
)

const (
	opAppend change.Op = iota
	opPutChunk
	opSetMask
	opSetMarks
	opPutGroup
	opDropGroup
	opPutConsumer
	opDropConsumer
	opPutPending
	opDropPending
)

func (m Marks) change() change.Change {
	return change.Change{Op: opSetMarks, A: m.Last.encode(), B: m.MaxDeleted.encode(), N: m.Added}
}

func (c *chunk) change() change.Change {
	return change.Change{Op: opPutChunk, A: c.base.encode() + c.live.encode(), B: view(c.data)}
}

func maskChange(base ID, live mask) change.Change {
	return change.Change{Op: opSetMask, A: base.encode(), B: live.encode()}
}

func (g *Group) change() change.Change {
	return change.Change{Op: opPutGroup, A: g.name, B: g.position.Last.encode(), N: g.position.Read}
}

func (g *Group) consumerChange(c *Consumer) change.Change {
	return change.Change{Op: opPutConsumer, A: g.name, B: c.name, N: c.activity.Seen, M: c.activity.Active}
}

func (g *Group) pendingChange(id ID, d Delivery) change.Change {
	return change.Change{Op: opPutPending, A: g.name, B: id.encode() + d.Owner.name, N: d.At, M: d.Count}
}

func (g *Group) ackChange(id ID) change.Change {
	return change.Change{Op: opDropPending, A: g.name, B: id.encode()}
}

func (s *Stream) recordAppend(rec *change.Recorder, id ID, fields []string, fresh bool) {
	if rec.Journal != nil {
		var body []byte
		for _, field := range fields {
			body = appendString(body, field)
		}
		rec.Redo(change.Change{Op: opAppend, A: id.encode(), B: view(body)})
	}
	if rec.Undo(s.marks.change()); fresh {
		rec.Undo(maskChange(id, mask{}))
	} else {
		rec.Undo(s.tail.change())
	}
}

// undoWith records the dump of something as the inverse of its removal.
func undoWith(rec *change.Recorder, dump func(func(change.Change) bool) bool) {
	from := len(rec.Inverses)
	dump(func(c change.Change) bool {
		rec.Undo(c)
		return true
	})
	slices.Reverse(rec.Inverses[from:])
}

// Kind implements cell.Large.
func (*Stream) Kind() cell.Kind { return cell.Stream }

// Size implements cell.Large.
func (s *Stream) Size() int64 { return sizeOf[Stream](1) + s.size }

// Empty implements cell.Large.
func (*Stream) Empty() bool { return false }

// Blank implements cell.Large.
func (*Stream) Blank() cell.Large { return new(Stream) }

// Dump implements cell.Large.
func (s *Stream) Dump(yield func(change.Change) bool) {
	if !yield(s.marks.change()) {
		return
	}
	for _, c := range s.chunks.all {
		if !yield(c.change()) {
			return
		}
	}
	for _, g := range s.groups.all {
		if !g.dump(yield) {
			return
		}
	}
}

func (g *Group) dump(yield func(change.Change) bool) bool {
	if !yield(g.change()) {
		return false
	}
	for _, c := range g.consumers.all {
		if !g.dumpConsumer(c, yield) {
			return false
		}
	}
	return true
}

func (g *Group) dumpConsumer(c *Consumer, yield func(change.Change) bool) bool {
	more := yield(g.consumerChange(c))
	if more {
		g.Pending(c, ID{}, func(id ID, d Delivery) bool {
			more = yield(g.pendingChange(id, d))
			return more
		})
	}
	return more
}
