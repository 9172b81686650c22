package zset

import (
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

// An entry is one allocation without pointers, in which the member's bytes follow length. They never change, so a view
// of them is valid for good.
type entry struct {
	score  float64
	length uint32
}

const memberOffset = 12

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
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(e), memberOffset)), e.length)
}
