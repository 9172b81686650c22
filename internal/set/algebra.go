package set

import (
	"cmp"
	"iter"
	"slices"

	"github.com/seawall/seawall/internal/cell"
)

func byLen(a, b cell.Cell) int { return cmp.Compare(Of(&a).Len(), Of(&b).Len()) }

// every reports whether each of the sets has member, or if want is false, whether each lacks it.
func every(sets []cell.Cell, member string, want bool) bool {
	for i := range sets {
		if Of(&sets[i]).Has(member) != want {
			return false
		}
	}
	return true
}

// Common yields the members that all of one or more sets have, in time that follows the smallest. It reorders sets.
func Common(sets []cell.Cell) iter.Seq[string] {
	slices.SortStableFunc(sets, byLen)
	return func(yield func(string) bool) {
		for member := range Of(&sets[0]).All {
			if every(sets[1:], member, true) && !yield(member) {
				return
			}
		}
	}
}

// Inter returns the members that Common yields.
func Inter(sets []cell.Cell) []string {
	common := Common(sets)
	members := make([]string, 0, min(Of(&sets[0]).Len(), firstBatch))
	for member := range common {
		members = push(members, member)
	}
	return members
}

// firstBatch is the room that a result of unknown size begins with.
const firstBatch = 64

// push is append, but always doubles: growing by a quarter would copy a large result five times over.
func push(members []string, member string) []string {
	if len(members) == cap(members) {
		members = slices.Grow(members, len(members))
	}
	return append(members, member)
}

// Union returns the members of one or more sets, each once. It reorders sets.
func Union(sets []cell.Cell) []string {
	// The members of the first set need no check, and nobody checks against those of the last.
	for i := range sets {
		if sets[i].Large != nil && byLen(sets[i], sets[0]) > 0 {
			sets[0], sets[i] = sets[i], sets[0]
		}
	}
	first, seen := Of(&sets[0]), Of(new(cell.Cell))
	members := first.appendTo(make([]string, 0, first.Len()+Of(&sets[len(sets)-1]).Len()))
	for i := 1; i < len(sets); i++ {
		other, last := Of(&sets[i]), i == len(sets)-1
		members = slices.Grow(members, other.Len())
		for member := range other.All {
			if !first.Has(member) && (last && !seen.Has(member) || !last && seen.Add(member)) {
				members = append(members, member)
			}
		}
	}
	return members
}

// Diff returns the members of the first set that no other has. It reorders the others.
func Diff(sets []cell.Cell) []string {
	first, others := Of(&sets[0]), sets[1:]
	var total int64
	for i := range others {
		total += int64(Of(&others[i]).Len())
	}
	// Asking each of many small sets about each member would cost more than uniting them first.
	const unitingCost = 4
	if int64(first.Len())*int64(len(others)-1) > unitingCost*total {
		others = []cell.Cell{*Build(Union(others))}
	}
	members := make([]string, 0, min(first.Len(), firstBatch))
	for member := range first.All {
		if every(others, member, false) {
			members = push(members, member)
		}
	}
	return members
}

// Order puts a few integers in ascending order, which is how Redis answers with a union or a difference of them.
func Order(members []string) []string {
	if numbers, ok := parseInts(members); ok && !slices.IsSorted(numbers) {
		return Of(buildInts(numbers)).appendTo(members[:0])
	}
	return members
}
