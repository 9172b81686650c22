package stream

import "math"

// Unknown stands for a count or a time that is not known.
const Unknown = -1

// After returns the position of a reader that was at p and is given the next entry, id.
func (s *Stream) After(p Position, id ID) Position {
	if s.countsFrom(p, id) {
		return Position{id, min(p.Read, math.MaxInt64-1) + 1}
	}
	return Position{id, s.addedUpTo(id)}
}

// Lag returns how many entries a reader at p has yet to get, if that can be told without counting them.
func (s *Stream) Lag(p Position) (lag int64, known bool) {
	if s.marks.Added == 0 || !s.countsFrom(p, p.Last) {
		p.Read = s.addedUpTo(p.Last)
	}
	return s.marks.Added - p.Read, p.Read != Unknown
}

// countsFrom reports whether p's count can be carried on from id: it is known, and no later entry was deleted.
func (s *Stream) countsFrom(p Position, id ID) bool {
	return p.Read != Unknown && (s.marks.MaxDeleted.Less(id) || !s.hasGaps())
}

// hasGaps reports whether an entry after the first may have been deleted.
func (s *Stream) hasGaps() bool {
	return s.length > 0 && s.marks.MaxDeleted != ID{} && !s.marks.MaxDeleted.Less(s.First())
}

// addedUpTo returns how many entries were ever added up to id. That is known only at the ends of the stream.
func (s *Stream) addedUpTo(id ID) int64 {
	m := s.marks
	switch {
	case m.Added == 0:
		return 0
	case m.Last.Less(id):
		return Unknown
	case id == m.Last || s.length == 0:
		return m.Added
	}
	switch first := s.First(); {
	case first.Less(id) || s.hasGaps():
		return Unknown
	case id == first:
		return m.Added - s.length + 1
	}
	return m.Added - s.length
}
