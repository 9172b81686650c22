package set

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/swar"
)

const (
	// Members for each bucket, on average.
	splitLoad = 5
	mergeLoad = 2
	// maxMerged is the most members that a merge puts in one bucket.
	maxMerged = 32

	pageLen   = 16
	groupSize = int(unsafe.Sizeof(group{})) // a size class
)

// buckets is a hash table of short members, whose buckets are chains of groups, so that a member costs neither a pointer
// nor an allocation. Only the first group of a chain can be empty.
//
// It resizes by linear hashing, one bucket at a time: the low bits of a hash are its bucket's index, less the highest
// of them if there are not yet that many buckets.
type buckets struct {
	pages  []*page
	count  int   // of buckets, at least one
	len    int   // of members
	widest int   // no bucket has a member beyond so many slots
	held   int64 // the bytes of blocks, and of groups outside pages
}

type page [pageLen]group

// newBuckets returns a table of distinct members, and the rest that are too long for it. It sorts them by bucket first,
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
		if len(member) > maxShort {
			rest = append(rest, member)
			continue
		}
		i := b.index(dict.Hash(member))
		links[at], heads[i] = heads[i], at+1
	}
	bucket := make([]string, 0, maxMerged)
	for i, at := range heads {
		for bucket = bucket[:0]; at != 0; at = links[at-1] {
			bucket = append(bucket, members[at-1])
		}
		b.rewrite(i, bucket)
	}
	b.len = len(members) - len(rest)
	return b, rest
}

func (b *buckets) size() int64 {
	pages := len(b.pages) * heap.Round(int(unsafe.Sizeof(page{})))
	return b.held + int64(pages+heap.Round(cap(b.pages)*bits.UintSize/8))
}

func (b *buckets) index(hash uint64) int {
	half := 1 << ((bits.Len(uint(b.count)) - 1) & 63)
	i := int(hash) & (2*half - 1)
	return i - half&((b.count-1-i)>>(bits.UintSize-1)) // a jump would be mispredicted
}

func (b *buckets) at(i int) *group { return &b.pages[uint(i)/pageLen][uint(i)%pageLen] }

func (b *buckets) has(member string) bool {
	hash := dict.Hash(member)
	g, _ := b.at(b.index(hash)).find(hash, member)
	return g != nil
}

func (b *buckets) add(member string) bool {
	hash := dict.Hash(member)
	head := b.at(b.index(hash))
	if g, _ := head.find(hash, member); g != nil {
		return false
	}
	b.put(head, hash, member)
	if b.len++; b.len > splitLoad*b.count {
		b.split()
	}
	return true
}

// put stores a member in the first free slot of a bucket.
func (b *buckets) put(g *group, hash uint64, member string) {
	passed := 0
	for ; g.tags&swar.HighBits == swar.HighBits; passed += groupLen {
		g = b.extend(g)
	}
	s, growth := g.put(hash, member)
	b.held, b.widest = b.held+int64(growth), max(b.widest, passed+int(s/8)+1)
}

// extend returns the group after g, which it makes if there is none.
func (b *buckets) extend(g *group) *group {
	if g.more == nil {
		g.more, b.held = new(group), b.held+int64(groupSize)
	}
	return g.more
}

func (b *buckets) remove(member string) bool {
	hash := dict.Hash(member)
	head := b.at(b.index(hash))
	g, s := head.find(hash, member)
	if g == nil {
		return false
	}
	if b.held += int64(g.free(s)); g.tags == 0 && g != head {
		for head.more != g {
			head = head.more
		}
		head.more, b.held = g.more, b.held-int64(groupSize)
	}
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

// rewrite makes a bucket hold these members, which may be views of it.
func (b *buckets) rewrite(i int, members []string) {
	head := b.at(i)
	b.held += int64(groupSize) // the first is part of its page
	for g := head; g != nil; g = g.more {
		b.held -= int64(g.blockLen() + groupSize)
	}
	*head = group{}
	for g := head; len(members) > 0; {
		batch, room := members[:min(len(members), groupLen)], 0
		for _, member := range batch {
			room += len(member)
		}
		b.held += int64(g.repack(room))
		for _, member := range batch {
			b.put(head, dict.Hash(member), member)
		}
		if members = members[len(batch):]; len(members) > 0 {
			g = b.extend(g)
		}
	}
}

func (b *buckets) split() {
	last := b.count
	if b.count++; last%pageLen == 0 {
		b.pages = append(b.pages, new(page))
	}
	members, staying := b.at(parent(last)).views(make([]string, 0, maxMerged)), 0
	for i, member := range members {
		if b.index(dict.Hash(member)) != last {
			members[staying], members[i] = member, members[staying]
			staying++
		}
	}
	b.rewrite(last, members[staying:])
	b.rewrite(parent(last), members[:staying])
}

// merge takes away the last bucket, unless that would crowd its parent.
func (b *buckets) merge() bool {
	last := b.count - 1
	if members := b.at(last).views(make([]string, 0, maxMerged)); len(members) > 0 {
		if members = b.at(parent(last)).views(members); len(members) > maxMerged {
			return false
		}
		b.rewrite(parent(last), members)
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
		if !b.at(i).all(yield) {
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
	b.at(i).all(func(member string) bool {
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
		place, _ := bits.Mul64(rest, uint64(b.widest))
		g := b.at(int(i))
		for ; place >= groupLen && g != nil; place -= groupLen {
			g = g.more
		}
		if s := slot(8 * place); g != nil && uint8(g.tags>>s) != 0 {
			g.lend()
			return g.at(s)
		}
	}
}
