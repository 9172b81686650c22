// Package packed is the form of a small collection: its strings end to end in one block without pointers.
//
//	prefix | used: 2 bytes | count and the lent bit: 2 bytes | length, bytes | length, bytes | ... | free
//
// Lengths are uvarints. The prefix is the owner's, who keeps its own header and key there, so a whole small key is one
// allocation. An element is addressed by its offset, from 0 to End.
//
// Elements are changed in place, so the strings that At gives are views, valid until the next Splice. To give one to a
// user, call Keep or Lend.
package packed

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

const (
	// MaxBytes is the most that the elements of a list may take. Past it, a collection takes its large form.
	MaxBytes = 8 << 10

	metaSize = 4
	lentBit  = 1 << 15
	// lendLimit is the size up to which copying the block at the next write costs about what copying an element does.
	lendLimit = 512
)

// List is a view of a block. The zero List is empty.
type List struct {
	body   []byte // the block after its prefix; nil until the first Splice
	prefix int
}

// Open returns the list that begins prefix bytes into block. If block is nil the list is empty, and the block that it
// allocates will leave that room.
func Open(block []byte, prefix int) List {
	if block == nil {
		return List{nil, prefix}
	}
	return List{block[prefix:], prefix}
}

// allocate returns the body of a new block with room for so many bytes of elements. Size classes are an eighth or so
// apart, which is all the headroom that so short a block needs.
func allocate(prefix, used int) []byte {
	return make([]byte, heap.Round(prefix+metaSize+used))[prefix:]
}

// Block returns the list's block. After a Splice it may be a new one, whose prefix is zeros.
func (l *List) Block() []byte {
	if len(l.body) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(&l.body[0]), -l.prefix)), l.prefix+len(l.body))
}

// meta returns the count and the lent bit above the bytes used.
func (l *List) meta() int {
	if len(l.body) < metaSize {
		return 0
	}
	return int(binary.LittleEndian.Uint32(l.body))
}

// End returns the offset after the last element.
func (l *List) End() int { return l.meta() & 0xffff }

// Len returns the number of elements.
func (l *List) Len() int { return l.meta() >> 16 & (lentBit - 1) }

// Bytes returns a view of the encoded elements.
func (l *List) Bytes() string {
	if len(l.body) <= metaSize {
		return ""
	}
	return unsafe.String(&l.body[metaSize], binary.LittleEndian.Uint16(l.body))
}

// Cost returns the bytes that these strings would take in a list.
func Cost(elements ...string) (n int) {
	for _, s := range elements {
		if n += 1 + len(s); len(s) >= 0x80 {
			n++
		}
	}
	return n
}

// Fits reports whether the list stays within MaxBytes if these strings are added.
func (l *List) Fits(elements ...string) bool { return l.End()+Cost(elements...) <= MaxBytes }

// span decodes the length at offset. None is above MaxBytes, so it has one byte or two.
func span(data string, offset int) (start, end int) {
	n := int(data[offset])
	if n < 0x80 {
		return offset + 1, offset + 1 + n
	}
	return offset + 2, offset + 2 + (n&0x7f | int(data[offset+1])<<7)
}

// At returns a view of the element at offset, and the offset of the next.
func (l *List) At(offset int) (element string, next int) {
	data := l.Bytes()
	start, end := span(data, offset)
	if start == end {
		return "", end // not a pointer past the block
	}
	return data[start:end], end
}

// Skip returns the offset n elements after offset.
func (l *List) Skip(offset, n int) int {
	data := l.Bytes()
	for range n {
		_, offset = span(data, offset)
	}
	return offset
}

// Find returns the offset of the first element equal to s, or End and false. The stride is 1, or 2 to pass over every
// second element.
func (l *List) Find(s string, stride int) (offset int, found bool) {
	data := l.Bytes()
	for {
		if offset = candidate(data, offset, s, stride); offset == len(data) {
			return offset, false
		}
		start, end := span(data, offset)
		if data[start:end] == s {
			return offset, true
		}
		if offset = end; stride == 2 {
			_, offset = span(data, offset)
		}
	}
}

// candidate is Find from an offset on, but compares only the length and the last byte, where the names of a collection
// mostly differ. As it calls nothing, its loop stays in registers.
func candidate(data string, offset int, s string, stride int) int {
	for offset < len(data) {
		if n := len(s); int(data[offset]) == n && n < 0x80 {
			if n == 0 || data[offset+n] == s[n-1] {
				break
			}
			offset += 1 + n // known before the length is loaded, so the processor runs ahead
		} else if start, end := span(data, offset); end-start != n || data[end-1] != s[n-1] {
			offset = end
		} else {
			break
		}
		if stride == 2 {
			_, offset = span(data, offset)
		}
	}
	return offset
}

// Lend makes every view of the block valid for good: the next Splice will work on a copy.
func (l *List) Lend() {
	if len(l.body) >= metaSize && !l.lent() {
		l.body[metaSize-1] |= lentBit >> 8
	}
}

func (l *List) lent() bool { return l.meta()>>16&lentBit != 0 }

// Keep turns one view into a string that is valid for good, in whichever way is cheaper for a command that only reads.
func (l *List) Keep(view string) string {
	if l.End() > lendLimit {
		return strings.Clone(view)
	}
	l.Lend()
	return view
}

// Splice replaces the n elements at offset with these, which must not be views of the list and must fit.
func (l *List) Splice(offset, n int, elements ...string) {
	gap := l.resize(offset, l.Skip(offset, n), offset+Cost(elements...), len(elements)-n)
	for _, s := range elements {
		gap = gap[binary.PutUvarint(gap, uint64(len(s))):]
		gap = gap[copy(gap, s):]
	}
}

// Append is Splice for a short element at the end, but reports false and changes nothing unless the block has the room.
func (l *List) Append(s string) bool {
	meta := l.meta()
	at := metaSize + meta&0xffff
	if len(s) >= 0x80 || meta>>16&lentBit != 0 || at+len(s) >= min(len(l.body), metaSize+MaxBytes) {
		return false
	}
	binary.LittleEndian.PutUint32(l.body, uint32(meta+1<<16+1+len(s)))
	l.body[at] = byte(len(s))
	copy(l.body[at+1:], s)
	return true
}

// Remove is Splice for taking out the element at offset, given the offset of the next.
func (l *List) Remove(offset, next int) { l.resize(offset, next, offset, -1) }

// resize moves the elements after from to begin at to, counts so many more, and returns the bytes from offset on.
func (l *List) resize(offset, from, to, added int) []byte {
	old, count := l.Bytes(), l.Len()+added
	used := to + len(old) - from
	if size := metaSize + used; size > len(l.body) || l.lent() || l.prefix+size < (l.prefix+len(l.body))/2 && used > 0 {
		l.move(old[:offset], old[from:], to)
	} else if to != from && from < len(old) {
		copy(l.body[metaSize+to:], old[from:])
	}
	binary.LittleEndian.PutUint32(l.body, uint32(count<<16|used))
	return l.body[metaSize+offset:]
}

// move makes a new block that has head at the start and tail at an offset.
func (l *List) move(head, tail string, at int) {
	l.body = allocate(l.prefix, at+len(tail))
	copy(l.body[metaSize:], head)
	copy(l.body[metaSize+at:], tail)
}

// Replace is Splice for one element and one in its place, but reports false and changes nothing if that does not fit.
func (l *List) Replace(offset int, s string) bool {
	data := l.Bytes()
	switch start, end := span(data, offset); {
	case end-start == len(s) && !l.lent():
		copy(l.body[metaSize+start:], s)
	case len(data)-(end-offset)+Cost(s) <= MaxBytes:
		l.Splice(offset, 1, s)
	default:
		return false
	}
	return true
}

// CopyTo returns a list with the same elements, in a new block with room for prefix.
func (l *List) CopyTo(prefix int) List { return build(l.Bytes(), l.Len(), prefix) }

// Parse returns the list whose Bytes are data, in a new block with room for prefix, and false if there is none.
func Parse(data string, prefix int) (List, bool) {
	if data == "" || len(data) > MaxBytes {
		return List{}, false
	}
	count := 0
	for offset := 0; offset < len(data); count++ {
		if data[offset] >= 0x80 && (offset+1 == len(data) || data[offset+1] == 0) {
			return List{}, false
		}
		if _, offset = span(data, offset); offset > len(data) {
			return List{}, false
		}
	}
	return build(data, count, prefix), true
}

func build(data string, count, prefix int) List {
	body := allocate(prefix, len(data))
	binary.LittleEndian.PutUint32(body, uint32(count<<16|len(data)))
	copy(body[metaSize:], data)
	return List{body, prefix}
}
