package luavm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxPackDepth   = 16 // deeper tables are packed as nil, which also ends cycles
	maxUnpackDepth = 4000
)

// The first bytes of MessagePack's values. Each family goes on in sizes that double.
const (
	packFixMap   = 0x80
	packFixArray = 0x90
	packFixStr   = 0xa0
	packNil      = 0xc0
	packFalse    = 0xc2
	packTrue     = 0xc3
	packFloat32  = 0xca
	packFloat64  = 0xcb
	packUint8    = 0xcc
	packInt8     = 0xd0
	packStr8     = 0xd9
	packArray16  = 0xdc
	packMap16    = 0xde
	packNegative = 0xe0
)

func (vm *VM) openMsgpack() {
	lib := vm.newLibrary(library{
		"pack":         msgpackPack,
		"unpack":       func(l *lua.LState) int { return msgpackUnpack(l, 0, 0) },
		"unpack_one":   func(l *lua.LState) int { return msgpackUnpack(l, 1, optional(l, 2, checkInt, 0)) },
		"unpack_limit": func(l *lua.LState) int { return msgpackUnpack(l, checkInt(l, 2), optional(l, 3, checkInt, 0)) },
	})
	lib.RawSetString("_NAME", lua.LString("cmsgpack"))
	lib.RawSetString("_VERSION", lua.LString("lua-cmsgpack 0.4.0"))
	vm.Define("cmsgpack", lib)
}

type packer struct{ buffer }

func msgpackPack(l *lua.LState) int {
	if l.GetTop() == 0 {
		badArgument(l, 0, "MessagePack pack needs input.")
	}
	p := packer{buffer{l: l}}
	for i := range l.GetTop() {
		p.value(l.Get(i+1), 0)
	}
	return p.push()
}

func (p *packer) value(v lua.LValue, depth int) {
	switch v := v.(type) {
	case lua.LBool:
		if v {
			p.addByte(packTrue)
		} else {
			p.addByte(packFalse)
		}
	case lua.LNumber:
		p.number(float64(v))
	case lua.LString:
		p.length(len(v), packFixStr, 32, packStr8, 1)
		p.add(string(v))
	case *lua.LTable:
		p.table(v, depth)
	default:
		p.addByte(packNil)
	}
}

// sized adds bits in the first size of a family that holds magnitude.
func (p *packer) sized(tag byte, size int, magnitude, bits uint64) {
	for magnitude>>(8*size) != 0 {
		tag, size = tag+1, size*2
	}
	p.addByte(tag)
	for i := size - 1; i >= 0; i-- {
		p.addByte(byte(bits >> (8 * i)))
	}
}

// length adds n in the tag fixed if it is below limit, and else in the family of tag.
func (p *packer) length(n int, fixed byte, limit int, tag byte, size int) {
	if n < limit {
		p.addByte(fixed | byte(n))
	} else {
		p.sized(tag, size, uint64(n), uint64(n))
	}
}

func (p *packer) number(f float64) {
	switch n := Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.sized(packFloat32, 4, 0, uint64(math.Float32bits(float32(f))))
	case float64(n) != f:
		p.sized(packFloat64, 8, 0, math.Float64bits(f))
	case n < -32:
		p.sized(packInt8, 1, uint64(^n)<<1, uint64(n))
	case n < 128:
		p.addByte(byte(n))
	default:
		p.sized(packUint8, 1, uint64(n), uint64(n))
	}
}

func (p *packer) table(t *lua.LTable, depth int) {
	if depth == maxPackDepth {
		p.addByte(packNil)
		return
	}
	count, largest, indexed := survey(p.l, t)
	if indexed && largest == float64(count) {
		p.length(count, packFixArray, 16, packArray16, 2)
		for i := range count {
			p.value(t.RawGetInt(i+1), depth+1)
		}
		return
	}
	p.length(count, packFixMap, 16, packMap16, 2)
	for key, value := range entries(p.l, t) {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}

// survey counts the keys of t, tells whether all are positive integers, and if so finds the largest.
func survey(l *lua.LState, t *lua.LTable) (count int, largest float64, indexed bool) {
	heed(l)
	indexed = true
	for key := range entries(l, t) {
		n, _ := key.(lua.LNumber)
		count, largest = count+1, max(largest, float64(n))
		indexed = indexed && n >= 1 && float64(n) == math.Floor(float64(n))
	}
	return count, largest, indexed
}

type unpacker struct {
	l    *lua.LState
	data string
}

// msgpackUnpack returns every value if limit and offset are 0, and else the next offset and up to limit values.
func msgpackUnpack(l *lua.LState, limit, offset int) int {
	data, all := checkString(l, 1), limit == 0 && offset == 0
	if offset < 0 || limit < 0 {
		raise(l, "Invalid request to unpack with offset of %d and limit of %d.", offset, len(data))
	} else if offset > len(data) {
		raise(l, "Start offset %d greater than input length %d.", offset, len(data))
	}
	u := unpacker{l, data[offset:]}
	for l.SetTop(0); u.data != "" && (all || l.GetTop() < limit); {
		if l.GetTop() >= maxValues {
			u.overflow()
		}
		l.Push(u.value(0))
	}
	if !all {
		if offset = len(data) - len(u.data); u.data == "" {
			offset = -1
		}
		l.Insert(lua.LNumber(offset), 1)
	}
	return l.GetTop()
}

func (u *unpacker) overflow() {
	raise(u.l, "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
}

func (u *unpacker) take(n uint64) (s string) {
	if n > uint64(len(u.data)) {
		raise(u.l, "Missing bytes in input.")
	}
	s, u.data = u.data[:n], u.data[n:]
	return s
}

func (u *unpacker) bits(size int) (bits uint64) {
	for _, c := range []byte(u.take(uint64(size))) {
		bits = bits<<8 | uint64(c)
	}
	return bits
}

func (u *unpacker) value(depth int) lua.LValue {
	if spend(u.l, slotSize); depth > maxUnpackDepth {
		u.overflow()
	}
	switch tag := u.bits(1); {
	case tag < packFixMap || tag >= packNegative:
		return lua.LNumber(int8(tag))
	case tag < packFixArray:
		return u.table(tag-packFixMap, true, depth)
	case tag < packFixStr:
		return u.table(tag-packFixArray, false, depth)
	case tag < packNil:
		return lua.LString(u.take(tag - packFixStr))
	case tag >= packMap16:
		return u.table(u.bits(2<<(tag-packMap16)), true, depth)
	case tag >= packArray16:
		return u.table(u.bits(2<<(tag-packArray16)), false, depth)
	case tag >= packStr8:
		return lua.LString(u.take(u.bits(1 << (tag - packStr8))))
	default:
		return u.scalar(tag)
	}
}

func (u *unpacker) scalar(tag uint64) lua.LValue {
	switch {
	case tag == packNil:
		return lua.LNil
	case tag == packFalse || tag == packTrue:
		return lua.LBool(tag == packTrue)
	case tag == packFloat32:
		return lua.LNumber(math.Float32frombits(uint32(u.bits(4))))
	case tag == packFloat64:
		return lua.LNumber(math.Float64frombits(u.bits(8)))
	case packUint8 <= tag && tag < packInt8:
		return lua.LNumber(int64(u.bits(1 << (tag - packUint8)))) // Redis reads the top bit as a sign
	case packInt8 <= tag && tag < packInt8+4:
		size := 1 << (tag - packInt8)
		return lua.LNumber(signExtend(u.bits(size), size))
	}
	raise(u.l, "Bad data format in input.")
	return lua.LNil
}

func (u *unpacker) table(n uint64, keyed bool, depth int) lua.LValue {
	t := newTable(u.l, n, keyed)
	for i := range n {
		var key lua.LValue = lua.LNumber(i + 1)
		if keyed {
			key = u.value(depth + 1)
		}
		value := u.value(depth + 1)
		if problem := keyProblem(key); problem != "" {
			throw(u.l, problem)
		}
		rawSet(u.l, t, key, value)
	}
	return t
}

// newTable pays for a table of about n entries; the library's default sizes are wasteful.
func newTable(l *lua.LState, n uint64, keyed bool) *lua.LTable {
	spend(l, tableSize)
	if keyed {
		return l.CreateTable(0, int(min(n, 8)))
	}
	return l.CreateTable(int(min(n, 8)), 0)
}
