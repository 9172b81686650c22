// Package list is the structure of a list.
//
// A packed list is its elements in order, 128 at most. A large one is a directory of chunks of about 8 KiB, each with
// free room at its ends, and records these changes:
//
//	0, 1  push A at the left end, at the right
//	2, 3  drop N elements at the left end, at the right
//	4     set the element at index N to A
//	5     insert A so that it has each of the indexes in B
//	6     remove the elements at the indexes in B
//
// Indexes in B rise. Each is a uvarint: how many were passed over since the one before.
package list

import (
	"iter"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
)

const maxPacked = 128

// Overhead is about how many bytes an element takes beyond its own.
const Overhead = 2

// End is one end of a list.
type End bool

// Index 0 is at the left.
const (
	Left  End = false
	Right End = true
)

// List is the list in a cell, in either form. Indexes must be in range. Strings that it returns are valid for good,
// unless they are called views.
type List struct{ cell *cell.Cell }

// Of returns the list in c.
func Of(c *cell.Cell) List { return List{c} }

// large returns nil for a packed list.
func (l List) large() *large {
	big, _ := l.cell.Large.(*large)
	return big
}

// largeFor is large after making the list large, if it could not stay packed with these elements added.
func (l List) largeFor(added int, elements ...string) *large {
	p := &l.cell.Packed
	if l.cell.Large != nil || p.Len()+added <= maxPacked && p.Fits(elements...) {
		return l.large()
	}
	big := new(large)
	for _, s := range l.All(Left) {
		big.push(nil, Right, s)
	}
	l.cell.Large = big
	return big
}

// Len returns the number of elements.
func (l List) Len() int {
	if big := l.large(); big != nil {
		return big.count
	}
	return l.cell.Packed.Len()
}

// At returns the i-th element.
func (l List) At(i int) string {
	if big := l.large(); big != nil {
		return keep(big.at(i))
	}
	p := &l.cell.Packed
	s, _ := p.At(p.Skip(0, i))
	return p.Keep(s)
}

// Range returns n elements from the i-th on.
func (l List) Range(i, n int) []string {
	out := make([]string, n)
	if n == 0 {
		return out
	}
	if big := l.large(); big != nil {
		big.read(i, out)
		return out
	}
	p := &l.cell.Packed
	from := p.Skip(0, i)
	kept := p.Keep(p.Bytes()[from:p.Skip(from, n)])
	for j, offset := 0, from; j < n; j++ {
		var s string
		if s, offset = p.At(offset); s != "" {
			out[j] = kept[offset-from-len(s) : offset-from]
		}
	}
	return out
}

// All yields views of the elements with their indexes, beginning at an end. The list must not change meanwhile.
func (l List) All(from End) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) { l.walk(from, yield) }
}

func (l List) walk(from End, yield func(int, string) bool) {
	if big := l.large(); big != nil {
		big.walk(from, yield)
		return
	}
	p := &l.cell.Packed
	var offsets [maxPacked]uint16
	for i, offset := 0, 0; offset < p.End(); i++ {
		s, next := p.At(offset)
		if from == Left && !yield(i, s) {
			return
		}
		offsets[i], offset = uint16(offset), next
	}
	for i := p.Len() - 1; from == Right && i >= 0; i-- {
		if s, _ := p.At(int(offsets[i])); !yield(i, s) {
			return
		}
	}
}

// Push adds each of the elements in turn at an end.
func (l List) Push(end End, elements ...string) {
	p := &l.cell.Packed
	if l.cell.Large == nil && end == Right && len(elements) == 1 && p.Len() < maxPacked && p.Append(elements[0]) {
		return
	}
	switch big := l.largeFor(len(elements), elements...); {
	case big != nil:
		big.push(l.cell.Rec, end, elements...)
	case end == Right:
		p.Splice(p.End(), 0, elements...)
	case len(elements) == 1:
		p.Splice(0, 0, elements...)
	default:
		reversed := append(make([]string, 0, maxPacked), elements...)
		slices.Reverse(reversed)
		p.Splice(0, 0, reversed...)
	}
}

// Pop removes the element at an end and returns it.
func (l List) Pop(end End) string {
	if big := l.large(); big != nil {
		return big.pop(l.cell.Rec, end)
	}
	p, offset := &l.cell.Packed, 0
	if end == Right {
		offset = p.Skip(0, p.Len()-1)
	}
	s, next := p.At(offset)
	if p.Len() > 1 {
		s = strings.Clone(s)
	}
	// Removing the only element overwrites nothing, and the key's block is about to be dropped: no copy is needed.
	if p.Remove(offset, next); p.Len() == 0 {
		p.Lend()
	}
	return s
}

// Drop removes n elements from an end.
func (l List) Drop(end End, n int) {
	p := &l.cell.Packed
	switch big := l.large(); {
	case n == 0:
	case big != nil:
		big.drop(l.cell.Rec, end, n)
	case end == Left:
		p.Splice(0, n)
	default:
		p.Splice(p.Skip(0, p.Len()-n), n)
	}
}

// Set replaces the i-th element.
func (l List) Set(i int, s string) {
	if big := l.largeFor(0, s); big != nil {
		big.set(l.cell.Rec, i, s)
		return
	}
	p := &l.cell.Packed
	p.Splice(p.Skip(0, i), 1, s)
}

// Insert adds an element so that it is the i-th.
func (l List) Insert(i int, s string) {
	if big := l.largeFor(1, s); big != nil {
		big.insert(l.cell.Rec, s, []int{i})
		return
	}
	p := &l.cell.Packed
	p.Splice(p.Skip(0, i), 0, s)
}

// Remove takes out the elements that equal s, up to limit of them from an end, and returns how many.
func (l List) Remove(from End, s string, limit int) int {
	indexes := make([]int, 0, 8)
	for i, element := range l.All(from) {
		if element == s {
			if indexes = append(indexes, i); len(indexes) == limit {
				break
			}
		}
	}
	if from == Right {
		slices.Reverse(indexes)
	}
	if big := l.large(); big != nil && len(indexes) > 0 {
		big.remove(l.cell.Rec, indexes)
		return len(indexes)
	}
	p, offset, next := &l.cell.Packed, 0, 0
	for _, i := range indexes {
		offset, next = p.Skip(offset, i-next), i+1
		p.Splice(offset, 1)
	}
	return len(indexes)
}

// A Walk is a place in a list that pushes and pops do not disturb. The zero Walk is at the beginning.
type Walk struct {
	list      *large
	next, end int // positions
}

// Next returns the following page of elements, up to the last that the list had at the first page, and whether more
// may follow. A packed list is one page. If another list has taken the place of the first, the walk is over.
func (w *Walk) Next(l List) (page []string, more bool) {
	big := l.large()
	switch {
	case w.list == nil && big == nil:
		return l.Range(0, l.Len()), false
	case w.list == nil:
		*w = Walk{big, big.first, big.first + big.count}
	case w.list != big:
		return nil, false
	}
	from, to := max(w.next-big.first, 0), min(w.end-big.first, big.count)
	n := max(min(to-from, maxPacked), 0)
	w.next = big.first + from + n
	return l.Range(from, n), from+n < to
}
