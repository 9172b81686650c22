package stream

import "github.com/seawall/seawall/internal/change"

// Apply implements cell.Large.
func (s *Stream) Apply(c change.Change) error {
	var ok bool
	if c.Op < opPutGroup {
		ok = s.applyToEntries(c)
	} else {
		ok = s.applyToGroup(c)
	}
	if !ok {
		return change.ErrMalformed
	}
	return nil
}

func (s *Stream) applyToEntries(c change.Change) bool {
	id, rest, ok := cutID(c.A)
	switch {
	case !ok || rest != "" && c.Op != opPutChunk:
		return false
	case c.Op == opAppend:
		n := countStrings(c.B)
		if ok = n > 0 && n%2 == 0 && s.marks.Last.Less(id); ok {
			s.Append(nil, id, new(chunk).appendFields(make([]string, 0, n), slot{body: c.B}))
		}
		return ok
	case c.Op == opPutChunk:
		live, ok := decodeMask(rest)
		return ok && live != mask{} && s.putChunk(parseChunk(id, c.B), live)
	case c.Op == opSetMask:
		live, ok := decodeMask(c.B)
		target, found := s.chunks.get(id)
		if ok = ok && found && (live == mask{} || s.admits(target, live)); ok {
			s.setLive(nil, target, live)
		}
		return ok
	}
	maxDeleted, ok := decodeID(c.B)
	if ok = ok && c.N >= 0 && !id.Less(s.Top()); ok {
		s.marks = Marks{id, maxDeleted, c.N}
	}
	return ok
}

func decodeMask(s string) (mask, bool) {
	words, ok := decodeID(s)
	return mask{words.Ms, words.Seq}, ok
}

// admits reports whether these slots of c can be live: they exist, and come before the next chunk and the last ID.
func (s *Stream) admits(c *chunk, live mask) bool {
	if live.end() > int(c.slots) {
		return false
	}
	top := c.idAt(live.end() - 1)
	return !s.marks.Last.Less(top) && !c.base.Less(s.chunks.floor(top).key)
}

// putChunk adds a chunk, which is nil if it was malformed, or replaces the one with the same base.
func (s *Stream) putChunk(c *chunk, live mask) bool {
	if c == nil || !s.admits(c, live) {
		return false
	}
	if before, _ := c.base.Prev(); before.Less(s.chunks.floor(before).value.top()) {
		return false
	}
	if old, found := s.chunks.get(c.base); found {
		s.length -= old.live.count()
		s.size -= old.size()
	}
	c.live = live
	s.length += live.count()
	s.size += c.size() + s.chunks.put(c.base, c)
	s.tail = s.chunks.floor(MaxID()).value
	return true
}

func (s *Stream) applyToGroup(c change.Change) bool {
	g := s.Group(c.A)
	switch {
	case c.Op == opPutGroup:
		last, ok := decodeID(c.B)
		if !ok || c.N < Unknown {
			return false
		}
		if g == nil {
			s.AddGroup(nil, c.A, Position{last, c.N})
		} else {
			g.position = Position{last, c.N}
		}
	case g == nil:
		return false
	case c.Op == opDropGroup:
		g.Drop(nil)
	case c.Op == opPutConsumer:
		if consumer := g.Consumer(c.B); consumer == nil {
			g.AddConsumer(nil, c.B, Activity{c.N, c.M})
		} else {
			consumer.activity = Activity{c.N, c.M}
		}
	case c.Op == opDropConsumer:
		consumer := g.Consumer(c.B)
		if consumer == nil {
			return false
		}
		g.DropConsumer(nil, consumer)
	case c.Op == opPutPending:
		id, consumer, ok := cutID(c.B)
		owner := g.Consumer(consumer)
		if !ok || owner == nil || id == (ID{}) || c.M < 0 {
			return false
		}
		g.Deliver(nil, id, Delivery{owner, c.N, c.M})
	default:
		id, ok := decodeID(c.B)
		return c.Op == opDropPending && ok && g.Ack(nil, id)
	}
	return true
}
