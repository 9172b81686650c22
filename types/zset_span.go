package types

import (
	"math"

	"github.com/seawall/seawall/internal/zset"
)

// ZBound is one end of a range of scores or of members. The zero ZBound leaves that end open.
type ZBound[T float64 | string] struct {
	value         T
	set, excluded bool
}

// Including returns a bound that lies in its range.
func Including[T float64 | string](value T) ZBound[T] { return ZBound[T]{value: value, set: true} }

// Excluding returns a bound that lies just outside its range.
func Excluding[T float64 | string](value T) ZBound[T] {
	return ZBound[T]{value: value, set: true, excluded: true}
}

// ZSpan chooses a run of a sorted set's members, and the direction to read it in. The zero ZSpan is every member, from
// the lowest.
//
//	ByRank(0, 9).Rev()                                   the ten highest
//	ByScore(Excluding(1.5), Including(9.0)).Limit(0, 3)  the first three with 1.5 < score <= 9
//	ByLex(Including("a"), ZBound[string]{})              from "a" on
type ZSpan struct {
	start, stop          int64
	minScore, maxScore   ZBound[float64]
	minMember, maxMember ZBound[string]
	offset, count        int64

	byRank, reverse, limited bool
}

// ByRank chooses the ranks from start to stop, both included. Rank 0 is the first member in the span's direction, and
// -1 the last. Ranks beyond either end are left out.
func ByRank(start, stop int64) ZSpan { return ZSpan{start: start, stop: stop, byRank: true} }

// ByScore chooses the scores from low to high. A command given a NaN bound returns ErrInvalid.
func ByScore(low, high ZBound[float64]) ZSpan { return ZSpan{minScore: low, maxScore: high} }

// ByLex chooses the members from low to high, compared as bytes. As in Redis, the result is unspecified unless all
// members have the same score.
func ByLex(low, high ZBound[string]) ZSpan { return ZSpan{minMember: low, maxMember: high} }

// Rev returns the span read from its highest member. The bounds of ByScore and ByLex stay low first.
func (s ZSpan) Rev() ZSpan {
	s.reverse = true
	return s
}

// Limit returns the span without its first offset members, and with at most count. A negative count takes all the
// rest, and a negative offset leaves nothing.
func (s ZSpan) Limit(offset, count int64) ZSpan {
	s.offset, s.count, s.limited = offset, count, count >= 0
	return s
}

func (s *ZSpan) check() error {
	if math.IsNaN(s.minScore.value) || math.IsNaN(s.maxScore.value) {
		return errZSetNaN
	}
	return nil
}

// ranks returns the span as the ranks [from, to), counted from the lowest member.
func (s *ZSpan) ranks(z zset.ZSet) (from, to int) {
	from, to = s.between(z)
	n := int64(to - from)
	if s.offset < 0 || s.offset >= n {
		return 0, 0
	}
	if n -= s.offset; s.limited {
		n = min(n, s.count)
	}
	if s.reverse {
		to -= int(s.offset)
		return to - int(n), to
	}
	from += int(s.offset)
	return from, from + int(n)
}

// between is ranks without the limit. from may be past to.
func (s *ZSpan) between(z zset.ZSet) (from, to int) {
	to = z.Len()
	if s.byRank {
		first, n := indexSpan(to, s.start, s.stop)
		if s.reverse {
			first = to - first - n
		}
		return first, first + n
	}
	if b := s.minScore; b.set {
		from = z.CountBelow(b.value, b.excluded)
	} else if b := s.minMember; b.set {
		from = z.CountBelowMember(b.value, b.excluded)
	}
	if b := s.maxScore; b.set {
		to = z.CountBelow(b.value, !b.excluded)
	} else if b := s.maxMember; b.set {
		to = z.CountBelowMember(b.value, !b.excluded)
	}
	return from, to
}
