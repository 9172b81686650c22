package zset

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/packed"
)

// Pair is a member with its score. Functions take any type of this shape, so a caller's results need no copy.
type Pair = struct {
	Member string
	Score  float64
}

// Sorted puts pairs in the order of a sorted set, and returns them. They mostly come as a few runs that are in order,
// which a merge sort passes over.
func Sorted[P ~Pair](pairs []P) []P {
	if len(pairs) > 1 && less(Pair(pairs[1]), Pair(pairs[0])) { // Redis dumps them from the highest
		slices.Reverse(pairs)
	}
	mergeSort(pairs, nil)
	return pairs
}

func less(a, b Pair) bool { return before(a.Member, a.Score, b.Member, b.Score) }

// mergeSort returns the buffer that it was given, or a larger one if it needed that.
func mergeSort[P ~Pair](pairs, buf []P) []P {
	const few = 12
	if len(pairs) <= few {
		for i := 1; i < len(pairs); i++ {
			for j := i; j > 0 && less(Pair(pairs[j]), Pair(pairs[j-1])); j-- {
				pairs[j], pairs[j-1] = pairs[j-1], pairs[j]
			}
		}
		return buf
	}
	right := len(pairs) / 2
	buf = mergeSort(pairs[right:], mergeSort(pairs[:right], buf))
	if !less(Pair(pairs[right]), Pair(pairs[right-1])) {
		return buf
	}
	buf = append(buf[:0], pairs[:right]...)
	for left, to := 0, 0; left < len(buf); to++ {
		if right < len(pairs) && less(Pair(pairs[right]), Pair(buf[left])) {
			pairs[to], right = pairs[right], right+1
		} else {
			pairs[to], left = buf[left], left+1
		}
	}
	return buf
}

// Fill makes an empty cell hold pairs, which are in order and have no member twice. If they are a part of another set,
// whole is that, and the two may then share memory. Otherwise it is the empty Cell.
func Fill[P ~Pair](c *cell.Cell, pairs []P, whole cell.Cell) {
	if len(pairs) == 0 || len(pairs) <= MaxPacked && pack(&c.Packed, pairs) {
		return
	}
	l, donor := newLarge(), Of(&whole).large()
	l.members.Presize(len(pairs))
	for _, pair := range pairs {
		p := Pair(pair)
		if hash := dict.Hash(p.Member); donor == nil {
			l.add(hash, newEntry(p.Member, p.Score))
		} else {
			l.add(hash, donor.find(hash, p.Member).entry.share())
		}
	}
	c.Large = l
}

// pack reports false, and changes nothing, if the pairs do not fit.
func pack[P ~Pair](l *packed.List, pairs []P) bool {
	var (
		scores   strings.Builder
		buf      [scoreSize]byte
		elements = slices.Grow(make([]string, 0, 64), 2*len(pairs)) // on the stack if they are few
	)
	scores.Grow(scoreSize * len(pairs))
	for _, pair := range pairs {
		p, start := Pair(pair), scores.Len()
		scores.Write(encodeScore(&buf, p.Score))
		elements = append(elements, p.Member, scores.String()[start:])
	}
	if !l.Fits(elements...) {
		return false
	}
	l.Splice(0, 0, elements...)
	return true
}
