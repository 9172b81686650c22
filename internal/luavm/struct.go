package luavm

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const maxIntegerSize = 32

func (vm *VM) openStruct() {
	vm.Define("struct", vm.newLibrary(library{"pack": structPack, "unpack": structUnpack, "size": structSize}))
}

// layout walks a format of the struct library, with the sizes of a 64-bit little-endian machine.
type layout struct {
	meter
	format    string
	bigEndian bool
	alignment int

	option byte // of the current field
	size   int
}

func newLayout(l *lua.LState) *layout {
	return &layout{meter: meter{l: l}, format: beforeZero(checkString(l, 1)), alignment: 1}
}

// next moves to the next field, and reports whether there is one.
func (f *layout) next() bool {
	for f.format != "" {
		f.work(1)
		f.option, f.format = f.format[0], f.format[1:]
		switch f.option {
		case ' ':
		case '<', '>':
			f.bigEndian = f.option == '>'
		case '!':
			if f.alignment = f.count(8); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
				raise(f.l, "alignment %d is not a power of 2", f.alignment)
			}
		default:
			f.size = f.fieldSize()
			return true
		}
	}
	return false
}

func (f *layout) fieldSize() int {
	switch f.option {
	case 's':
		return 0
	case 'b', 'B', 'x':
		return 1
	case 'h', 'H':
		return 2
	case 'f':
		return 4
	case 'l', 'L', 'T', 'd':
		return 8
	case 'c':
		return f.count(1)
	case 'i', 'I':
		size := f.count(4)
		if size > maxIntegerSize {
			raise(f.l, "integral size %d is larger than limit of %d", size, maxIntegerSize)
		}
		return size
	}
	return badArgument(f.l, 1, "invalid format option '"+string([]byte{f.option})+"'")
}

func (f *layout) count(otherwise int) int {
	if !isDigit(byteAt(f.format, 0)) {
		return otherwise
	}
	var n int64
	for ; isDigit(byteAt(f.format, 0)); f.format = f.format[1:] {
		if n = n*10 + int64(f.format[0]-'0'); n > math.MaxInt32 {
			raise(f.l, "integral size overflow")
		}
	}
	return int(n)
}

// padding returns the bytes to skip before the current field, were it at offset.
func (f *layout) padding(offset int64) int {
	if f.size == 0 || f.option == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - int(offset)&(unit-1)) & (unit - 1)
}

// shift returns the place in the current number of its byte i.
func (f *layout) shift(i int) int {
	if f.bigEndian {
		return 8 * (f.size - 1 - i)
	}
	return 8 * i
}

func structSize(l *lua.LState) int {
	var size int64
	for f := newLayout(l); f.next(); size += int64(f.padding(size)) + int64(f.size) {
		if f.option == 's' {
			badArgument(l, 1, "option 's' has no fixed size")
		} else if f.option == 'c' && f.size == 0 {
			badArgument(l, 1, "option 'c0' has no fixed size")
		}
	}
	return push(l, lua.LNumber(size))
}

func structPack(l *lua.LState) int {
	f, out := newLayout(l), buffer{l: l}
	l.Push(lua.LNil) // Redis calls the first missing argument nil
	for arg := 2; f.next(); {
		out.add(strings.Repeat("\x00", f.padding(int64(len(out.bytes)))))
		switch f.option {
		case 'x':
			out.addByte(0)
			continue
		case 's':
			out.add(checkString(l, arg))
			out.addByte(0)
		case 'c':
			s := checkString(l, arg)
			if len(s) < f.size {
				badArgument(l, arg+1, "string too short")
			} else if f.size > 0 {
				s = s[:f.size]
			}
			out.add(s)
		default:
			bits := f.toBits(checkNumber(l, arg))
			for i := range f.size {
				out.addByte(byte(bits >> f.shift(i)))
			}
		}
		arg++
	}
	return out.push()
}

func (f *layout) toBits(n float64) uint64 {
	switch f.option {
	case 'f':
		return uint64(math.Float32bits(float32(n)))
	case 'd':
		return math.Float64bits(n)
	}
	return unsigned(n)
}

func (f *layout) number(field string) lua.LNumber {
	var bits uint64
	for i := range len(field) {
		bits |= uint64(field[i]) << f.shift(i)
	}
	switch {
	case f.option == 'f':
		return lua.LNumber(math.Float32frombits(uint32(bits)))
	case f.option == 'd':
		return lua.LNumber(math.Float64frombits(bits))
	case isLower(f.option):
		return lua.LNumber(signExtend(bits, f.size))
	}
	return lua.LNumber(bits)
}

func signExtend(bits uint64, size int) int64 {
	spare := max(64-8*size, 0)
	return int64(bits<<spare) >> spare
}

func structUnpack(l *lua.LState) int {
	f, data, at := newLayout(l), checkString(l, 2), optional(l, 3, checkInt, 1)-1
	if at < 0 {
		badArgument(l, 3, "offset must be 1 or greater")
	}
	take := func(n int) string {
		if n < 0 || n > len(data)-at {
			badArgument(l, 2, "data string too short")
		}
		at += n
		return data[at-n : at]
	}
	for l.SetTop(0); f.next(); {
		if l.GetTop() >= maxValues {
			raise(l, "stack overflow (too many results)")
		}
		take(f.padding(int64(at)))
		switch field := take(f.size); {
		case f.option == 'x':
		case f.option == 's':
			s, _, found := strings.Cut(data[at:], "\x00")
			if !found {
				raise(l, "unfinished string in data")
			}
			take(len(s) + 1)
			l.Push(lua.LString(s))
		case f.option != 'c':
			l.Push(f.number(field))
		case f.size > 0:
			l.Push(lua.LString(field))
		default:
			if _, ok := toNumber(l.Get(-1)); !ok {
				raise(l, "format 'c0' needs a previous size")
			}
			l.Replace(-1, lua.LString(take(checkInt(l, l.GetTop()))))
		}
	}
	l.Push(lua.LNumber(at + 1))
	return l.GetTop()
}
