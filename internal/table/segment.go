package table

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/heap"
)

const (
	slotsPerBucket = 7
	minBuckets     = 2
	maxBuckets     = 1 << bucketBits

	lowBits   = 0x0001010101010101
	highBits  = 0x0080808080808080
	passedOne = 1 << 56
	passedMax = 255 * passedOne
)

// An entry is a Table's E, seen by the code that is not generic. That is all the code that a call spends its time in:
// generic code is compiled again in each package that uses it, where most of what it calls cannot be inlined.
type entry struct{ _ byte }

func opaque[E any](e *E) *entry { return (*entry)(unsafe.Pointer(e)) }
func typed[E any](e *entry) *E  { return (*E)(unsafe.Pointer(e)) }

// A bucket fills one cache line. Byte i of tags is zero if slot i is free, and else has its top bit set over seven
// bits of the entry's hash. The eighth byte counts the entries that found this bucket full and went on to the next, so
// a probe ends at a zero and no tombstones are needed. A count that reaches 255 stays there.
type bucket struct {
	tags  atomic.Uint64
	slots [slotsPerBucket]atomic.Pointer[entry]
}

func tag(hash uint64) uint64 { return uint64(uint8(hash>>tagShift) | 0x80) }

// matching sets the top bit of each byte of tags that equals hash's tag, and rarely of another.
func matching(tags, hash uint64) uint64 {
	x := tags ^ tag(hash)*lowBits
	return (x - lowBits) &^ x & highBits
}

// entries is for the writer, to whom every tagged slot has an entry.
func (b *bucket) entries(yield func(*entry) bool) {
	for used := b.tags.Load() & highBits; used != 0; used &= used - 1 {
		if !yield(b.slots[bits.TrailingZeros64(used)/8].Load()) {
			return
		}
	}
}

// A segment holds the entries whose first depth directory bits are the same. Only a table's sole segment has fewer
// than maxBuckets. It fills one cache line, so that the writers of different tables share none.
type segment struct {
	buckets []bucket
	due     due.Index
	len     int32
	shift   uint8 // leaves the bucket bits that are in use
	depth   uint8
}

func newSegment(buckets int, depth uint8) *segment {
	return &segment{
		buckets: make([]bucket, buckets),
		shift:   uint8(64 - bits.TrailingZeros(uint(buckets))),
		depth:   depth,
	}
}

func (s *segment) home(hash uint64) int { return int(hash >> (s.shift & 63)) }

func (s *segment) next(i int) int { return (i + 1) & (len(s.buckets) - 1) }

// capacity keeps a quarter of the slots free, which keeps probes short.
func capacity(buckets int) int { return buckets * slotsPerBucket * 3 / 4 }

func (s *segment) capacity() int32 { return int32(capacity(len(s.buckets))) }

func (s *segment) bytes() int64 {
	n := len(s.buckets) * int(unsafe.Sizeof(s.buckets[0]))
	if len(s.buckets) > 8 && len(s.buckets) < maxBuckets {
		n += 8 // the allocator's header on a middle-sized object with pointers
	}
	return int64(heap.Round(n)) + int64(unsafe.Sizeof(*s)) + s.due.Bytes()
}

// insert returns by how many bytes the segment grew.
func (s *segment) insert(hash uint64, e *entry, due int64) int64 {
	s.len++
	for i := s.home(hash); ; i = s.next(i) {
		b := &s.buckets[i]
		tags := b.tags.Load()
		if free := ^tags & highBits; free != 0 {
			slot := bits.TrailingZeros64(free) / 8
			b.tags.Store(tags | tag(hash)<<(8*slot))
			b.slots[slot].Store(e)
			return s.note(i, due)
		}
		if tags < passedMax {
			b.tags.Store(tags + passedOne)
		}
	}
}

// note returns by how many bytes the segment grew.
func (s *segment) note(bucket int, due int64) int64 {
	before := s.due.Bytes()
	s.due.Note(bucket, len(s.buckets), due)
	return s.due.Bytes() - before
}

func (s *segment) locate(hash uint64, e *entry) (bucket, slot int) {
	i := s.home(hash)
	for range s.buckets {
		b := &s.buckets[i]
		for m := matching(b.tags.Load(), hash); m != 0; m &= m - 1 {
			if slot := bits.TrailingZeros64(m) / 8; b.slots[slot].Load() == e {
				return i, slot
			}
		}
		i = s.next(i)
	}
	panic("table: the entry is not in the table")
}

func (s *segment) replace(hash uint64, old, e *entry) {
	i, slot := s.locate(hash, old)
	s.buckets[i].slots[slot].Store(e)
}

func (s *segment) remove(hash uint64, e *entry) {
	at, slot := s.locate(hash, e)
	b := &s.buckets[at]
	b.slots[slot].Store(nil)
	b.tags.Store(b.tags.Load() &^ (0xff << (8 * slot)))
	for i := s.home(hash); i != at; i = s.next(i) {
		if tags := s.buckets[i].tags.Load(); tags < passedMax {
			s.buckets[i].tags.Store(tags - passedOne)
		}
	}
	s.len--
}

func (s *segment) entries(yield func(*entry) bool) {
	for i := range s.buckets {
		for e := range s.buckets[i].entries {
			if !yield(e) {
				return
			}
		}
	}
}
