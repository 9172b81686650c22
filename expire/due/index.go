// Package due finds what has expired: an [Index] knows where to look, and an [Alarm] when. Deadlines are Unix
// milliseconds. It is for Seawall's own store, and may change in any release.
package due

import (
	"math"
	"slices"
)

// Never is the deadline of what does not expire.
const Never int64 = math.MaxInt64

// Index finds what is due without a record per entry. Its owner keeps entries in numbered groups, and the index holds
// for each group a time before which nothing in it is due. Deleting an entry or postponing its deadline therefore
// costs nothing; the group is looked at once in vain.
//
// The zero Index is empty and holds no memory. An Index is not safe for concurrent use.
type Index struct {
	groups []int64
	next   int64
}

// Note records that something in group, one of count groups, is due at deadline.
func (x *Index) Note(group, count int, deadline int64) {
	if deadline == Never {
		return
	}
	if x.groups == nil {
		x.groups, x.next = make([]int64, count), Never
		for i := range x.groups {
			x.groups[i] = Never
		}
	}
	if deadline < x.groups[group] {
		x.groups[group] = deadline
		x.next = min(x.next, deadline)
	}
}

// Next returns a time before which nothing is due.
func (x *Index) Next() int64 {
	if x.groups == nil {
		return Never
	}
	return x.next
}

// Visit calls look for up to limit groups that may hold something due at now. look deals with what is due and returns
// the earliest deadline of the rest.
func (x *Index) Visit(now int64, limit int, look func(group int) int64) {
	x.next = Never
	for i, due := range x.groups {
		if due <= now && limit > 0 {
			limit--
			due = look(i)
			x.groups[i] = due
		}
		x.next = min(x.next, due)
	}
}

// Clone returns a copy.
func (x *Index) Clone() Index { return Index{slices.Clone(x.groups), x.next} }

// Bytes returns the heap that the index holds.
func (x *Index) Bytes() int64 { return 8 * int64(len(x.groups)) }
