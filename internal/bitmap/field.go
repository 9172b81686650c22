package bitmap

import (
	"encoding/binary"
	"math"
)

// Field is an integer of 1 to 64 bits, or to 63 if it is not Signed, with its highest bit at Offset.
type Field struct {
	Offset int64
	Bits   uint
	Signed bool
}

// Window is a copy of the bytes that a field touches, and of those after them.
type Window [9]byte

// Span returns the index of the first byte that the field touches, and how many it does.
func (f Field) Span() (at int64, n int) { return f.Offset >> 3, int(f.skip()+f.Bits+7) >> 3 }

// skip returns how many bits of its first byte come before the field.
func (f Field) skip() uint { return uint(f.Offset & 7) }

// Load returns the field's window in s.
func (f Field) Load(s string) (w Window) {
	copy(w[:], s[min(f.Offset>>3, int64(len(s))):])
	return w
}

// Get returns the field's value.
func (f Field) Get(w *Window) int64 {
	return f.lower(binary.BigEndian.Uint64(w[:])<<f.skip() | uint64(w[8])>>(8-f.skip()))
}

// Put sets the field to the low bits of value.
func (f Field) Put(w *Window, value int64) {
	flip := uint64(f.Get(w)^value) << (64 - f.Bits)
	binary.BigEndian.PutUint64(w[:], binary.BigEndian.Uint64(w[:])^flip>>f.skip())
	w[8] ^= byte(flip << (8 - f.skip()))
}

// lower returns the value of a field that is at the top of a word.
func (f Field) lower(top uint64) int64 {
	if f.Signed {
		return int64(top) >> (64 - f.Bits)
	}
	return int64(top >> (64 - f.Bits))
}

// Add returns a+b as the field holds it, wrapped around, and the nearest number to the true sum that it can hold. The
// sum fits if exact.
func (f Field) Add(a, b int64) (wrapped, nearest int64, exact bool) {
	least, most := int64(0), int64(math.MaxInt64>>(63-min(f.Bits, 63)))
	if f.Signed {
		most = math.MaxInt64 >> (64 - f.Bits)
		least = ^most
	}
	sum := a + b
	wrapped = f.lower(uint64(sum) << (64 - f.Bits))
	switch {
	case b > 0 && sum < a:
		return wrapped, most, false
	case b < 0 && sum > a:
		return wrapped, least, false
	}
	return wrapped, min(max(sum, least), most), wrapped == sum
}
