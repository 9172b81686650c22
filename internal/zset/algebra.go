package zset

import (
	"cmp"
	"math"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/set"
)

// Input is an operand of a union, an intersection or a difference. The members of a plain set have the score 1.
type Input struct {
	Cell   cell.Cell
	Plain  bool
	Weight float64
}

func (in *Input) len() int {
	if in.Plain {
		return set.Of(&in.Cell).Len()
	}
	return Of(&in.Cell).Len()
}

func (in *Input) score(member string) (float64, bool) {
	if in.Plain {
		return 1, set.Of(&in.Cell).Has(member)
	}
	return Of(&in.Cell).Score(member)
}

func (in *Input) all(yield func(string, float64) bool) {
	if in.Plain {
		set.Of(&in.Cell).All(func(member string) bool { return yield(member, 1) })
	} else {
		Of(&in.Cell).All(yield)
	}
}

// weigh rounds the product, so that no processor fuses it with a later sum.
func (in *Input) weigh(score float64) float64 { return float64(in.Weight * score) }

// Aggregate folds one more score into a member's total. The total is never NaN; the score may be.
type Aggregate func(total, score float64) float64

// Sum adds scores. Infinities of opposite signs make 0.
func Sum(total, score float64) float64 { return orZero(total + score) }

// Min keeps the least score.
func Min(total, score float64) float64 {
	if score < total {
		return score
	}
	return total
}

// Max keeps the greatest score.
func Max(total, score float64) float64 { return -Min(-total, -score) }

func orZero(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// smallestFirst is also the order in which Redis aggregates, on which a sum's rounding depends.
func smallestFirst(inputs []Input) {
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(a.len(), b.len()) })
}

// Union returns the members of any input, in order. It reorders inputs.
func Union[P ~Pair](inputs []Input, aggregate Aggregate) []P {
	smallestFirst(inputs)
	last, second := len(inputs)-1, 0
	if last > 0 {
		second = inputs[last-1].len()
	}
	pairs := make([]P, 0, inputs[last].len()+second)
	index := dict.NewIndex(second, func(i int) string { return Pair(pairs[i]).Member })
	for i := range inputs {
		find := index.Add
		if i == last { // nothing will look for the members of the largest input
			find = index.Find
		}
		for member, score := range inputs[i].all {
			score = orZero(inputs[i].weigh(score))
			if at, seen := find(member); seen {
				pairs[at] = P{member, aggregate(Pair(pairs[at]).Score, score)}
			} else {
				pairs = append(pairs, P{member, score})
			}
		}
	}
	return Sorted(pairs)
}

// Common yields the members of every input, in no fixed order. It reorders inputs.
func Common(inputs []Input, aggregate Aggregate, yield func(member string, score float64) bool) {
	smallestFirst(inputs)
	inputs[0].all(func(member string, total float64) bool {
		total = orZero(inputs[0].weigh(total))
		for i := 1; i < len(inputs); i++ {
			score, found := inputs[i].score(member)
			if !found {
				return true
			}
			total = aggregate(total, inputs[i].weigh(score))
		}
		return yield(member, total)
	})
}

// Inter returns the members of every input, in order. It reorders inputs.
func Inter[P ~Pair](inputs []Input, aggregate Aggregate) (pairs []P) {
	Common(inputs, aggregate, func(member string, score float64) bool {
		pairs = set.Push(pairs, P{member, score}, inputs[0].len())
		return true
	})
	return Sorted(pairs)
}

// Diff returns the members that only the first input has, in order and with their scores there.
func Diff[P ~Pair](inputs []Input, _ Aggregate) (pairs []P) {
	// Each other input costs the lesser of its own size and the first's.
	var larger []*Input
	excluded := map[string]bool{}
	for i := 1; i < len(inputs); i++ {
		if in := &inputs[i]; 2*in.len() > inputs[0].len() {
			larger = append(larger, in)
			continue
		}
		for member := range inputs[i].all {
			excluded[member] = true
		}
	}
	inputs[0].all(func(member string, score float64) bool {
		for _, in := range larger {
			if _, found := in.score(member); found {
				return true
			}
		}
		if len(excluded) == 0 || !excluded[member] {
			pairs = set.Push(pairs, P{member, score}, inputs[0].len())
		}
		return true
	})
	return Sorted(pairs)
}
