package bitmap

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"unsafe"
)

// Op is a way to combine strings bit by bit.
type Op uint8

// The ways to combine.
const (
	And Op = iota
	Or
	Xor
	Not // of one string
)

// Combine fills dst, which is as long as the longest of sources, with their combination.
func Combine(op Op, dst []byte, sources []string) {
	if op == Not {
		invert(dst, sources[0])
		return
	}
	if len(sources) == 1 {
		copy(dst, sources[0])
		return
	}
	join(op, dst, sources[0], sources[1])
	for _, s := range sources[2:] {
		join(op, dst, unsafe.String(unsafe.SliceData(dst), len(dst)), s) // each word is read before it is written
	}
}

var ones = bytes.Repeat([]byte{0xff}, 1<<10)

// invert uses XORBytes for its vector instructions.
func invert(dst []byte, s string) {
	src := unsafe.Slice(unsafe.StringData(s), len(s)) // only read
	for i := 0; i < len(src); {
		i += subtle.XORBytes(dst[i:], src[i:], ones)
	}
}

// join fills dst with the combination of two strings that are no longer.
func join(op Op, dst []byte, long, short string) {
	if len(long) < len(short) {
		long, short = short, long
	}
	n := len(short)
	whole := n &^ (block - 1)
	joinBlocks(op, dst[:whole], long, short)

	var last, a, b [block]byte
	copy(a[:], long[whole:n])
	copy(b[:], short[whole:])
	joinBlocks(op, last[:], string(a[:]), string(b[:]))
	copy(dst[whole:n], last[:])

	if op != And {
		n += copy(dst[n:], long[n:])
	}
	clear(dst[n:])
}

// block is how many bytes joinBlocks takes at a time.
const block = 32

// A quad is a block, whose words need no check of bounds.
type quad [block]byte

// quadAt returns the block at offset i from p, which must have one there.
func quadAt(p *byte, i int) *quad { return (*quad)(unsafe.Add(unsafe.Pointer(p), i)) }

func (q *quad) word(i int) uint64 { return binary.LittleEndian.Uint64(q[8*i:]) }

// joinBlocks fills dst, a whole number of blocks, from the starts of s and t.
func joinBlocks(op Op, dst []byte, s, t string) {
	s, t = s[:len(dst)], t[:len(dst)]
	for i := 0; i < len(dst); i += block {
		out, s, t := quadAt(unsafe.SliceData(dst), i), quadAt(unsafe.StringData(s), i), quadAt(unsafe.StringData(t), i)
		a, b, c, d := s.word(0), s.word(1), s.word(2), s.word(3)
		switch op {
		case And:
			a, b, c, d = a&t.word(0), b&t.word(1), c&t.word(2), d&t.word(3)
		case Or:
			a, b, c, d = a|t.word(0), b|t.word(1), c|t.word(2), d|t.word(3)
		default:
			a, b, c, d = a^t.word(0), b^t.word(1), c^t.word(2), d^t.word(3)
		}
		binary.LittleEndian.PutUint64(out[:], a)
		binary.LittleEndian.PutUint64(out[8:], b)
		binary.LittleEndian.PutUint64(out[16:], c)
		binary.LittleEndian.PutUint64(out[24:], d)
	}
}
