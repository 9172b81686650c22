// Package bitmap reads a string as bits. Bit 0 is the highest bit of the first byte, and every bit past the end is 0.
package bitmap

import (
	"encoding/binary"
	"math/bits"
)

// Get returns the bit at offset, which is not negative.
func Get(s string, offset int64) bool { return byteAt(s, offset>>3)&Mask(offset) != 0 }

// Mask returns the bit at offset as it lies in its byte.
func Mask(offset int64) byte { return 0x80 >> (offset & 7) }

func byteAt(s string, i int64) byte {
	if i < int64(len(s)) {
		return s[i]
	}
	return 0
}

// word returns the eight bytes of s from i on. The conversion compiles to a load.
func word(s string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(s[i : i+8])) }

// edges returns the bits of the first and of the last byte that lie outside the bits from first to last.
func edges(first, last int64) (before, after byte) { return ^(0xff >> (first & 7)), 0x7f >> (last & 7) }

// Count returns how many bits from first to last are 1. Both are in s, and first is not after last.
func Count(s string, first, last int64) int64 {
	s = s[first>>3 : last>>3+1]
	before, after := edges(first, last)
	n := -int64(bits.OnesCount8(s[0]&before) + bits.OnesCount8(s[len(s)-1]&after))
	for ; len(s) >= 32; s = s[32:] {
		n += int64(bits.OnesCount64(word(s, 0)) + bits.OnesCount64(word(s, 8)) +
			bits.OnesCount64(word(s, 16)) + bits.OnesCount64(word(s, 24)))
	}
	for i := range len(s) {
		n += int64(bits.OnesCount8(s[i]))
	}
	return n
}

// Find returns the offset of the first bit from first to last that equals bit, or -1. Both are in s.
func Find(s string, bit bool, first, last int64) int64 {
	var other uint64 // a word without the bit
	if !bit {
		other = ^other
	}
	s = s[:last>>3+1]
	i := int(first >> 3)
	before, _ := edges(first, last)
	found := (s[i] ^ byte(other)) &^ before
	if found == 0 {
		for i+16 < len(s) && word(s, i+1) == other && word(s, i+9) == other {
			i += 16
		}
	}
	for found == 0 && i+1 < len(s) {
		i++
		found = s[i] ^ byte(other)
	}
	if offset := int64(i)*8 + int64(bits.LeadingZeros8(found)); offset <= last {
		return offset
	}
	return -1
}
