package set

import (
	"cmp"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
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
func Common(sets []cell.Cell, yield func(member string) bool) {
	slices.SortStableFunc(sets, byLen)
	Of(&sets[0]).All(func(member string) bool { return !every(sets[1:], member, true) || yield(member) })
}

// Inter returns the members that Common yields.
func Inter(sets []cell.Cell) []string {
	members := []string{}
	Common(sets, func(member string) bool {
		members = Push(members, member, Of(&sets[0]).Len())
		return true
	})
	return members
}

// Push is append for a result that will have at most limit elements, and perhaps far fewer. It skips the first few
// doublings and then always doubles: growing by a quarter would copy a large result five times over.
func Push[T any](result []T, element T, limit int) []T {
	const firstBatch = 256
	if len(result) == cap(result) {
		result = append(make([]T, 0, min(max(2*len(result), firstBatch), limit)), result...)
	}
	return append(result, element)
}

// Union returns the members of one or more sets, each once. It reorders sets.
func Union(sets []cell.Cell) []string {
	// The members of the first set need no check, and nobody checks against those of the last.
	for i := range sets {
		if sets[i].Large != nil && byLen(sets[i], sets[0]) > 0 {
			sets[0], sets[i] = sets[i], sets[0]
		}
	}
	first, last := Of(&sets[0]), len(sets)-1
	members := first.appendTo(make([]string, 0, first.Len()+Of(&sets[last]).Len()))
	before := len(members)
	seen := dict.NewIndex(0, func(i int) string { return members[before+i] })
	for i := 1; i <= last; i++ {
		other := Of(&sets[i])
		members = slices.Grow(members, other.Len())
		for member := range other.All {
			found := first.Has(member)
			if !found && i < last {
				_, found = seen.Add(member)
			} else if !found && last > 1 {
				_, found = seen.Find(member)
			}
			if !found {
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
	members := []string{}
	for member := range first.All {
		if every(others, member, false) {
			members = Push(members, member, first.Len())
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
