// Package stream is the append-only log with consumer groups that a stream key holds. It has only a large form.
//
// Entries lie in chunks, which a tree orders by their first ID. A chunk's data is up to 100 slots, and a deleted entry
// keeps its slot until the whole chunk goes:
//
//	slot:   uvarint(body's length << 1 | shared) | uvarint(ms - base ms) | uvarint(seq) | body
//	body:   name, value, name, value...; if shared, only the values, and the names are those of the first slot
//	string: uvarint(length) | bytes
//
// base is the ID of the first slot, and seq counts from the base's if the milliseconds are equal.
//
// In a change, an ID and a mask of live slots are each two big-endian uint64s, and times are Unix milliseconds:
//
//	op                A            B                N             M
//	0  append         ID           body, not shared
//	1  put chunk      base | mask  data
//	2  set mask       base         mask; none set removes the chunk
//	3  set marks      last ID      greatest deleted entries added
//	4  put group      group        last delivered   entries read
//	5  drop group     group
//	6  put consumer   group        consumer         seen          active
//	7  drop consumer  group        consumer
//	8  put pending    group        ID | consumer    delivered     deliveries
//	9  drop pending   group        ID
package stream

import (
	"math"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/heap"
)

// Stream is a stream's entries and groups. The zero value is empty. The strings that it gives out stay valid for good.
type Stream struct {
	chunks tree[ID, *chunk]
	tail   *chunk
	groups tree[name, *Group]
	marks  Marks
	length int64
	size   int64 // of all that it points to
}

// Marks are what a stream remembers of its past.
type Marks struct {
	Last       ID    // no entry is greater, and the next one must be
	MaxDeleted ID    // the greatest that was deleted other than by trimming
	Added      int64 // how many entries there have ever been
}

// Of returns the stream in a cell, or nil if the key is missing.
func Of(c *cell.Cell) *Stream {
	s, _ := c.Large.(*Stream)
	return s
}

// Len returns the number of entries.
func (s *Stream) Len() int64 { return s.length }

// Chunks returns the number of chunks.
func (s *Stream) Chunks() int64 { return s.chunks.len }

// Marks returns the stream's marks.
func (s *Stream) Marks() Marks { return s.marks }

// SetMarks replaces the marks. m.Last must be at least Top.
func (s *Stream) SetMarks(rec *change.Recorder, m Marks) {
	if rec != nil {
		rec.Redo(m.change())
		rec.Undo(s.marks.change())
	}
	s.marks = m
}

// Append adds an entry whose ID is greater than Marks().Last. fields are one or more names, each followed by its value.
func (s *Stream) Append(rec *change.Recorder, id ID, fields []string) {
	c, room := s.tail, 0
	fresh := c == nil || !c.accepts(fields) || !c.last.Less(id) // the marks can be set back before a deleted slot
	if rec != nil {
		s.recordAppend(rec, id, fields, fresh)
	}
	if fresh {
		if c != nil {
			room = len(c.data)
			s.seal(c)
		}
		c = &chunk{base: id}
		s.size += c.size() + s.chunks.put(id, c)
		s.tail = c
	}
	s.size -= int64(cap(c.data))
	c.push(id, fields, room)
	s.size += int64(cap(c.data))
	s.length++
	s.marks.Last = id
	s.marks.Added = min(s.marks.Added, math.MaxInt64-1) + 1
}

// seal gives back the room that a chunk will not use.
func (s *Stream) seal(c *chunk) {
	if spare := cap(c.data) - heap.Round(len(c.data)); spare > cap(c.data)/16 {
		c.reallocate(len(c.data))
		s.size -= int64(spare)
	}
}

// setLive changes which of a chunk's slots are live, and removes the chunk if none is.
func (s *Stream) setLive(rec *change.Recorder, c *chunk, live mask) {
	gone := live == mask{}
	if rec != nil {
		rec.Redo(maskChange(c.base, live))
		if gone {
			rec.Undo(c.change())
		} else {
			rec.Undo(maskChange(c.base, c.live))
		}
	}
	s.length += live.count() - c.live.count()
	if c.live = live; gone {
		if s.size += s.chunks.remove(c.base) - c.size(); c == s.tail {
			s.tail = s.chunks.floor(MaxID()).value
		}
	}
}

// Delete removes an entry, and reports whether it was there.
func (s *Stream) Delete(rec *change.Recorder, id ID) bool {
	c, i, _ := s.locate(id)
	if c == nil {
		return false
	}
	live := c.live
	live.flip(i)
	s.setLive(rec, c, live)
	if m := s.marks; m.MaxDeleted.Less(id) {
		m.MaxDeleted = id
		s.SetMarks(rec, m)
	}
	return true
}

// Trim says which of the oldest entries to remove.
type Trim struct {
	MaxLen int64 // those beyond this many, unless it is negative
	MinID  ID    // otherwise, those before this
	Approx bool  // only whole chunks
	Limit  int64 // at most this many, if it is positive; needs Approx
}

// Trim removes entries from the head, and returns how many.
func (s *Stream) Trim(rec *change.Recorder, t Trim) int64 {
	before, byLength := s.length, t.MaxLen >= 0
	for s.length > max(t.MaxLen, 0) {
		c := s.chunks.first().value
		live := c.live
		if t.Limit > 0 && before-s.length+live.count() > t.Limit {
			break
		}
		if byLength && s.length-live.count() >= t.MaxLen || !byLength && c.last.Less(t.MinID) {
			s.setLive(rec, c, mask{})
			continue
		}
		if t.Approx {
			break
		}
		if byLength {
			for range s.length - t.MaxLen {
				live.clearFirst()
			}
		} else {
			end, _ := c.seek(t.MinID, nil)
			for live != (mask{}) && live.start() < end {
				live.clearFirst()
			}
		}
		if live == c.live {
			break
		}
		s.setLive(rec, c, live)
	}
	return before - s.length
}
