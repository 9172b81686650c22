package command

import (
	"cmp"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

var bitmapCommands = []Command{
	{Name: "setbit", Arity: 4, Flags: Write | DenyOOM, Keys: oneKey, Run: setBit},
	{Name: "getbit", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: getBit},
	{Name: "bitcount", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: bitCount},
	{Name: "bitpos", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: bitPos},
	{Name: "bitop", Arity: -4, Flags: Write | DenyOOM, Keys: KeyRange{2, -1, 1}, Run: bitOp},
	{Name: "bitfield", Arity: -2, Flags: Write | DenyOOM, Keys: oneKey, Run: bitField},
	{Name: "bitfield_ro", Arity: -2, Flags: ReadOnly | Fast, Keys: oneKey, Run: bitFieldRO},
}

var bitmapMessages = []message{
	{errs.ErrBitFieldRO, "ERR BITFIELD_RO only supports the GET subcommand"},
}

// bitOffset reads an offset that counts in steps of so many bits, and returns it in bits.
func (c *Call) bitOffset(arg string, step int64) int64 {
	return step * c.intOr(arg, 0, (8*store.MaxSize-1)/step, "ERR bit offset is not an integer or out of range")
}

func setBit(c *Call) error {
	key, offset := c.next(), c.bitOffset(c.next(), 1)
	bit := c.intOr(c.next(), 0, 1, "ERR bit is not an integer or out of range")
	if c.err != nil {
		return c.err
	}
	return c.replyBool(c.DB.SetBit(key, offset, bit == 1))
}

func getBit(c *Call) error {
	key, offset := c.next(), c.bitOffset(c.next(), 1)
	if c.err != nil {
		return c.err
	}
	return c.replyBool(c.DB.GetBit(key, offset))
}

// refuseBitRange answers a malformed range. Redis looks at the key first, and has an answer if that is missing.
func (c *Call) refuseBitRange(ifMissing int64) error {
	_, err := c.DB.StrLen(c.Args[1])
	if n, _ := c.DB.Exists(c.Args[1]); n == 0 {
		return c.replyInt(ifMissing, err)
	}
	return cmp.Or(err, c.err)
}

func bitCount(c *Call) error {
	key, r := c.next(), types.BitRange{End: -1}
	switch len(c.rest) {
	case 0:
	case 2, 3:
		r.Start, r.End = c.int(c.next()), c.int(c.next())
		if backwards := r.End < r.Start && r.Start < 0; c.more() && !backwards { // Redis does not read the unit then
			r.Bits = c.either(c.next(), "byte", "bit")
		}
	default:
		c.fail(ErrSyntax)
	}
	if c.err != nil {
		return c.refuseBitRange(0)
	}
	return c.replyInt(c.DB.BitCountRange(key, r))
}

func bitPos(c *Call) error {
	key, bit := c.next(), c.int(c.next())
	if bit != 0 && bit != 1 {
		c.fail(Error("ERR The bit argument must be 1 or 0."))
	}
	if c.err != nil {
		return c.err
	}
	var r types.BitRange
	given := len(c.rest)
	if given > 3 {
		c.fail(ErrSyntax)
	}
	if given > 0 {
		r.Start = c.int(c.rest[0])
	}
	if given > 2 {
		r.Bits = c.either(c.rest[2], "byte", "bit")
	}
	if given > 1 {
		r.End = c.int(c.rest[1])
	}
	switch {
	case c.err != nil:
		return c.refuseBitRange(-bit)
	case given > 1:
		return c.replyInt(c.DB.BitPosRange(key, bit == 1, r))
	}
	return c.replyInt(c.DB.BitPos(key, bit == 1, r.Start))
}

func bitOp(c *Call) error {
	switch op, dst, keys := c.Args[1], c.Args[2], c.Args[3:]; {
	case is(op, "and"):
		return c.replyInt(c.DB.BitOpAnd(dst, keys...))
	case is(op, "or"):
		return c.replyInt(c.DB.BitOpOr(dst, keys...))
	case is(op, "xor"):
		return c.replyInt(c.DB.BitOpXor(dst, keys...))
	case !is(op, "not"):
		return ErrSyntax
	case len(keys) > 1:
		return Error("ERR BITOP NOT must be called with a single source key.")
	default:
		return c.replyInt(c.DB.BitOpNot(dst, keys[0]))
	}
}

// bitFieldOps reads the arguments after the key.
func (c *Call) bitFieldOps() (ops []types.BitFieldOp) {
	var overflow types.Overflow
	for c.from(2); c.more(); {
		switch {
		case c.option("get", 2):
			ops = append(ops, c.bitFieldOp(types.BitFieldGet, overflow))
		case c.option("set", 3):
			ops = append(ops, c.bitFieldOp(types.BitFieldSet, overflow))
		case c.option("incrby", 3):
			ops = append(ops, c.bitFieldOp(types.BitFieldIncrBy, overflow))
		case !c.option("overflow", 1):
			c.fail(ErrSyntax)
		case c.option("wrap", 0):
			overflow = types.OverflowWrap
		case c.option("sat", 0):
			overflow = types.OverflowSat
		case c.option("fail", 0):
			overflow = types.OverflowFail
		default:
			c.fail(Error("ERR Invalid OVERFLOW type specified"))
		}
	}
	return ops
}

func (c *Call) bitFieldOp(action types.BitFieldAction, overflow types.Overflow) types.BitFieldOp {
	const errType Error = "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
	op := types.BitFieldOp{Action: action, Overflow: overflow}
	var bits int64
	switch kind := c.next(); {
	case strings.HasPrefix(kind, "i"):
		op.Signed, bits = true, c.intOr(kind[1:], 1, 64, errType)
	case strings.HasPrefix(kind, "u"):
		bits = c.intOr(kind[1:], 1, 63, errType)
	default:
		c.fail(errType)
	}
	if c.err != nil {
		return op
	}
	if offset, inFields := strings.CutPrefix(c.next(), "#"); inFields {
		op.Offset = c.bitOffset(offset, bits)
	} else {
		op.Offset = c.bitOffset(offset, 1)
	}
	if op.Bits = int(bits); action != types.BitFieldGet {
		op.Value = c.int(c.next())
	}
	return op
}

func bitField(c *Call) error {
	ops := c.bitFieldOps()
	if c.err != nil {
		return c.err
	}
	results, err := c.DB.BitField(c.Args[1], ops...)
	c.Reply.Array(len(results))
	for _, result := range results {
		c.writeMaybeInt(result)
	}
	return err
}

func bitFieldRO(c *Call) error {
	ops := c.bitFieldOps()
	if c.err != nil {
		return c.err
	}
	values, err := c.DB.BitFieldRO(c.Args[1], ops...)
	return replyInts(c, values, err)
}
