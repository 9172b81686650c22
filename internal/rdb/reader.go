package rdb

import (
	"fmt"
	"math"
	"strconv"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// The first byte of a length has its form in the top two bits, or is one of these. The last four begin a string.
const (
	length14     = 0x40
	length32     = 0x80
	length64     = 0x81
	stringInt8   = 0xc0
	stringInt16  = 0xc1
	stringInt32  = 0xc2
	stringPacked = 0xc3
)

// maxExpansion is how many times its own size a payload may stand for. Compression alone reaches 88, and a hundred
// entries of a stream can share their names.
const maxExpansion = 1024

// A decoding is what the readers of one payload share.
type decoding struct {
	version   uint16
	allowance int64 // bytes that may yet be made by decompressing or repeating
	err       error
}

// A reader takes bytes from data. After the first failure it gives only zeros, so every loop must check ok.
type reader struct {
	data string
	*decoding
}

func (r *reader) ok() bool { return r.err == nil }

// check fails for this reason unless the condition holds, and reports whether all is still well.
func (r *reader) check(condition bool, reason string) bool {
	if !condition {
		r.fail(reason)
	}
	return r.err == nil
}

func (r *reader) fail(reason string) {
	if r.ok() {
		r.err = fmt.Errorf("%w: %s", errs.ErrPayload, reason)
	}
}

func (r *reader) expand(bytes int64) bool {
	r.allowance -= bytes
	return r.check(r.allowance >= 0, "it expands out of all proportion")
}

// inner returns a reader of the next string.
func (r *reader) inner() *reader { return &reader{r.string(), r.decoding} }

func (r *reader) take(n uint64) (s string) {
	if n > uint64(len(r.data)) {
		r.fail("it ends too soon")
	} else if r.ok() {
		s, r.data = r.data[:n], r.data[n:]
	}
	return s
}

func (r *reader) byte() uint64 {
	if b := r.take(1); b != "" {
		return uint64(b[0])
	}
	return 0
}

func (r *reader) bigEndian(size uint64) (n uint64) {
	for _, b := range []byte(r.take(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *reader) littleEndian(size uint64) (n uint64) {
	for i, b := range []byte(r.take(size)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (r *reader) signed(size uint64) int64 { return extend(r.littleEndian(size), 8*size) }

// extend reads the low bits of n as two's complement.
func extend(n, bits uint64) int64 { return int64(n<<(64-bits)) >> (64 - bits) }

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func (r *reader) length() uint64 { return r.lengthFrom(r.byte()) }

func (r *reader) lengthFrom(first uint64) uint64 {
	switch {
	case first < length14:
		return first
	case first < length32:
		return (first-length14)<<8 | r.byte()
	case first == length32:
		return r.bigEndian(4)
	}
	r.check(first == length64, "a length has an unknown form")
	return r.bigEndian(8)
}

// count reads a length that fits an int64.
func (r *reader) count() int64 {
	n := r.length()
	r.check(n <= math.MaxInt64, "a count is too large")
	return int64(n)
}

// each reads a length, and yields that many times or until a failure. The loop's body must read something.
func (r *reader) each(yield func() bool) {
	for n := r.length(); n > 0 && r.ok() && yield(); {
		n--
	}
}

func (r *reader) string() string {
	if data := r.data; data != "" && data[0] < length14 && int(data[0]) < len(data) && r.ok() { // most are this short
		r.data = data[1+data[0]:]
		return data[1 : 1+data[0]]
	}
	switch first := r.byte(); first {
	case stringInt8, stringInt16, stringInt32:
		return decimal(r.signed(1 << (first - stringInt8)))
	case stringPacked:
		packed, size := r.length(), r.length()
		return (&reader{r.take(packed), r.decoding}).decompress(size)
	default:
		size := r.lengthFrom(first)
		r.checkSize(size)
		return r.take(size)
	}
}

func (r *reader) checkSize(size uint64) bool {
	return r.check(size <= store.MaxSize, "a string has more than 512 MiB")
}

// decompress reads the rest as LZF, in which a control byte begins a literal run or a repeat of earlier output:
//
//	000LLLLL                    L+1 bytes follow
//	LLLddddd [more L] dddddddd  L+2 bytes from d+1 back; the byte in the middle is there if L is 7
func (r *reader) decompress(size uint64) string {
	const (
		bestRatio = (7 + 255 + 2) / 3
		damaged   = "a compressed string is damaged"
	)
	if !r.checkSize(size) || !r.check(size <= bestRatio*uint64(len(r.data)), damaged) || !r.expand(int64(size)) {
		return ""
	}
	out := make([]byte, 0, size)
	for r.data != "" && r.check(uint64(len(out)) < size, damaged) {
		control := r.byte()
		n := control >> 5
		switch n {
		case 0:
			out = append(out, r.take(control+1)...)
			continue
		case 7:
			n += r.byte()
		}
		if from := len(out) - 1 - int(control&31<<8|r.byte()); r.check(from >= 0, damaged) {
			for i := range int(n) + 2 { // the repeat may overlap its own output
				out = append(out, out[from+i])
			}
		}
	}
	r.check(uint64(len(out)) == size, damaged)
	return frozen(out)
}
