package zset

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/packed"
)

// Pair is a member with its score.
type Pair struct {
	Member string
	Score  float64
}

// Sort puts pairs in the order of a sorted set.
func Sort(pairs []Pair) {
	slices.SortFunc(pairs, func(a, b Pair) int {
		if a.Score != b.Score {
			return 2*one(a.Score > b.Score) - 1
		}
		return strings.Compare(a.Member, b.Member)
	})
}

// Fill makes an empty set hold pairs, which are in order and have no member twice.
func (z ZSet) Fill(pairs []Pair) {
	if len(pairs) == 0 || len(pairs) <= maxPacked && z.small().fill(pairs) {
		return
	}
	l := newLarge()
	for _, p := range pairs {
		l.add(l.hash(p.Member), p.Member, p.Score)
	}
	z.cell.Large = l
}

// fill reports false, and changes nothing, if the pairs do not fit.
func (s small) fill(pairs []Pair) bool {
	var (
		scores   strings.Builder
		buf      [scoreSize]byte
		elements = make([]string, 0, 2*len(pairs))
	)
	scores.Grow(scoreSize * len(pairs))
	for _, p := range pairs {
		start := scores.Len()
		scores.Write(encodeScore(&buf, p.Score))
		elements = append(elements, p.Member, scores.String()[start:])
	}
	if packed.Cost(elements...) > packed.MaxBytes {
		return false
	}
	s.Splice(0, 0, elements...)
	return true
}
