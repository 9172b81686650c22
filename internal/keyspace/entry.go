package keyspace

import (
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/store"
)

// An entry has one of two forms, told apart by its header's Shape.
//
// An inline entry is one allocation without pointers: the header, the key's bytes, the value's bytes. Its Shape holds
// the two lengths. Key and value never change, so readers get strings that point into it, and those keep it alive. An
// empty string must not point at the end of the block, where the collector would see the next object.
//
// A boxed entry is a box, and its value is read and changed only under the shard's lock.
const (
	headerSize     = int(unsafe.Sizeof(store.Header{}))
	maxInlineKey   = 1<<13 - 1
	maxInlineValue = 1<<16 - 1
	keyShift       = 16
	boxedShape     = 1 << 31
)

// Value is what a box holds.
type Value interface {
	// Size returns the heap that the value holds, in constant time.
	Size() int64
	// Apply makes a change that the value recorded.
	Apply(change.Change)
}

type box struct {
	store.Header
	key   string
	value Value
	size  int64 // as last charged
}

func isBoxed(e *store.Header) bool { return e.Shape&boxedShape != 0 }

func boxOf(e *store.Header) *box { return (*box)(unsafe.Pointer(e)) }

func boxSize(key string) int64 {
	return int64(heap.Round(int(unsafe.Sizeof(box{}))) + heap.Round(len(key)))
}

func newBox(key string, value Value, deadline int64) *store.Header {
	b := &box{key: strings.Clone(key), value: value, size: boxSize(key) + value.Size()}
	b.Shape = boxedShape
	b.InitDeadline(deadline)
	return &b.Header
}

func fitsInline(key, value string) bool {
	return len(key) <= maxInlineKey && len(value) <= maxInlineValue
}

func newInline(key, value string, deadline int64) *store.Header {
	// Of the ways to allocate, a Builder alone does not zero the memory first. Blocks of 16 bytes or more are aligned to 8.
	var (
		block  strings.Builder
		header [headerSize]byte
	)
	block.Grow(headerSize + len(key) + len(value))
	block.Write(header[:])
	block.WriteString(key)
	block.WriteString(value)
	e := (*store.Header)(unsafe.Pointer(unsafe.StringData(block.String())))
	e.Shape = uint32(len(key)<<keyShift | len(value))
	e.InitDeadline(deadline)
	return e
}

func inlineLengths(e *store.Header) (key, value int) {
	return int(e.Shape >> keyShift & maxInlineKey), int(e.Shape & maxInlineValue)
}

func inlineBytes(e *store.Header, offset, n int) string {
	if n == 0 {
		return ""
	}
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(e), headerSize+offset)), n)
}

func keyOf(e *store.Header) string {
	if isBoxed(e) {
		return boxOf(e).key
	}
	return inlineBytes(e, 0, int(e.Shape>>keyShift&maxInlineKey))
}

func inlineValue(e *store.Header) string {
	key, value := inlineLengths(e)
	return inlineBytes(e, key, value)
}

// sizeOf returns the bytes charged for an entry, which may be nil.
func sizeOf(e *store.Header) int64 {
	switch {
	case e == nil:
		return 0
	case isBoxed(e):
		return boxOf(e).size
	}
	key, value := inlineLengths(e)
	return int64(heap.Round(headerSize + key + value))
}
