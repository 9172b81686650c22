package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/bitmap"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// BitFieldAction is what a [BitFieldOp] does.
type BitFieldAction uint8

// The actions on a bit field.
const (
	BitFieldGet    BitFieldAction = iota // gives the value
	BitFieldSet                          // stores Value, and gives the old value
	BitFieldIncrBy                       // adds Value, and gives the new value
)

// Overflow is what becomes of a number that does not fit its bit field.
type Overflow uint8

// The answers to an overflow.
const (
	OverflowWrap Overflow = iota // keep the low bits
	OverflowSat                  // store the field's least or greatest number
	OverflowFail                 // leave the field alone, and give a result that is not OK
)

// BitFieldOp is one step of [Commands.BitField], on an integer that has its highest bit at Offset.
type BitFieldOp struct {
	Action   BitFieldAction
	Signed   bool
	Overflow Overflow
	Bits     int   // 1 to 64 if Signed, or else 1 to 63
	Offset   int64 // in bits, from 0 to 2^32-1
	// Value is what to store or to add. As in Redis, setting an unsigned field takes a negative Value as a uint64,
	// so that overflows upwards.
	Value int64
}

func (op *BitFieldOp) check() error {
	switch {
	case op.Action > BitFieldIncrBy || op.Overflow > OverflowFail:
		return fmt.Errorf("%w: unknown bit field action %d or overflow %d", errs.ErrInvalid, op.Action, op.Overflow)
	case op.Bits < 1 || op.Bits > 64 || op.Bits == 64 && !op.Signed:
		return errs.ErrBitFieldType
	}
	return checkBitOffset(op.Offset)
}

// apply does the operation on a copy of the field's bytes.
func (op *BitFieldOp) apply(f bitmap.Field, w *bitmap.Window) Maybe[int64] {
	old, base := f.Get(w), int64(0)
	switch op.Action {
	case BitFieldGet:
		return Maybe[int64]{old, true}
	case BitFieldIncrBy:
		base = old
	}
	value, nearest, exact := f.Add(base, op.Value)
	if op.Action == BitFieldSet && !op.Signed && op.Value < 0 {
		nearest = 1<<op.Bits - 1
	}
	if !exact && op.Overflow == OverflowFail {
		return Maybe[int64]{}
	}
	if op.Overflow == OverflowSat {
		value = nearest
	}
	if f.Put(w, value); op.Action == BitFieldSet {
		value = old
	}
	return Maybe[int64]{value, true}
}

// BitField reads and writes integers of any width in the string at key, in order and at one instant, and returns a
// result for each of ops. The bits of a missing key, and those past the end, are 0. A write pads the string to hold its
// field, even if it fails with [OverflowFail], and keeps the TTL.
func (c Commands) BitField(key string, ops ...BitFieldOp) (results []Maybe[int64], err error) {
	writes, err := bitFieldWrites(ops)
	if err != nil {
		return nil, err
	}
	results = make([]Maybe[int64], len(ops))
	switch writes {
	case 0:
		err = c.bitField(key, keyspace.Read, ops, results)
	case 1:
		err = c.bitField(key, keyspace.Write, ops, results)
	default:
		err = c.atomically([]string{key}, func(c Commands) error { return c.bitField(key, keyspace.Write, ops, results) })
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

// BitFieldRO is [Commands.BitField] for ops that only get. Any other is ErrInvalid.
func (c Commands) BitFieldRO(key string, ops ...BitFieldOp) ([]int64, error) {
	if writes, _ := bitFieldWrites(ops); writes > 0 {
		return nil, errs.ErrBitFieldRO
	}
	results, err := c.BitField(key, ops...)
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(results))
	for i, result := range results {
		values[i] = result.Value
	}
	return values, nil
}

// bitFieldWrites checks ops, and returns how many of them write.
func bitFieldWrites(ops []BitFieldOp) (n int, err error) {
	for i := range ops {
		if err := ops[i].check(); err != nil {
			return 0, err
		}
		if ops[i].Action != BitFieldGet {
			n++
		}
	}
	return n, nil
}

func (c Commands) bitField(key string, access keyspace.Access, ops []BitFieldOp, results []Maybe[int64]) (err error) {
	var k keyspace.Key
	if err := c.open(&k, key, access); err != nil {
		return err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	if err != nil {
		return err
	}
	changed := false
	for i := range ops {
		op := &ops[i]
		f := bitmap.Field{Offset: op.Offset, Bits: uint(op.Bits), Signed: op.Signed}
		old := f.Load(s)
		w := old
		results[i] = op.apply(f, &w)
		if at, n := f.Span(); op.Action != BitFieldGet && (w != old || at+int64(n) > int64(len(s))) {
			if _, err := k.WriteString(at, string(w[:n])); err != nil {
				return err
			}
			s, _ = k.View()
			changed = true
		}
	}
	if changed {
		k.Notify("setbit")
	}
	return nil
}
