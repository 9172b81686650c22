package zset

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/packed"
)

// MaxPacked is the most members that a packed sorted set has.
const MaxPacked = 128

const scoreSize = 8

// small is the packed form.
type small struct{ *packed.List }

func encodeScore(buf *[scoreSize]byte, score float64) []byte {
	if score == 0 {
		return nil
	}
	b := math.Float64bits(score)
	binary.BigEndian.PutUint64(buf[:], b)
	return buf[:scoreSize-bits.TrailingZeros64(b)/8]
}

// decodeScore reads the score in the last n bytes of s.
func decodeScore(s string, n int) float64 {
	var b uint64
	if len(s) >= scoreSize {
		b = binary.BigEndian.Uint64([]byte(s[len(s)-scoreSize:]))
	} else {
		for i := range len(s) {
			b = b<<8 | uint64(s[i])
		}
	}
	return math.Float64frombits(b << (8 * uint(scoreSize-n)))
}

// pairAt decodes the pair at offset. Every walk of the packed form is a loop around it, so it reads the lengths itself:
// a member's has one byte or two, and a score's one.
func pairAt(data string, offset int) (member string, score float64, next int) {
	n := int(data[offset])
	if offset++; n >= 0x80 {
		n, offset = n&0x7f|int(data[offset])<<7, offset+1
	}
	end := offset + n
	next = end + 1 + int(data[end])
	return data[offset:end], decodeScore(data[:next], int(data[end])), next
}

func (s small) find(member string) Slot {
	offset, found := s.Find(member, 2)
	if !found {
		return Slot{}
	}
	_, score, _ := pairAt(s.Bytes(), offset)
	return Slot{Score: score, Found: true, place: uint64(offset)}
}

func (s small) rank(member string) (rank int, score float64, found bool) {
	slot := s.find(member)
	for offset := 0; offset < int(slot.place); offset = s.Skip(offset, 2) {
		rank++
	}
	return rank, slot.Score, slot.Found
}

// put reports false, and changes nothing, if the set must take its large form.
func (s small) put(slot Slot, member string, score float64) bool {
	var buf [scoreSize]byte
	encoded := string(encodeScore(&buf, score))
	if !slot.Found {
		if s.Len() == 2*MaxPacked || !s.Fits(member, encoded) {
			return false
		}
		s.Splice(s.seek(0, member, score), 0, member, encoded)
		return true
	}
	if !s.Fits(encoded) {
		return false
	}
	from, start := int(slot.place), 0
	_, scoreAt := s.At(from)
	next := s.Skip(scoreAt, 1)
	if score >= slot.Score {
		start = next
	}
	to := s.seek(start, member, score)
	if to == from || to == next {
		s.Splice(scoreAt, 1, encoded)
		return true
	}
	if to > from {
		to -= next - from
	}
	s.Splice(from, 2)
	s.Splice(to, 0, member, encoded)
	return true
}

// seek returns the offset of the first pair, from offset on, that does not come before this one.
func (s small) seek(offset int, member string, score float64) int {
	for data := s.Bytes(); offset < len(data); {
		m, sc, next := pairAt(data, offset)
		if !before(m, sc, member, score) {
			break
		}
		offset = next
	}
	return offset
}

// count returns the number of pairs before the first that accept refuses.
func (s small) count(accept func(member string, score float64) bool) (n int) {
	for offset, data := 0, s.Bytes(); offset < len(data); n++ {
		member, score, next := pairAt(data, offset)
		if !accept(member, score) {
			break
		}
		offset = next
	}
	return n
}

func (s small) walk(from, to int, reverse bool, yield func(string, float64) bool) {
	offset, data := s.Skip(0, 2*from), s.Bytes()
	if !reverse {
		for range to - from {
			member, score, next := pairAt(data, offset)
			if !yield(member, score) {
				return
			}
			offset = next
		}
		return
	}
	var offsets [MaxPacked]uint16
	for i := range to - from {
		offsets[i], offset = uint16(offset), s.Skip(offset, 2)
	}
	for i := to - from - 1; i >= 0; i-- {
		if member, score, _ := pairAt(data, int(offsets[i])); !yield(member, score) {
			return
		}
	}
}

// CheckPacked returns change.ErrMalformed unless the elements of l are a packed sorted set.
func CheckPacked(l *packed.List) error {
	if l.Len()%2 != 0 || l.Len() > 2*MaxPacked {
		return change.ErrMalformed
	}
	var (
		buf       [scoreSize]byte
		last      string
		lastScore float64
	)
	for offset := 0; offset < l.End(); {
		member, scoreAt := l.At(offset)
		encoded, next := l.At(scoreAt)
		score := decodeScore(encoded, len(encoded))
		first, _ := l.Find(member, 2)
		if math.IsNaN(score) || string(encodeScore(&buf, score)) != encoded || first != offset ||
			offset > 0 && !before(last, lastScore, member, score) {
			return change.ErrMalformed
		}
		last, lastScore, offset = member, score, next
	}
	return nil
}
