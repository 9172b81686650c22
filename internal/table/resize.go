package table

import "math/bits"

// Presize readies a table that was never inserted into for n entries, so that they are not moved as they come.
func (t *Table[E]) Presize(n int) {
	buckets := minBuckets
	for capacity(buckets) < n {
		buckets *= 2
	}
	depth := uint8(bits.Len(uint(buckets-1) / maxBuckets))
	for i := range uint64(1) << depth {
		t.install(newSegment(min(buckets, maxBuckets), depth), i*splitBit(depth))
	}
}

// grow doubles a small segment and splits a full-sized one. hash is any that belongs to s.
func (t *Table[E]) grow(s *segment, hash uint64) {
	if len(s.buckets) < maxBuckets {
		t.rebuild(newSegment(2*len(s.buckets), 0), hash, s)
		return
	}
	depth := s.depth + 1
	halves := [2]*segment{newSegment(maxBuckets, depth), newSegment(maxBuckets, depth)}
	bit := splitBit(depth)
	t.drain(s, func(hash uint64) *segment { return halves[min(hash&bit, 1)] })
	t.install(halves[0], hash&^bit)
	t.install(halves[1], hash|bit)
}

// shrink halves a sparse sole segment, and merges any other with its twin if both fit with room to spare.
func (t *Table[E]) shrink(s *segment, hash uint64) {
	if s.depth == 0 {
		if len(s.buckets) > minBuckets {
			t.rebuild(newSegment(len(s.buckets)/2, 0), hash, s)
		}
		return
	}
	twin := t.segment(hash ^ splitBit(s.depth))
	if twin.depth == s.depth && s.len+twin.len <= s.capacity()*2/3 {
		t.rebuild(newSegment(maxBuckets, s.depth-1), hash, s, twin)
	}
}

// splitBit is the bit of a hash that tells two twin segments of this depth apart.
func splitBit(depth uint8) uint64 { return 1 << (dirShift + dirBits - depth) }

func (t *Table[E]) rebuild(to *segment, hash uint64, from ...*segment) {
	for _, s := range from {
		t.drain(s, func(uint64) *segment { return to })
	}
	t.install(to, hash)
}

// drain copies the entries of s to new segments. It leaves s whole, for readers that are still in it.
func (t *Table[E]) drain(s *segment, to func(hash uint64) *segment) {
	// Entries are seldom in the processor's cache. Reading a batch in a tight loop overlaps the waits.
	var (
		batch [64]*E
		due   [len(batch)]int64
		n     int
	)
	flush := func() {
		for i, e := range batch[:n] {
			due[i] = t.traits.Due(e)
		}
		for i, e := range batch[:n] {
			hash := t.traits.Hash(e)
			to(hash).insert(hash, opaque(e), due[i])
		}
		n = 0
	}
	for e := range s.entries {
		batch[n] = typed[E](e)
		if n++; n == len(batch) {
			flush()
		}
	}
	flush()
	t.bytes -= s.bytes()
}

// install points the directory at s for every hash that belongs with this one.
func (t *Table[E]) install(s *segment, hash uint64) {
	d := t.dir.Load()
	switch old := d; {
	case old == nil || s.depth == 0:
		d = newDirectory(s.depth, s)
	case old.span(s) == 0: // s is one deeper than the directory, which doubles
		d = newDirectory(s.depth, s)
		for i, kept := range old.segments {
			d.point(2*i, kept)
		}
	}
	d.point(d.index(hash)&^(d.span(s)-1), s)
	t.dir.Store(d)
	t.bytes += s.bytes()
}
