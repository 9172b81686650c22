package luavm

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openBit() {
	vm.Define("bit", vm.newLibrary(library{
		"tobit":   func(l *lua.LState) int { return pushBits(l, checkBits(l, 1)) },
		"bnot":    func(l *lua.LState) int { return pushBits(l, ^checkBits(l, 1)) },
		"bswap":   func(l *lua.LState) int { return pushBits(l, bits.ReverseBytes32(checkBits(l, 1))) },
		"band":    foldBits(func(a, b uint32) uint32 { return a & b }),
		"bor":     foldBits(func(a, b uint32) uint32 { return a | b }),
		"bxor":    foldBits(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shiftBits(func(x uint32, n int) uint32 { return x << n }),
		"rshift":  shiftBits(func(x uint32, n int) uint32 { return x >> n }),
		"arshift": shiftBits(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"rol":     shiftBits(bits.RotateLeft32),
		"ror":     shiftBits(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"tohex":   bitToHex,
	}))
}

// checkBits rounds to 32 bits. The addend moves the units to the bottom of the mantissa.
func checkBits(l *lua.LState, n int) uint32 {
	return uint32(math.Float64bits(checkNumber(l, n) + (1<<52 + 1<<51)))
}

func pushBits(l *lua.LState, x uint32) int { return push(l, lua.LNumber(int32(x))) }

func foldBits(op func(a, b uint32) uint32) lua.LGFunction {
	return func(l *lua.LState) int {
		x := checkBits(l, 1)
		for i := l.GetTop(); i > 1; i-- {
			x = op(x, checkBits(l, i))
		}
		return pushBits(l, x)
	}
}

func shiftBits(op func(x uint32, n int) uint32) lua.LGFunction {
	return func(l *lua.LState) int { return pushBits(l, op(checkBits(l, 1), int(checkBits(l, 2)&31))) }
}

func bitToHex(l *lua.LState) int {
	x, digits, format := checkBits(l, 1), int64(int32(optional(l, 2, checkBits, 8))), "%08x"
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return push(l, lua.LString(fmt.Sprintf(format, x)[8-min(digits, 8):]))
}
