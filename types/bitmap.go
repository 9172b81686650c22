package types

import (
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/bitmap"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

func checkBitOffset(offset int64) error {
	if offset < 0 || offset>>3 >= store.MaxSize {
		return errs.ErrBitOffset
	}
	return nil
}

// SetBit sets the bit at offset in the string at key, and returns what it was. Bit 0 is the highest of the first byte.
// It pads a short or missing string with zeros, and keeps the TTL. An offset outside 0 to 2^32-1 is ErrInvalid.
func (c Commands) SetBit(key string, offset int64, bit bool) (old bool, err error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return false, err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	if err != nil {
		return false, err
	}
	var b byte
	i, mask := offset>>3, bitmap.Mask(offset)
	if i < int64(len(s)) {
		if b, old = s[i], s[i]&mask != 0; old == bit {
			return old, nil
		}
	}
	if old != bit {
		b ^= mask
	}
	_, err = writeString(&k, i, string([]byte{b}), "setbit")
	return old && err == nil, err
}

// GetBit returns the bit at offset in the string at key. The bits of a missing key, and those past the end, are false.
// An offset outside 0 to 2^32-1 is ErrInvalid.
func (c Commands) GetBit(key string, offset int64) (bit bool, err error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return false, err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	return bitmap.Get(s, offset), err
}

// BitRange is a part of a string, from Start to End, both included. A negative index counts from the end, and the
// range is cut to the string.
type BitRange struct {
	Start, End int64
	Bits       bool // the indexes count bits, not bytes
}

// in returns the range's first and last bit in s. It is empty if first is after last.
func (r BitRange) in(s string) (first, last int64) {
	unit := int64(8)
	if r.Bits {
		unit = 1
	}
	length := int64(len(s)) * 8 / unit
	index := func(i int64) int64 {
		if i < 0 {
			return max(0, length+i)
		}
		return i
	}
	return min(index(r.Start), length) * unit, min(index(r.End), length-1)*unit + unit - 1
}

// BitCount returns how many bits of the string at key are set, or 0 if the key is missing.
func (c Commands) BitCount(key string) (int64, error) { return c.BitCountRange(key, BitRange{End: -1}) }

// BitCountRange is [Commands.BitCount] for a part of the string.
func (c Commands) BitCountRange(key string, r BitRange) (n int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	first, last := r.in(s)
	if first > last || r.End < r.Start && r.Start < 0 {
		return 0, err
	}
	return bitmap.Count(s, first, last), nil
}

// BitPos returns the offset of the first bit that equals bit in the string at key, from byte start on, or -1 if there
// is none. A negative start counts from the end. The string is taken to go on in zeros, so if start is in it, false is
// always found. In a missing key false is at 0.
func (c Commands) BitPos(key string, bit bool, start int64) (int64, error) {
	return c.bitPos(key, bit, BitRange{Start: start, End: -1}, !bit)
}

// BitPosRange is [Commands.BitPos] within a part of the string: it does not find the zeros past the end. The offset
// counts from the start of the string.
func (c Commands) BitPosRange(key string, bit bool, r BitRange) (int64, error) {
	return c.bitPos(key, bit, r, false)
}

func (c Commands) bitPos(key string, bit bool, r BitRange, pastEnd bool) (offset int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	if err != nil || !k.Exists() && !bit {
		return 0, err
	}
	first, last := r.in(s)
	if first > last {
		return -1, nil
	}
	if offset = bitmap.Find(s, bit, first, last); offset < 0 && pastEnd {
		return last + 1, nil
	}
	return offset, nil
}

// BitOpAnd stores at dst the bitwise AND of the strings at keys, and returns its length, which is that of the longest.
// Shorter strings and missing keys are padded with zeros. The result takes the place of a value of any type and of its
// TTL, and an empty one deletes dst. Naming no keys is ErrInvalid.
func (c Commands) BitOpAnd(dst string, keys ...string) (int64, error) {
	return c.bitOp(bitmap.And, dst, keys)
}

// BitOpOr is [Commands.BitOpAnd] for OR.
func (c Commands) BitOpOr(dst string, keys ...string) (int64, error) {
	return c.bitOp(bitmap.Or, dst, keys)
}

// BitOpXor is [Commands.BitOpAnd] for exclusive OR.
func (c Commands) BitOpXor(dst string, keys ...string) (int64, error) {
	return c.bitOp(bitmap.Xor, dst, keys)
}

// BitOpNot is [Commands.BitOpAnd] for the inverse of one string.
func (c Commands) BitOpNot(dst, key string) (int64, error) {
	return c.bitOp(bitmap.Not, dst, []string{key})
}

func (c Commands) bitOp(op bitmap.Op, dst string, keys []string) (int64, error) {
	if len(keys) == 0 {
		return 0, fmt.Errorf("%w: a bit operation needs at least one source key", errs.ErrInvalid)
	}
	length, reuse := 0, !keyspace.Handle(c).InTx() && !slices.Contains(keys, dst)
	err := c.atomicallyInto(dst, keys, func(c Commands) (err error) {
		sources := make([]string, len(keys))
		for i, key := range keys {
			if sources[i], err = c.heldView(key, ""); err != nil {
				return err
			}
			length = max(length, len(sources[i]))
		}
		if length == 0 {
			_, err := c.Del(dst)
			return err
		}
		var k keyspace.Key
		if err := c.open(&k, dst, keyspace.Write); err != nil {
			return err
		}
		defer k.Close(&err)
		if err = k.BuildString(length, reuse, func(b []byte) { bitmap.Combine(op, b, sources) }); err == nil {
			k.Notify("set")
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return int64(length), nil
}
