package keyspace

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/packed"
	"github.com/seawall/seawall/internal/store"
)

// An entry is inline or boxed, as its header's Shape says:
//
//	inline: 3 bits of form | 13 of the key's length | 16 of the payload's
//	boxed:  16 bits set    | 16 of kind
//
// An inline entry is one allocation without pointers: the header, the key, and a payload that is a string or a packed
// list. A key too long for its field has all of it set, and four bytes of length before it. Keys and final strings
// never change, so readers get strings that point into the block, and those keep it alive. An empty string must not point
// at the end of the block, where the collector would see the next object.
//
// The form is a collection's kind, or one of a string's three states. A string is born a draft, which a write that
// needs a block of the same size overwrites in place, being busy meanwhile. Its first reader makes it final. Both
// leave the draft state by compare-and-swap, so a string that anybody holds is never overwritten.
//
// A boxed entry is a box. Its value, like a packed list, is read and changed only under the shard's lock.
const (
	headerSize = int(unsafe.Sizeof(store.Header{}))
	kindShift  = 29
	keyShift   = 16
	longKey    = 1<<13 - 1
	maxPayload = 1<<16 - 1
	boxedShape = 0xffff << keyShift

	formMask = 7 << kindShift
	draft    = uint32(cell.None) << kindShift
	final    = uint32(cell.String) << kindShift
	busy     = uint32(cell.Stream) << kindShift // streams are always boxed
)

type box struct {
	store.Header
	key   string
	value cell.Large
	size  int64 // as last charged
	due   int64 // no part of the value expires before it; as of the last edit
}

func shapeOf(e *store.Header) uint32 { return atomic.LoadUint32(&e.Shape) }

func isBoxed(e *store.Header) bool { return shapeOf(e) >= boxedShape }

// isInlineString needs the lock, under which no string is busy.
func isInlineString(e *store.Header) bool { return shapeOf(e)&formMask <= final }

// alike reports whether two entries, which may be nil, are inline strings of the same lengths. Of one key, they have one size.
func alike(a, b *store.Header) bool {
	return a != nil && b != nil && shapeOf(a)|final == shapeOf(b)|final && isInlineString(a)
}

// finalize reports whether e is an inline string that will never change. It needs no lock.
func finalize(e *store.Header) bool {
	shape := shapeOf(e)
	return shape&formMask == final || shape&formMask == draft && atomic.CompareAndSwapUint32(&e.Shape, shape, shape|final)
}

// isDraftFor reports whether e, which may be nil, is a draft that is not empty, in a block of the size that n bytes
// would be given.
func isDraftFor(e *store.Header, key string, n int) bool {
	if e == nil {
		return false
	}
	shape, prefix := shapeOf(e), prefixSize(key)
	has := int(shape & maxPayload)
	return shape&formMask == draft && has > 0 && (n == has || n <= maxPayload && heap.Round(prefix+n) == heap.Round(prefix+has))
}

// claim makes a draft busy, unless a reader was quicker. rewrite must follow.
func claim(e *store.Header) bool {
	shape := shapeOf(e) &^ formMask
	return atomic.CompareAndSwapUint32(&e.Shape, shape|draft, shape|busy)
}

// rewrite gives a string that nobody holds a value that fits its block, and leaves it a draft.
func rewrite(e *store.Header, key, value string) {
	if value != "" {
		copy(unsafe.Slice(byteAt(e, prefixSize(key)), len(value)), value)
	}
	atomic.StoreUint32(&e.Shape, shapeOf(e)&^(formMask|maxPayload)|draft|uint32(len(value)))
}

func boxOf(e *store.Header) *box { return (*box)(unsafe.Pointer(e)) }

func kindOf(e *store.Header) cell.Kind {
	switch {
	case e == nil:
		return cell.None
	case isBoxed(e):
		return cell.Kind(shapeOf(e))
	}
	return max(cell.String, cell.Kind(shapeOf(e)>>kindShift))
}

func boxSize(key string) int64 {
	return int64(heap.Round(int(unsafe.Sizeof(box{}))) + heap.Round(len(key)))
}

func newBox(key string, value cell.Large, deadline int64) *store.Header {
	b := &box{key: strings.Clone(key), value: value, size: boxSize(key) + value.Size(), due: partsDue(value)}
	b.Shape = boxedShape | uint32(value.Kind())
	b.InitDeadline(deadline)
	return &b.Header
}

// prefixSize returns where the payload of an inline entry with this key begins.
func prefixSize(key string) int {
	if len(key) >= longKey {
		return headerSize + 4 + len(key)
	}
	return headerSize + len(key)
}

// seal fills in the header of a block whose key and payload are in place. Blocks of 16 bytes or more are aligned to 8.
func seal(block *byte, form uint32, key string, payload int, deadline int64) *store.Header {
	e := (*store.Header)(unsafe.Pointer(block))
	e.Shape = form | uint32(min(len(key), longKey)<<keyShift|payload)
	e.InitDeadline(deadline)
	return e
}

// newInline returns the entry for a string of at most maxPayload bytes.
func newInline(key, value string, deadline int64) *store.Header {
	// Of the ways to allocate, a Builder alone does not zero the memory first.
	var (
		block strings.Builder
		head  [headerSize + 4]byte
	)
	prefix := prefixSize(key)
	binary.LittleEndian.PutUint32(head[headerSize:], uint32(len(key)))
	block.Grow(heap.Round(prefix + len(value))) // rewrite may fill all of that, whatever classes the allocator has
	block.Write(head[:prefix-len(key)])
	block.WriteString(key)
	block.WriteString(value)
	return seal(unsafe.StringData(block.String()), draft, key, len(value), deadline)
}

// newPacked makes an entry of a list's new block, whose prefix has the size for this key.
func newPacked(key string, kind cell.Kind, list packed.List, deadline int64) *store.Header {
	block, prefix := list.Block(), prefixSize(key)
	if len(key) >= longKey {
		binary.LittleEndian.PutUint32(block[headerSize:], uint32(len(key)))
	}
	copy(block[prefix-len(key):], key)
	return seal(&block[0], uint32(kind)<<kindShift, key, len(block)-prefix, deadline)
}

func byteAt(e *store.Header, offset int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(e), offset)) }

func keyOf(e *store.Header) string {
	if n := shapeOf(e) >> keyShift & longKey; n-1 < longKey-1 {
		return unsafe.String(byteAt(e, headerSize), n)
	}
	return unusualKeyOf(e)
}

// hasUsualKey is keyOf(e) == key, but false for an inline entry whose key is empty or long. It is small enough to be inlined.
func hasUsualKey(e *store.Header, key string) bool {
	shape := shapeOf(e)
	if n := shape >> keyShift & longKey; n-1 < longKey-1 {
		return unsafe.String(byteAt(e, headerSize), n) == key
	}
	return shape >= boxedShape && boxOf(e).key == key
}

func unusualKeyOf(e *store.Header) string {
	switch {
	case isBoxed(e):
		return boxOf(e).key
	case shapeOf(e)>>keyShift&longKey == 0:
		return ""
	}
	return unsafe.String(byteAt(e, headerSize+4), binary.LittleEndian.Uint32(unsafe.Slice(byteAt(e, headerSize), 4)))
}

// stringOf returns the value of an inline string with this key.
func stringOf(e *store.Header, key string) string {
	if shapeOf(e)&maxPayload == 0 {
		return ""
	}
	return unsafe.String(byteAt(e, prefixSize(key)), shapeOf(e)&maxPayload)
}

// listOf returns the list of a packed collection with this key.
func listOf(e *store.Header, key string) packed.List {
	prefix := prefixSize(key)
	return packed.Open(unsafe.Slice(byteAt(e, 0), prefix+int(shapeOf(e)&maxPayload)), prefix)
}

// holds reports whether the list is still in the block of e, which may be nil.
func holds(e *store.Header, list packed.List) bool {
	return unsafe.Pointer(unsafe.SliceData(list.Block())) == unsafe.Pointer(e)
}

// sizeOf returns the bytes charged for an entry, which may be nil.
func sizeOf(e *store.Header) int64 {
	if e == nil {
		return 0
	}
	shape := shapeOf(e)
	prefix := headerSize + int(shape>>keyShift&longKey)
	if shape >= boxedShape {
		return boxOf(e).size
	} else if prefix == headerSize+longKey {
		prefix = prefixSize(unusualKeyOf(e))
	}
	return int64(heap.Round(prefix + int(shape&maxPayload)))
}

// dueOf returns a time before which neither the entry nor a part of it expires.
func dueOf(e *store.Header) int64 {
	if isBoxed(e) {
		return min(e.Deadline(), boxOf(e).due)
	}
	return e.Deadline()
}

// partsDue returns a time before which no part of the value expires on its own.
func partsDue(value cell.Large) int64 {
	if parts, ok := value.(cell.Expiring); ok {
		return parts.Due()
	}
	return store.Never
}
