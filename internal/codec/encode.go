package codec

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
)

// The first byte of a CBOR item has its major type in the top three bits.
const (
	majorUint byte = iota << 5
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap

	cborFalse, cborTrue, cborNull, cborFloat64 byte = 0xf4, 0xf5, 0xf6, 0xfb
)

// An encoder appends an addressable value to buf.
type encoder func(p *items, buf []byte, value reflect.Value) ([]byte, error)

// appendHead begins an item with its number or its length, in the shortest form.
func appendHead(buf []byte, major byte, n uint64) []byte {
	switch {
	case n < 24:
		return append(buf, major|byte(n))
	case n <= math.MaxUint8:
		return append(buf, major|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(buf, major|25), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(buf, major|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(buf, major|27), n)
}

func appendInt(buf []byte, n int64) []byte {
	if n < 0 {
		return appendHead(buf, majorNegative, uint64(^n))
	}
	return appendHead(buf, majorUint, uint64(n))
}

func appendFloat(buf []byte, x float64) []byte {
	return binary.BigEndian.AppendUint64(append(buf, cborFloat64), math.Float64bits(x))
}

func appendString[S string | []byte](buf []byte, major byte, s S) []byte {
	return append(appendHead(buf, major, uint64(len(s))), s...)
}

func encodeScalar(_ *items, buf []byte, value reflect.Value) ([]byte, error) {
	switch {
	case value.Kind() == reflect.String:
		return appendString(buf, majorText, value.String()), nil
	case value.CanInt():
		return appendInt(buf, value.Int()), nil
	case value.CanUint():
		return appendHead(buf, majorUint, value.Uint()), nil
	case value.CanFloat():
		return appendFloat(buf, value.Float()), nil
	case value.CanComplex():
		return appendFloat(appendFloat(append(buf, majorArray|2), real(value.Complex())), imag(value.Complex())), nil
	case value.Bool():
		return append(buf, cborTrue), nil
	}
	return append(buf, cborFalse), nil
}

// items are the encoded parts of a value that have recursive types. They come before the value.
type items struct {
	encoded      []byte
	count, depth int
	ancestor     place // at the last depth that was a power of two; meeting it again shows a cycle early
}

type place struct {
	*plan
	address *byte
}

// add encodes a part as the next item, after its own parts, and appends its index to buf.
func (p *items) add(pl *plan, buf []byte, value reflect.Value) ([]byte, error) {
	start, here, ancestor := len(buf), place{pl, as[byte](value)}, p.ancestor
	if p.depth++; p.depth >= maxDepth || here == ancestor { // the value itself is one deep too
		return nil, errTooDeep
	}
	if p.depth&(p.depth-1) == 0 {
		p.ancestor = here
	}
	if len(p.encoded)+start > maxBytes {
		return nil, errTooLong
	}
	buf, err := pl.out(p, buf, value)
	if err != nil {
		return nil, err
	}
	p.encoded = append(p.encoded, buf[start:]...)
	p.count, p.depth, p.ancestor = p.count+1, p.depth-1, ancestor
	return appendHead(buf[:start], majorUint, uint64(p.count-1)), nil
}

func (f *format) encode(buf []byte, value reflect.Value) ([]byte, error) {
	var p *items
	if f.recursive {
		p = new(items)
	}
	start := len(buf)
	buf, err := f.root.out(p, buf, value)
	if err == nil && p != nil {
		buf = slices.Insert(buf, start, p.encoded...)
	}
	if len(buf)-start > maxBytes {
		return nil, errTooLong
	}
	return buf, err
}
