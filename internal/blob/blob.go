// Package blob is the form of a string that is large or is edited in place.
package blob

import (
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/heap"
)

const (
	opWrite    change.Op = iota // A at offset N
	opTruncate                  // to N bytes
)

// maxLen is the limit on a value.
const maxLen = 512 << 20

// Blob is a byte string that appends and overwrites in amortised constant time, and is read without a copy.
type Blob struct {
	data []byte
	lent int // strings that callers hold cover data[:lent], so a write there copies first
}

// New returns a blob with a copy of s.
func New(s string) *Blob { return &Blob{data: append([]byte(nil), s...)} }

// Zeros returns a blob of n zero bytes.
func Zeros(n int) *Blob { return &Blob{data: make([]byte, n, heap.Round(n))} }

// Filled returns a blob of n bytes, all of which fill must write.
func Filled(n int, fill func([]byte)) *Blob {
	b := Zeros(n)
	fill(b.data)
	return b
}

// Refill is Filled in the blob's own memory, and reports whether that was free and of the right size.
func (b *Blob) Refill(n int, fill func([]byte)) bool {
	if b.lent > 0 || cap(b.data) != heap.Round(n) {
		return false
	}
	b.data = b.data[:n]
	fill(b.data)
	return true
}

// SizeOf returns the Size of a new blob of n bytes.
func SizeOf(n int) int64 { return int64(unsafe.Sizeof(Blob{})) + int64(heap.Round(n)) }

// Size returns the heap that the blob holds.
func (b *Blob) Size() int64 { return SizeOf(cap(b.data)) }

// Growth returns by how much Size rises if the blob is to hold n bytes.
func (b *Blob) Growth(n int) int64 { return int64(b.capacityFor(n) - cap(b.data)) }

func (b *Blob) capacityFor(n int) int {
	if n <= cap(b.data) {
		return cap(b.data)
	}
	return heap.Round(max(n, len(b.data)+len(b.data)/4))
}

// View returns the contents, valid until the next write.
func (b *Blob) View() string { return unsafe.String(unsafe.SliceData(b.data), len(b.data)) }

// String returns the contents, valid for good.
func (b *Blob) String() string {
	b.lent = max(b.lent, len(b.data))
	return b.View()
}

// WriteAt overwrites from offset on, padding with zeros if the blob is shorter than that.
func (b *Blob) WriteAt(rec *change.Recorder, offset int, s string) {
	length, end := len(b.data), offset+len(s)
	if rec != nil {
		rec.Redo(change.Change{Op: opWrite, N: int64(offset), A: s})
		if end > length {
			rec.Undo(change.Change{Op: opTruncate, N: int64(length)})
		}
		if offset < length {
			rec.Undo(change.Change{Op: opWrite, N: int64(offset), A: strings.Clone(b.View()[offset:min(end, length)])})
		}
	}
	if end > cap(b.data) || min(offset, length) < b.lent {
		b.data, b.lent = append(make([]byte, 0, b.capacityFor(end)), b.data...), 0
	}
	if end > length {
		b.data = b.data[:end]
		clear(b.data[length:max(length, offset)])
	}
	copy(b.data[offset:], s)
}

// Kind implements cell.Large.
func (*Blob) Kind() cell.Kind { return cell.String }

// Empty implements cell.Large.
func (*Blob) Empty() bool { return false }

// Blank implements cell.Large.
func (*Blob) Blank() cell.Large { return new(Blob) }

// Dump implements cell.Large.
func (b *Blob) Dump(yield func(change.Change) bool) { yield(change.Change{Op: opWrite, A: b.View()}) }

// Apply implements cell.Large.
func (b *Blob) Apply(c change.Change) error {
	switch {
	case c.N < 0:
		return change.ErrMalformed
	case c.Op == opWrite && c.N <= maxLen-int64(len(c.A)):
		b.WriteAt(nil, int(c.N), c.A)
	case c.Op == opTruncate && c.N <= int64(len(b.data)):
		if b.data = b.data[:c.N]; len(b.data) < cap(b.data)/2 {
			*b = *New(b.View())
		}
	default:
		return change.ErrMalformed
	}
	return nil
}
