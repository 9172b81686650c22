// Package set is the structure of a Redis set. A small one is packed in one of two ways. Up to 512 integers in plain
// decimal are one element, in ascending order, each in the same 1 to 8 bytes of little-endian two's complement:
//
//	width: 1 byte, integer, integer, ...
//
// Up to 128 strings are in the order of insertion, before an empty element that tells them from integers:
//
//	member | member | ... | ""
//
// Any other set is a table, which records these changes:
//
//	0 add     A, which is not a member
//	1 remove  A, which is
package set

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/packed"
)

const (
	maxStrings = 128
	maxInts    = 512
)

// Overhead is about how many bytes a member takes beyond its own.
const Overhead = 8

// Set is the set in a cell, in any form. The strings it gives are valid for good.
type Set struct{ cell *cell.Cell }

// Of returns the set in c.
func Of(c *cell.Cell) Set { return Set{c} }

func (s Set) large() *large {
	l, _ := s.cell.Large.(*large)
	return l
}

// ints returns the integers of a set that is not large, unless it is packed as strings. An empty set has integers.
func (s Set) ints() (ints, bool) {
	switch s.cell.Packed.Len() {
	case 0:
		return ints{width: 1}, true
	case 1:
		element, _ := s.cell.Packed.At(0)
		return ints{int(element[0]), element[1:]}, true
	}
	return ints{}, false
}

// PackedAsInts reports whether the set has the form that holds only integers.
func (s Set) PackedAsInts() bool {
	_, ok := s.ints()
	return ok && s.large() == nil
}

// findString returns the offset of a member of a set that is packed as strings.
func (s Set) findString(member string) (offset int, found bool) {
	offset, _ = s.cell.Packed.Find(member, 1)
	return offset, offset < s.cell.Packed.End()-1
}

// Len returns the number of members.
func (s Set) Len() int {
	if l := s.large(); l != nil {
		return l.len()
	}
	if x, ok := s.ints(); ok {
		return x.len()
	}
	return s.cell.Packed.Len() - 1
}

// Has reports whether member is in the set.
func (s Set) Has(member string) (found bool) {
	if l := s.large(); l != nil {
		return l.has(member)
	}
	if x, ok := s.ints(); ok {
		_, found = x.find(member)
	} else {
		_, found = s.findString(member)
	}
	return found
}

// Add puts member in the set, and reports whether it is new.
func (s Set) Add(member string) bool {
	if l := s.large(); l != nil {
		return l.add(s.cell.Rec, member)
	}
	list := &s.cell.Packed
	if x, ok := s.ints(); ok {
		if n, err := num.ParseInt(member); err == nil {
			i, found := x.search(n)
			if found {
				return false
			}
			if x.len() < maxInts {
				x.splice(list, i, 0, n)
				return true
			}
		}
	} else if _, found := s.findString(member); found {
		return false
	} else if list.Len() <= maxStrings && list.Fits(member) {
		list.Splice(list.End()-1, 0, member)
		return true
	}
	s.fill(append(s.Members(), member))
	return true
}

// Remove takes member out of the set, and reports whether it was there.
func (s Set) Remove(member string) bool {
	if l := s.large(); l != nil {
		return l.remove(s.cell.Rec, member)
	}
	list := &s.cell.Packed
	if x, ok := s.ints(); ok {
		i, found := x.find(member)
		if found && x.len() == 1 {
			list.Splice(0, 1)
		} else if found {
			x.splice(list, i, 1)
		}
		return found
	}
	offset, found := s.findString(member)
	if found && list.Len() == 2 {
		list.Splice(0, 2)
	} else if found {
		list.Splice(offset, 1)
	}
	return found
}

// fill makes a set that is not large hold these distinct strings, and not as integers.
func (s Set) fill(members []string) {
	if list := &s.cell.Packed; len(members) <= maxStrings && packed.Cost(members...) < packed.MaxBytes {
		list.Splice(0, list.Len(), append(slices.Clip(members), "")...)
		return
	}
	s.cell.Large = newLarge(members)
}

// Build returns a cell with the set of these distinct members.
func Build(members []string) *cell.Cell {
	if numbers, ok := parseInts(members); ok {
		return buildInts(numbers)
	}
	c := new(cell.Cell)
	Of(c).fill(members)
	return c
}

func buildInts(numbers []int64) *cell.Cell {
	c := new(cell.Cell)
	if slices.Sort(numbers); len(numbers) > 0 {
		ints{width: 1}.splice(&c.Packed, 0, 0, numbers...)
	}
	return c
}

// All yields every member. The set must not change meanwhile.
func (s Set) All(yield func(member string) bool) {
	if l := s.large(); l != nil {
		l.all(yield)
		return
	}
	if x, ok := s.ints(); ok {
		x.all(yield)
		return
	}
	list := &s.cell.Packed
	list.Lend()
	for offset, end := 0, list.End()-1; offset < end; {
		member, next := list.At(offset)
		if offset = next; !yield(member) {
			return
		}
	}
}

// Members returns every member in a new slice.
func (s Set) Members() []string { return s.appendTo(make([]string, 0, s.Len())) }

func (s Set) appendTo(members []string) []string {
	for member := range s.All {
		members = append(members, member)
	}
	return members
}

// Scan visits about count members, or all of a packed set, and returns the next cursor. A walk begins and ends with 0.
func (s Set) Scan(cursor uint64, count int, visit func(member string)) uint64 {
	if l := s.large(); l != nil {
		return l.scan(cursor, count, visit)
	}
	for member := range s.All {
		visit(member)
	}
	return 0
}

// Random returns a member, each with the same chance. The set must not be empty.
func (s Set) Random() string {
	if l := s.large(); l != nil {
		return l.random()
	}
	if x, ok := s.ints(); ok {
		return strconv.FormatInt(x.at(rand.IntN(x.len())), 10)
	}
	list := &s.cell.Packed
	member, _ := list.At(list.Skip(0, rand.IntN(s.Len())))
	return list.Keep(member)
}

// Pop removes and returns a Random member.
func (s Set) Pop() string {
	member := s.Random()
	s.Remove(member)
	return member
}

// CheckPacked reports whether well-formed elements are a packed set.
func CheckPacked(l *packed.List) error {
	if l.Len() == 0 {
		return nil
	}
	last, _ := l.At(l.Skip(0, l.Len()-1))
	if l.Len() == 1 {
		return checkInts(last)
	}
	if last != "" || l.Len() > maxStrings+1 {
		return errors.New("a packed set lacks its last element, or has too many")
	}
	for offset := 0; offset < l.End()-1; {
		member, next := l.At(offset)
		if first, _ := l.Find(member, 1); first != offset {
			return errors.New("a packed set has a member twice")
		}
		offset = next
	}
	return nil
}
