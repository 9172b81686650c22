package stream

import "math"

// Unknown stands for a count or a time that is not known.
const Unknown = -1

// After returns the position of a reader that was at p and is given the next entry, id.
func (s *Stream) After(p Position, id ID) Position {
	if s.countsFrom(p) && s.beginsBy(p.Last) {
		return Position{id, min(p.Read, math.MaxInt64-1) + 1}
	}
	return Position{id, s.addedUpTo(id)}
}

// Lag returns how many entries a reader at p has yet to get, if that can be told without counting them.
func (s *Stream) Lag(p Position) (lag int64, known bool) {
	switch {
	case s.length == 0 || !s.beginsBy(p.Last) && !s.hasGaps():
		return s.length, true
	case !s.countsFrom(p):
		p.Read = s.addedUpTo(p.Last)
	}
	return s.marks.Added - p.Read, p.Read != Unknown
}

// countsFrom reports whether p's count can be carried on: it is known, and no later entry was deleted.
func (s *Stream) countsFrom(p Position) bool {
	return p.Read != Unknown && (s.marks.MaxDeleted.Less(p.Last) || !s.hasGaps())
}

// hasGaps reports whether an entry after the first may have been deleted. The stream is not empty.
func (s *Stream) hasGaps() bool { return s.beginsBy(s.marks.MaxDeleted) }

// beginsBy reports whether the first entry's ID is at most id. The stream is not empty.
func (s *Stream) beginsBy(id ID) bool {
	head := s.chunks.first().value
	return !id.Less(head.last) || !id.Less(head.base) && !id.Less(s.First())
}

// addedUpTo returns how many entries were ever added up to id. That is known only at the ends of the stream, which is
// not empty.
func (s *Stream) addedUpTo(id ID) int64 {
	switch m := s.marks; {
	case id == m.Last:
		return m.Added
	case id == s.First() && !s.hasGaps():
		return m.Added - s.length + 1
	}
	return Unknown
}
