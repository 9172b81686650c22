package bitmap

import "encoding/binary"

// Op is a way to combine strings bit by bit.
type Op uint8

// The ways to combine.
const (
	And Op = iota
	Or
	Xor
	Not // of one string
)

// Combine fills dst, which is all zeros and as long as the longest of sources, with their combination.
func Combine(op Op, dst []byte, sources []string) {
	if op == And {
		for _, s := range sources {
			dst = dst[:min(len(dst), len(s))]
		}
	}
	if op != Not {
		copy(dst, sources[0])
		sources = sources[1:]
	}
	for _, s := range sources {
		n := min(len(dst), len(s))
		whole := n &^ 31
		fold(op, dst[:whole], s)
		var d, tail [32]byte
		copy(d[:], dst[whole:n])
		copy(tail[:], s[whole:n])
		fold(op, d[:], string(tail[:]))
		copy(dst[whole:n], d[:])
	}
}

// fold combines dst, whose length is a multiple of 32, with the start of s.
func fold(op Op, dst []byte, s string) {
	le := binary.LittleEndian
	for ; len(dst) >= 32 && len(s) >= 32; dst, s = dst[32:], s[32:] {
		a, b, c, d := word(s, 0), word(s, 8), word(s, 16), word(s, 24)
		w, x, y, z := le.Uint64(dst), le.Uint64(dst[8:]), le.Uint64(dst[16:]), le.Uint64(dst[24:])
		switch op {
		case And:
			a, b, c, d = a&w, b&x, c&y, d&z
		case Or:
			a, b, c, d = a|w, b|x, c|y, d|z
		case Xor:
			a, b, c, d = a^w, b^x, c^y, d^z
		default:
			a, b, c, d = ^a, ^b, ^c, ^d
		}
		le.PutUint64(dst, a)
		le.PutUint64(dst[8:], b)
		le.PutUint64(dst[16:], c)
		le.PutUint64(dst[24:], d)
	}
}
