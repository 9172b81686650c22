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

// Sorted puts pairs in the order of a sorted set, and returns them.
func Sorted[P ~Pair](pairs []P) []P {
	slices.SortFunc(pairs, func(p, q P) int {
		a, b := Pair(p), Pair(q)
		if a.Score != b.Score {
			return 2*one(a.Score > b.Score) - 1
		}
		return strings.Compare(a.Member, b.Member)
	})
	return pairs
}

// Fill makes an empty cell hold pairs, which are in order and have no member twice.
func Fill[P ~Pair](c *cell.Cell, pairs []P) {
	if len(pairs) == 0 || len(pairs) <= MaxPacked && pack(&c.Packed, pairs) {
		return
	}
	l := newLarge()
	l.members.Presize(len(pairs))
	for _, pair := range pairs {
		p := Pair(pair)
		l.add(dict.Hash(p.Member), p.Member, p.Score)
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
