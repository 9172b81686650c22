package table

import (
	"math/bits"
	"slices"
)

// CloneTo makes an empty table hold the same pointers and traits, without looking at an entry. Nobody may be reading
// the clone.
func (t *Table[E]) CloneTo(clone *Table[E]) {
	clone.traits, clone.len, clone.bytes = t.traits, t.len, t.bytes
	from := t.dir.Load()
	if from == nil {
		return
	}
	d := newDirectory(uint8(bits.TrailingZeros(uint(len(from.slots)))), from.slots[0].segment)
	for i, s := range from.segments {
		twin := *s
		twin.buckets, twin.due = slices.Clone(s.buckets), s.due.Clone()
		d.point(i, &twin)
	}
	clone.dir.Store(d)
}

// Unused reports whether nothing was inserted since the table was made or cleared. Like Find, it needs no lock.
func (t *Table[E]) Unused() bool { return t.dir.Load() == nil }

// Exchange swaps the entries of two tables whose traits agree, in constant time.
func (t *Table[E]) Exchange(other *Table[E]) {
	t.dir.Store(other.dir.Swap(t.dir.Load()))
	t.len, other.len = other.len, t.len
	t.bytes, other.bytes = other.bytes, t.bytes
}
