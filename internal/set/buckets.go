package set

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/packed"
)

const (
	// A full bucket of the longest members is within packed.MaxBytes.
	maxBucket = 32
	maxShort  = 128

	// Members for each bucket, on average.
	splitLoad = 5
	mergeLoad = 2

	pageLen = 16
)

// buckets is a hash table whose buckets are packed lists, so that a member costs neither a pointer nor an allocation.
// It resizes by linear hashing, one bucket at a time: the low bits of a hash are its bucket's index, less the highest
// of them if there are not yet that many buckets.
type buckets struct {
	pages  []*page
	count  int   // of buckets, at least one
	len    int   // of members
	widest int   // no bucket has more members
	blocks int64 // their bytes
}

type page struct {
	blocks [pageLen][]byte
	lens   [pageLen]uint8 // so that a random draw that misses touches no block
}

// newBuckets returns a table of distinct members, and the rest that it has no place for. It sorts them by bucket first,
// so that it writes each bucket once.
func newBuckets(members []string) (b buckets, rest []string) {
	b.count = len(members)/splitLoad + 1
	b.pages = make([]*page, (b.count+pageLen-1)/pageLen)
	for i := range b.pages {
		b.pages[i] = new(page)
	}
	// Each bucket has a chain of its members' indexes, counted from 1.
	heads, links := make([]int, b.count), make([]int, len(members))
	for at, member := range slices.Backward(members) {
		i := b.index(dict.Hash(member))
		links[at], heads[i] = heads[i], at+1
	}
	bucket := make([]string, 0, maxBucket)
	for i, at := range heads {
		for bucket = bucket[:0]; at != 0; at = links[at-1] {
			if member := members[at-1]; admits(len(bucket), member) {
				bucket = append(bucket, member)
			} else {
				rest = append(rest, member)
			}
		}
		b.rewrite(i, bucket)
	}
	b.len = len(members) - len(rest)
	return b, rest
}

// admits reports whether a bucket of n members can take another.
func admits(n int, member string) bool { return n < maxBucket && len(member) <= maxShort }

func (b *buckets) size() int64 {
	pages := len(b.pages) * heap.Round(int(unsafe.Sizeof(page{})))
	return b.blocks + int64(pages+heap.Round(cap(b.pages)*bits.UintSize/8))
}

func (b *buckets) index(hash uint64) int {
	mask := 1<<bits.Len(uint(b.count)) - 1
	i := int(hash) & mask
	if i >= b.count {
		i &= mask >> 1
	}
	return i
}

func (b *buckets) open(i int) packed.List {
	return packed.Open(b.pages[uint(i)/pageLen].blocks[uint(i)%pageLen], 0)
}

func (b *buckets) lenOf(i int) int { return int(b.pages[uint(i)/pageLen].lens[uint(i)%pageLen]) }

func (b *buckets) save(i int, list *packed.List) {
	p, slot, block, n := b.pages[uint(i)/pageLen], uint(i)%pageLen, list.Block(), list.Len()
	if n == 0 {
		block = nil
	}
	b.blocks += int64(len(block) - len(p.blocks[slot]))
	p.blocks[slot], p.lens[slot], b.widest = block, uint8(n), max(b.widest, n)
}

func (b *buckets) has(member string) bool {
	list := b.open(b.index(dict.Hash(member)))
	_, found := list.Find(member, 1)
	return found
}

// add stores a member unless it is there, is long, or has a full bucket.
func (b *buckets) add(member string) (found, stored bool) {
	i := b.index(dict.Hash(member))
	list := b.open(i)
	end, found := list.Find(member, 1)
	if found || !admits(list.Len(), member) {
		return found, false
	}
	list.Splice(end, 0, member)
	b.save(i, &list)
	if b.len++; b.len > splitLoad*b.count {
		b.split()
	}
	return false, true
}

func (b *buckets) remove(member string) bool {
	i := b.index(dict.Hash(member))
	list := b.open(i)
	offset, found := list.Find(member, 1)
	if !found {
		return false
	}
	list.Splice(offset, 1)
	b.save(i, &list)
	b.len--
	// Removing members in the order of a scan leaves the rest crowded in few buckets, which cannot merge yet. The
	// merges that had to wait are made up for a few at a time.
	const maxMerges = 64
	for range maxMerges {
		if b.count == 1 || b.len >= mergeLoad*b.count || !b.merge() {
			break
		}
	}
	return true
}

// parent returns the bucket that the i-th was split from.
func parent(i int) int { return i &^ (1 << (bits.Len(uint(i)) - 1)) }

// views appends the members of a bucket to buf.
func (b *buckets) views(buf []string, i int) []string {
	list := b.open(i)
	for offset, end := 0, list.End(); offset < end; {
		member, next := list.At(offset)
		buf, offset = append(buf, member), next
	}
	return buf
}

func (b *buckets) rewrite(i int, members []string) {
	var list packed.List
	if len(members) > 0 {
		list.Splice(0, 0, members...)
	}
	b.save(i, &list)
}

func (b *buckets) split() {
	last := b.count
	if b.count++; last%pageLen == 0 {
		b.pages = append(b.pages, new(page))
	}
	members, staying := b.views(make([]string, 0, maxBucket), parent(last)), 0
	for i, member := range members {
		if b.index(dict.Hash(member)) != last {
			members[staying], members[i] = member, members[staying]
			staying++
		}
	}
	b.rewrite(last, members[staying:])
	b.rewrite(parent(last), members[:staying])
}

// merge takes away the last bucket, if its parent has room for its members.
func (b *buckets) merge() bool {
	last := b.count - 1
	if b.lenOf(last)+b.lenOf(parent(last)) > maxBucket {
		return false
	}
	if b.lenOf(last) > 0 {
		b.rewrite(parent(last), b.views(b.views(make([]string, 0, maxBucket), parent(last)), last))
		b.rewrite(last, nil)
	}
	if b.count--; last%pageLen == 0 {
		if b.pages = slices.Delete(b.pages, last/pageLen, len(b.pages)); len(b.pages) < cap(b.pages)/4 {
			b.pages = slices.Clone(b.pages)
		}
	}
	return true
}

// all reports whether yield wants more.
func (b *buckets) all(yield func(string) bool) bool {
	for i := range b.count {
		if list := b.open(i); !lend(&list, list.End(), yield) {
			return false
		}
	}
	return true
}

// scan visits the rest of the bucket at cursor, and returns the next cursor, or 0 after the last. Members are in the
// order of their hashes' reversed bits, in which a bucket is one range and a split cuts it in two.
func (b *buckets) scan(cursor uint32, visit func(string)) (next uint32) {
	hash := uint64(bits.Reverse32(cursor))
	i, depth := b.index(hash), bits.Len(uint(b.count))
	if i|1<<(depth-1) >= b.count {
		depth-- // not split yet
	}
	within := uint32(1<<(32-depth) - 1)
	list := b.open(i)
	lend(&list, list.End(), func(member string) bool {
		if cursor&within == 0 || bits.Reverse32(uint32(dict.Hash(member))) >= cursor {
			visit(member)
		}
		return true
	})
	return (cursor | within) + 1
}

// random returns a member, each with the same chance. There must be one.
func (b *buckets) random() string {
	for {
		i, rest := bits.Mul64(rand.Uint64(), uint64(b.count))
		if slot, _ := bits.Mul64(rest, uint64(b.widest)); int(slot) < b.lenOf(int(i)) {
			list := b.open(int(i))
			return keep(&list, int(slot))
		}
	}
}
