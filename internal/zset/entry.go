package zset

import (
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/heap"
)

// An entry is one allocation without pointers, in which the member's bytes follow length. They never change, so a view
// of them is valid for good. Once several sets share an entry, its score does not change either.
type entry struct {
	score  float64
	length uint32 // and sharedBit, which may be set while the walk of a Freeze reads this
}

const (
	memberOffset = 12
	sharedBit    = 1 << 31
)

// entrySize leaves a byte for an empty member, whose view would else point past the allocation.
func entrySize(member string) int { return heap.Round(memberOffset + max(len(member), 1)) }

func newEntry(member string, score float64) *entry {
	block := make([]byte, entrySize(member))
	copy(block[memberOffset:], member)
	e := (*entry)(unsafe.Pointer(unsafe.SliceData(block)))
	e.score, e.length = score, uint32(len(member))
	return e
}

func (e *entry) member() string {
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(e), memberOffset)), atomic.LoadUint32(&e.length)&^sharedBit)
}

func (e *entry) shared() bool { return e.length&sharedBit != 0 }

// share writes only while one set has the entry, as another's lock is not held.
func (e *entry) share() *entry {
	if !e.shared() {
		atomic.OrUint32(&e.length, sharedBit)
	}
	return e
}

// byMember is how a table sees entries.
type byMember struct{}

func (byMember) Hash(e *entry) uint64 { return dict.Hash(e.member()) }
func (byMember) Due(*entry) int64     { return due.Never }
