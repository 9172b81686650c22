package table

import (
	"sync/atomic"
	"unsafe"
)

// A directory finds the segment of a hash. Its segments all have as many buckets, so a reader goes from it to a bucket
// without loading the segment.
type directory[E any] struct {
	slots       []slot[E] // a power of two
	shift       uint8     // brings the directory bits that are in use to the bottom
	bucketShift uint8     // likewise the bucket bits
	sole        [1]slot[E]
}

type slot[E any] struct {
	buckets atomic.Pointer[bucket[E]] // the segment's first
	segment *segment[E]               // only for the writer
}

// newDirectory returns a directory of 2^depth empty slots, for segments of the size of like.
func newDirectory[E any](depth uint8, like *segment[E]) *directory[E] {
	d := &directory[E]{shift: dirShift + dirBits - depth, bucketShift: like.shift}
	if d.slots = d.sole[:]; depth > 0 {
		d.slots = make([]slot[E], 1<<depth)
	}
	return d
}

func (d *directory[E]) index(hash uint64) int { return int(hash>>(d.shift&63)) & (len(d.slots) - 1) }

func (d *directory[E]) slot(hash uint64) *slot[E] { return &d.slots[d.index(hash)] }

// span returns how many slots in a row point to s.
func (d *directory[E]) span(s *segment[E]) int { return len(d.slots) >> s.depth }

// point makes the slots from first on lead to s.
func (d *directory[E]) point(first int, s *segment[E]) {
	for i := range d.span(s) {
		d.slots[first+i].segment = s
		d.slots[first+i].buckets.Store(&s.buckets[0])
	}
}

// segments yields each segment with its first slot. d may be nil.
func (d *directory[E]) segments(yield func(int, *segment[E]) bool) {
	for i := 0; d != nil && i < len(d.slots) && yield(i, d.slots[i].segment); {
		i += d.span(d.slots[i].segment)
	}
}

// bucket returns the home of a hash among the buckets that begin at first. The shift keeps it within them.
func (d *directory[E]) bucket(first *bucket[E], hash uint64) *bucket[E] {
	return (*bucket[E])(unsafe.Add(unsafe.Pointer(first), uintptr(hash>>(d.bucketShift&63))*unsafe.Sizeof(*first)))
}

// onward returns a hash whose home is the next bucket, or the first after the last.
func (d *directory[E]) onward(hash uint64) uint64 { return hash + 1<<(d.bucketShift&63) }
