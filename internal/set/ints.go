package set

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/packed"
)

const maxWidth = 8

// ints is a view of the integers of a packed set.
type ints struct {
	width int
	data  string
}

func (x ints) len() int { return int(uint32(len(x.data)) / uint32(x.width)) }

func (x ints) at(i int) int64 {
	var n uint64
	if end := (i + 1) * x.width; end >= maxWidth {
		n = binary.LittleEndian.Uint64([]byte(x.data[end-maxWidth : end]))
	} else {
		for j := i * x.width; j < end; j++ {
			n = n>>8 | uint64(x.data[j])<<56
		}
	}
	return int64(n) >> ((64 - 8*x.width) & 63)
}

// search returns the index of n, or the one it would have.
func (x ints) search(n int64) (i int, found bool) {
	for end := x.len(); i < end; {
		middle := (i + end) >> 1
		switch there := x.at(middle); {
		case there == n:
			return middle, true
		case there < n:
			i = middle + 1
		default:
			end = middle
		}
	}
	return i, false
}

// find returns the index of a member.
func (x ints) find(member string) (i int, found bool) {
	n, err := num.ParseInt(member)
	if err != nil {
		return 0, false
	}
	return x.search(n)
}

func widthOf(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

// splice makes list hold x with numbers in the place of the drop integers at index i.
func (x ints) splice(list *packed.List, i, drop int, numbers ...int64) {
	width := x.width
	for _, n := range numbers {
		width = max(width, widthOf(n))
	}
	// Both buffers are on the stack, and a small set does not pay for clearing the larger.
	buf := make([]byte, 0, 128)
	if 1+(x.len()+len(numbers))*width+maxWidth > cap(buf) {
		buf = make([]byte, 0, 1+(maxInts+1)*maxWidth)
	}
	buf = x.appendRange(append(buf, byte(width)), 0, i, width)
	for _, n := range numbers {
		buf = appendInt(buf, n, width)
	}
	buf = x.appendRange(buf, i+drop, x.len(), width)
	list.Splice(0, list.Len(), unsafe.String(&buf[0], len(buf))) // Splice copies, and keeps nothing
}

func (x ints) appendRange(buf []byte, from, to, width int) []byte {
	if width == x.width {
		return append(buf, x.data[from*width:to*width]...)
	}
	for i := from; i < to; i++ {
		buf = appendInt(buf, x.at(i), width)
	}
	return buf
}

func appendInt(buf []byte, n int64, width int) []byte {
	return binary.LittleEndian.AppendUint64(buf, uint64(n))[:len(buf)+width]
}

// all yields the integers in decimal, as parts of one allocation.
func (x ints) all(yield func(string) bool) {
	if x.data == "" {
		return
	}
	var (
		text   strings.Builder
		digits [num.MaxIntLen]byte
	)
	format := func(i int) []byte { return strconv.AppendInt(digits[:0], x.at(i), 10) }
	count := x.len()
	text.Grow(count * max(len(format(0)), len(format(count-1))))
	for i := range count {
		start := text.Len()
		if text.Write(format(i)); !yield(text.String()[start:]) {
			return
		}
	}
}

// parseInts returns the values of members, if they can be packed as integers.
func parseInts(members []string) (numbers []int64, ok bool) {
	if len(members) > maxInts {
		return nil, false
	}
	for _, member := range members {
		n, err := num.ParseInt(member)
		if err != nil {
			return nil, false
		}
		if numbers == nil {
			numbers = make([]int64, 0, len(members))
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

func checkInts(element string) error {
	if len(element) < 2 || element[0] == 0 || element[0] > maxWidth {
		return errors.New("a packed set of integers is empty, or has no valid width")
	}
	x := ints{int(element[0]), element[1:]}
	if len(x.data)%x.width != 0 || x.len() > maxInts {
		return errors.New("a packed set has part of an integer, or too many")
	}
	for i := 1; i < x.len(); i++ {
		if x.at(i-1) >= x.at(i) {
			return errors.New("the integers of a packed set do not ascend")
		}
	}
	return nil
}
