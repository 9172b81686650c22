package table

import "sync/atomic"

// CloneTo makes an empty table hold the same pointers and traits, without looking at an entry. Nobody may be reading
// the clone.
func (t *Table[E]) CloneTo(clone *Table[E]) {
	clone.traits, clone.len, clone.bytes = t.traits, t.len, t.bytes
	from := t.dir.Load()
	if from == nil {
		return
	}
	d, i := &directory[E]{shift: from.shift, segments: make([]atomic.Pointer[segment[E]], len(from.segments))}, 0
	for s := range t.segments {
		buckets := make([]bucket[E], len(s.buckets))
		copy(buckets, s.buckets)
		twin := &segment[E]{buckets: buckets, shift: s.shift, depth: s.depth, len: s.len, due: s.due.Clone()}
		for end := i + len(d.segments)>>s.depth; i < end; i++ {
			d.segments[i].Store(twin)
		}
	}
	clone.dir.Store(d)
}

// Exchange swaps the entries of two tables whose traits agree, in constant time.
func (t *Table[E]) Exchange(other *Table[E]) {
	t.dir.Store(other.dir.Swap(t.dir.Load()))
	t.len, other.len = other.len, t.len
	t.bytes, other.bytes = other.bytes, t.bytes
}
