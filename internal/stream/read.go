package stream

// Entry is an entry as a walk finds it.
type Entry struct {
	chunk *chunk
	slot  slot
}

// ID returns the entry's ID.
func (e Entry) ID() ID { return e.slot.id }

// AppendFields appends the entry's names and values in turn.
func (e Entry) AppendFields(fields []string) []string { return e.chunk.appendFields(fields, e.slot) }

// First returns the ID of the first entry, or the zero ID.
func (s *Stream) First() ID {
	if c := s.chunks.first().value; c != nil {
		return c.idAt(c.live.start())
	}
	return ID{}
}

// Top returns the ID of the last entry, or the zero ID.
func (s *Stream) Top() ID { return s.tail.top() }

// top returns the greatest live ID of a chunk, which may be nil.
func (c *chunk) top() ID {
	if c == nil {
		return ID{}
	}
	return c.idAt(c.live.end() - 1)
}

// locate returns the live slot with this ID and its number, or a nil chunk.
func (s *Stream) locate(id ID) (*chunk, int, slot) {
	if c := s.chunks.floor(id).value; c != nil {
		i, data := c.seek(id, nil)
		if sl, _ := cutSlot(c.base, data); sl.id == id && c.live.has(i) {
			return c, i, sl
		}
	}
	return nil, 0, slot{}
}

// Get returns the entry with this ID.
func (s *Stream) Get(id ID) (Entry, bool) {
	c, _, sl := s.locate(id)
	return Entry{c, sl}, c != nil
}

// Ascend visits the entries from start to end, both included.
func (s *Stream) Ascend(start, end ID, yield func(Entry) bool) {
	if s.marks.Last.Less(start) {
		return
	}
	visit := func(_ ID, c *chunk) bool {
		for i, data := c.seek(start, nil); data != ""; i++ {
			var sl slot
			if sl, data = cutSlot(c.base, data); !c.live.has(i) {
				continue
			}
			if end.Less(sl.id) || !yield(Entry{c, sl}) || sl.id == end {
				return false
			}
		}
		return true
	}
	// A short range ends in the chunk where it begins, and then costs one descent.
	if c := s.chunks.floor(start).value; c == nil || c.last.Less(start) || visit(c.base, c) {
		s.chunks.ascend(start, func(base ID, next *chunk) bool { return next == c || visit(base, next) })
	}
}

// Descend is Ascend from end down to start.
func (s *Stream) Descend(start, end ID, yield func(Entry) bool) {
	for c := s.chunks.floor(end).value; c != nil; {
		var ends [maxSlots]uint32
		n, _ := c.seek(end, &ends)
		for i := min(n, int(c.slots)-1); i >= 0; i-- {
			data := view(c.data)
			if i > 0 {
				data = data[ends[i-1]:]
			}
			sl, _ := cutSlot(c.base, data)
			if c.live.has(i) && !end.Less(sl.id) && (sl.id.Less(start) || !yield(Entry{c, sl})) {
				return
			}
		}
		before, _ := c.base.Prev()
		c = s.chunks.floor(before).value
	}
}
