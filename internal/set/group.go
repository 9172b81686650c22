package set

import (
	"math/bits"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/swar"
)

const (
	groupLen = 8
	maxShort = 128 // the longest member that a group holds

	lentBit   = 0x80
	blockUnit = 16
)

// A group has slots for eight members, which lie end to end in one block without pointers:
//
//	lent bit, the block's length in blockUnits: 1 byte | slot 0 | slot 1 | ... | free
//
// A search reads the block only where a tag matches. A removal moves nothing, and the next member takes over the gap.
// Once the block is lent, nothing in it changes.
type group struct {
	tags  uint64 // byte i is zero if slot i is free, and else has its top bit set over seven bits of the member's hash
	sizes uint64 // byte i is the length of slot i, free or not
	block *byte  // nil if every slot is free
	more  *group // the rest of the bucket
}

// A slot is named by the lowest bit of its byte in tags and sizes.
type slot uint

// first returns the first slot whose top bit is set in a mask.
func first(mask uint64) slot { return slot(bits.TrailingZeros64(mask) & 56) }

func tag(hash uint64) uint64 { return hash>>56 | 0x80 }

// span returns where a slot begins in the block, and its length.
func (g *group) span(s slot) (start, n int) {
	return 1 + swar.Sum(g.sizes&(1<<(s&63)-1)), int(uint8(g.sizes >> (s & 63)))
}

// liveSizes is sizes with zeros for the free slots.
func (g *group) liveSizes() uint64 { return g.sizes & (g.tags & swar.HighBits >> 7 * 0xff) }

func (g *group) blockLen() int {
	if g.block == nil {
		return 0
	}
	return int(*g.block&^lentBit) * blockUnit
}

// at returns a view of the member in a slot. Slicing a string to nothing leaves no pointer past the block.
func (g *group) at(s slot) string {
	start, n := g.span(s)
	return unsafe.String(g.block, start+n)[start:]
}

// find returns the group, from g on, and the slot that have a member, or nil.
func (g *group) find(hash uint64, member string) (*group, slot) {
	for want := tag(hash) * swar.LowBits; g != nil; g = g.more {
		x := g.tags ^ want
		for m := (x - swar.LowBits) &^ x & swar.HighBits; m != 0; m &= m - 1 {
			if s := first(m); g.at(s) == member {
				return g, s
			}
		}
	}
	return nil, 0
}

// lend makes every view of the block, which must exist, valid for good.
func (g *group) lend() {
	if *g.block&lentBit == 0 { // a block that is only read stays clean in every processor's cache
		*g.block |= lentBit
	}
}

// lendAll is lend for g and the groups after it.
func (g *group) lendAll() {
	for ; g != nil; g = g.more {
		if g.block != nil {
			g.lend()
		}
	}
}

// repack moves the members to a block without gaps that has room for extra bytes. It returns the growth of the heap.
func (g *group) repack(extra int) int {
	live := g.liveSizes()
	size := heap.Round((swar.Sum(live) + extra + blockUnit) &^ (blockUnit - 1))
	block := append(make([]byte, 0, size), byte(size/blockUnit))
	for m := g.tags & swar.HighBits; m != 0; m &= m - 1 {
		block = append(block, g.at(first(m))...)
	}
	growth := size - g.blockLen()
	g.block, g.sizes = &block[0], live
	return growth
}

// put stores a member in the first free slot, which must exist, and returns that and the growth of the heap.
func (g *group) put(hash uint64, member string) (s slot, growth int) {
	s = first(^g.tags & swar.HighBits)
	start, gap := g.span(s)
	end := 1 + swar.Sum(g.sizes)
	if end-gap+len(member) > g.blockLen() || *g.block&lentBit != 0 {
		growth = g.repack(len(member))
		start, gap = g.span(s)
		end = 1 + swar.Sum(g.sizes)
	}
	block := unsafe.Slice(g.block, g.blockLen())
	if gap != len(member) {
		copy(block[start+len(member):], block[start+gap:end])
		g.sizes ^= uint64(gap^len(member)) << (s & 63)
	}
	copy(block[start:], member)
	g.tags |= tag(hash) << (s & 63)
	return s, growth
}

// free empties a slot, and returns the growth of the heap.
func (g *group) free(s slot) (growth int) {
	switch g.tags &^= 0xff << (s & 63); {
	case g.tags == 0:
		growth = -g.blockLen()
		g.block, g.sizes = nil, 0
	case g.blockLen() > 2*(swar.Sum(g.liveSizes())+blockUnit):
		growth = g.repack(0)
	}
	return growth
}

// views appends the members of g and the groups after it.
func (g *group) views(buf []string) []string {
	for ; g != nil; g = g.more {
		for m := g.tags & swar.HighBits; m != 0; m &= m - 1 {
			buf = append(buf, g.at(first(m)))
		}
	}
	return buf
}

// all yields the members of g and the groups after it, valid for good, and reports whether yield wants more.
func (g *group) all(yield func(string) bool) bool {
	for ; g != nil; g = g.more {
		for m := g.tags & swar.HighBits; m != 0; m &= m - 1 {
			if g.lend(); !yield(g.at(first(m))) {
				return false
			}
		}
	}
	return true
}
