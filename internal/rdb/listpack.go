package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/seawall/seawall/internal/num"
)

// A listpack, and the ziplist before it, are strings that hold strings and integers:
//
//	listpack: size: 4 bytes | count: 2 | (element | its size, to be read backwards)... | 0xff
//	ziplist:  size: 4 bytes | offset of the last: 4 | count: 2 | (size of the one before | element)... | 0xff
//
// Reading forwards needs neither the count, which is only a hint, nor the elements' sizes.
const (
	listpackHeader = 6
	ziplistHeader  = 10
	endMark        = "\xff"

	listpackString6  = 0x80
	listpackInt13    = 0xc0
	listpackString12 = 0xe0
	listpackString32 = 0xf0
	listpackInt16    = 0xf1 // then 24 and 32
	listpackInt64    = 0xf4
)

// elements are the strings of a collection, in any of the ways to store them.
type elements struct {
	more func() bool
	next func() string
	// about is how many there may be. It is not trusted beyond the room that a payload of this size can justify.
	about int
}

func (r *reader) plausible(count uint64) int { return int(min(count, uint64(len(r.data)/8))) }

// plain reads a count, and has that many groups of strings. The caller asks for more once for each group.
func (r *reader) plain() elements {
	left := r.count()
	return elements{about: r.plausible(uint64(left)), next: r.string, more: func() bool {
		left--
		return left >= 0 && r.ok()
	}}
}

func (r *reader) listpack() elements { return r.framed(listpackHeader, (*reader).listpackElement) }

func (r *reader) ziplist() elements { return r.framed(ziplistHeader, (*reader).ziplistElement) }

func (r *reader) framed(header uint64, element func(*reader) string) elements {
	in := r.inner()
	size := uint64(len(in.data))
	in.check(in.littleEndian(4) == size, "a packed list has the wrong size")
	in.take(header - 6)
	return elements{
		about: in.plausible(in.littleEndian(2)),
		more:  func() bool { return in.data != endMark && in.ok() },
		next:  func() string { return element(in) },
	}
}

func (r *reader) listpackElement() (s string) {
	before := len(r.data)
	switch first := r.byte(); {
	case first < listpackString6:
		s = decimal(int64(first))
	case first < listpackInt13:
		s = r.take(first - listpackString6)
	case first < listpackString12:
		s = decimal(extend(first<<8|r.byte(), 13))
	case first < listpackString32:
		s = r.take((first-listpackString12)<<8 | r.byte())
	case first == listpackString32:
		s = r.take(r.littleEndian(4))
	case first < listpackInt64:
		s = decimal(r.signed(2 + first - listpackInt16))
	default:
		r.check(first == listpackInt64, "an element has an unknown form")
		s = decimal(r.signed(8))
	}
	size := before - len(r.data)
	if r.byte() == 0 { // see trailerSize
		r.byte()
	}
	r.take(uint64(max(bits.Len(uint(size))-1, 0) / 7))
	return s
}

// trailerSize returns how many bytes, of seven bits each, follow an element to give its size. Redis 7.2 puts a
// needless zero before 2^14-1, 2^21-1 and 2^28-1. Redis 8.8 does not, and neither can read what the other writes.
func trailerSize(size int) int {
	n := 1
	if size > math.MaxInt8 {
		for n = 2; int64(size) >= 1<<(7*n)-1; {
			n++
		}
	}
	return n
}

func (r *reader) ziplistElement() string {
	if r.byte() == 0xfe {
		r.take(4)
	}
	first := r.byte()
	switch first {
	case 0xfe:
		return decimal(r.signed(1))
	case 0xc0:
		return decimal(r.signed(2))
	case 0xf0:
		return decimal(r.signed(3))
	case 0xd0:
		return decimal(r.signed(4))
	case 0xe0:
		return decimal(r.signed(8))
	}
	if first > 0xf0 && first < 0xfe {
		return decimal(int64(first - 0xf1))
	}
	return r.take(r.lengthFrom(first))
}

// intset has the members of a string of this form: width: 4 bytes | count: 4 | integers.
func (r *reader) intset() elements {
	in := r.inner()
	width, count := in.littleEndian(4), in.littleEndian(4)
	in.check((width == 2 || width == 4 || width == 8) && width*count == uint64(len(in.data)), "a set of integers has the wrong size")
	return elements{
		more: func() bool { return in.data != "" && in.ok() },
		next: func() string { return decimal(in.signed(width)) },
	}
}

func (r *reader) integer(in elements) int64 {
	n, err := num.ParseInt(in.next())
	r.check(err == nil, "an element is not an integer")
	return n
}

// A listpackWriter collects elements.
type listpackWriter struct {
	data  []byte
	count int
}

func (l *listpackWriter) int(n int64) {
	start := len(l.data)
	switch {
	case uint64(n) < listpackString6:
		l.data = append(l.data, byte(n))
	case n == extend(uint64(n), 13):
		l.data = append(l.data, listpackInt13|byte(n>>8)&31, byte(n))
	default:
		l.data = binary.LittleEndian.AppendUint64(append(l.data, listpackInt64), uint64(n))
	}
	l.endElement(start)
}

func (l *listpackWriter) string(s string) {
	start := len(l.data)
	switch n := len(s); {
	case n < 1<<6:
		l.data = append(l.data, listpackString6|byte(n))
	case n < 1<<12:
		l.data = append(l.data, listpackString12|byte(n>>8), byte(n))
	default:
		l.data = binary.LittleEndian.AppendUint32(append(l.data, listpackString32), uint32(n))
	}
	l.data = append(l.data, s...)
	l.endElement(start)
}

func (l *listpackWriter) endElement(start int) {
	size := len(l.data) - start
	for i, more := trailerSize(size)-1, byte(0); i >= 0; i, more = i-1, 0x80 {
		l.data = append(l.data, byte(size>>(7*i))&0x7f|more)
	}
	l.count++
}

// listpack writes the elements of two writers as one string.
func (w *writer) listpack(head, tail *listpackWriter) {
	size := listpackHeader + len(head.data) + len(tail.data) + len(endMark)
	w.length(uint64(size))
	*w = binary.LittleEndian.AppendUint32(*w, uint32(size))
	*w = binary.LittleEndian.AppendUint16(*w, uint16(min(head.count+tail.count, math.MaxUint16)))
	*w = append(append(append(*w, head.data...), tail.data...), endMark...)
}
