package table

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/internal/prefetch"
)

// A directory finds the segment of a hash. Its segments all have as many buckets, so a reader goes from it to a bucket
// without loading the segment.
type directory struct {
	slots       []slot // a power of two
	shift       uint8  // brings the directory bits that are in use to the bottom
	bucketShift uint8  // likewise the bucket bits
	sole        [1]slot
}

type slot struct {
	buckets atomic.Pointer[bucket] // the segment's first
	segment *segment               // only for the writer
}

// newDirectory returns a directory of 2^depth empty slots, for segments of the size of like.
func newDirectory(depth uint8, like *segment) *directory {
	d := &directory{shift: dirShift + dirBits - depth, bucketShift: like.shift}
	if d.slots = d.sole[:]; depth > 0 {
		d.slots = make([]slot, 1<<depth)
	}
	return d
}

func (d *directory) index(hash uint64) int { return int(hash>>(d.shift&63)) & (len(d.slots) - 1) }

func (d *directory) slot(hash uint64) *slot { return &d.slots[d.index(hash)] }

// span returns how many slots in a row point to s.
func (d *directory) span(s *segment) int { return len(d.slots) >> s.depth }

// point makes the slots from first on lead to s.
func (d *directory) point(first int, s *segment) {
	for i := range d.span(s) {
		d.slots[first+i].segment = s
		d.slots[first+i].buckets.Store(&s.buckets[0])
	}
}

// segments yields each segment with its first slot. d may be nil.
func (d *directory) segments(yield func(int, *segment) bool) {
	for i := 0; d != nil && i < len(d.slots) && yield(i, d.slots[i].segment); {
		i += d.span(d.slots[i].segment)
	}
}

// bucket returns the home of a hash among the buckets that begin at first. The shift keeps it within them.
func (d *directory) bucket(first *bucket, hash uint64) *bucket {
	return (*bucket)(unsafe.Add(unsafe.Pointer(first), uintptr(hash>>(d.bucketShift&63))*unsafe.Sizeof(*first)))
}

// first is find of any entry, which is nearly always in its home. d may be nil, here and below.
func (d *directory) first(hash uint64) *entry {
	if d == nil {
		return nil
	}
	b := d.bucket(d.slot(hash).buckets.Load(), hash)
	tags := b.tags.Load()
	if m := matching(tags, hash); m != 0 {
		if e := b.slots[bits.TrailingZeros64(m)/8].Load(); e != nil {
			return e
		}
	} else if tags < passedOne {
		return nil
	}
	return d.find(hash, nil)
}

// find returns the first entry with hash's tag that match accepts. A nil match accepts any.
func (d *directory) find(hash uint64, match func(*entry) bool) *entry {
	if d == nil {
		return nil
	}
	first := d.slot(hash).buckets.Load()
	for at := hash; ; {
		b := d.bucket(first, at)
		tags := b.tags.Load()
		for m := matching(tags, hash); m != 0; m &= m - 1 {
			if e := b.slots[bits.TrailingZeros64(m)/8].Load(); e != nil && (match == nil || match(e)) {
				return e
			}
		}
		// The bucket bits are the top ones, so the sum wraps round from the last bucket to the first.
		if at += 1 << (d.bucketShift & 63); tags < passedOne || at == hash {
			return nil
		}
	}
}

func (d *directory) prefetch(hash uint64) {
	if d != nil {
		prefetch.Write(unsafe.Pointer(d.bucket(d.slot(hash).buckets.Load(), hash)))
	}
}
