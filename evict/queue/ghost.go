package queue

import (
	"math/bits"
	"slices"
)

const (
	pageBuckets    = 16
	bucketSlots    = 4
	pageBytes      = pageBuckets * bucketSlots * 4
	entriesPerPage = 34 // keeps a page and its pointer within 8 bytes for each entry
	notesPerPage   = 8  // a page costs less than the evictions that pay for it free

	stampMask = 1<<16 - 1
)

// A bucket's slots each hold a fingerprint above a stamp, or zero.
type (
	bucket [bucketSlots]uint32
	page   [pageBuckets]bucket
)

// A ghost remembers when lately evicted keys were last used. It may forget a key or mistake one for another, which costs
// only hits. Pages are addressed by linear hashing, so it follows the queue's length one page at a time.
type ghost struct {
	pages []*page
	notes int // since it last grew
}

func (g *ghost) locate(it item) (b *bucket, fingerprint uint32) {
	// The keys of one shard may share some bits of their hashes, so all are mixed.
	hi, lo := bits.Mul64(it.hash(), 0x9e3779b97f4a7c15)
	mixed := hi ^ lo
	span := uint(1) << bits.Len(uint(len(g.pages)-1))
	i := uint(mixed/pageBuckets) & (span - 1)
	if i >= uint(len(g.pages)) {
		i -= span / 2
	}
	return &g.pages[i][mixed%pageBuckets], max(uint32(mixed>>32)&^stampMask, stampMask+1)
}

// take forgets the key of it, and returns it with the stamp that was noted.
func (g *ghost) take(it item) (item, bool) {
	if len(g.pages) == 0 {
		return it, false
	}
	b, fingerprint := g.locate(it)
	for i, slot := range b {
		if slot&^stampMask == fingerprint {
			b[i] = 0
			return item(it.hash() | uint64(slot&stampMask)), true
		}
	}
	return it, false
}

// note remembers an item evicted from a queue of n entries, in an empty slot or in place of the longest unused.
func (g *ghost) note(it item, now uint16, n int) {
	if want := n / entriesPerPage; len(g.pages) < max(1, want-want/32) {
		g.grow()
	}
	b, fingerprint := g.locate(it)
	oldest, oldestAge := 0, uint16(0)
	for i, slot := range b {
		if slot == 0 {
			oldest = i
			break
		}
		if age := now - item(slot).stamp(); age > oldestAge {
			oldest, oldestAge = i, age
		}
	}
	b[oldest] = fingerprint | uint32(it)&stampMask
}

// grow splits a page in two. Fingerprints do not say which half a key belongs in, so both get all of them.
func (g *ghost) grow() {
	n := len(g.pages)
	if g.notes++; n > 0 && g.notes < notesPerPage {
		return
	}
	g.notes = 0
	p := new(page)
	if n > 0 {
		*p = *g.pages[n-1<<(bits.Len(uint(n))-1)]
	}
	g.pages = append(g.pages, p)
}

// trim gives up a page if there are too many for a queue of n entries.
func (g *ghost) trim(n int) {
	if last := len(g.pages) - 1; last > 0 && last*entriesPerPage > n {
		g.pages[last] = nil
		if g.pages = g.pages[:last]; last*2 < cap(g.pages)-8 {
			g.pages = slices.Clone(g.pages)
		}
	}
}

func (g *ghost) bytes() int64 {
	return int64(len(g.pages))*pageBytes + int64(cap(g.pages))*pointerBytes
}
