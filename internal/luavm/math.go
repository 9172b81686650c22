package luavm

import (
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openMath() {
	const radiansPerDegree = math.Pi / 180
	functions := library{
		"random": vm.mathRandom, "randomseed": vm.mathRandomSeed,
		"max": func(l *lua.LState) int { return extreme(l, 1) },
		"min": func(l *lua.LState) int { return extreme(l, -1) },
		"modf": func(l *lua.LState) int {
			whole, fraction := math.Modf(checkNumber(l, 1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return push(l, lua.LNumber(whole), lua.LNumber(fraction))
		},
		"frexp": func(l *lua.LState) int {
			fraction, exponent := math.Frexp(checkNumber(l, 1))
			return push(l, lua.LNumber(fraction), lua.LNumber(exponent))
		},
		"ldexp": func(l *lua.LState) int { return push(l, lua.LNumber(math.Ldexp(checkNumber(l, 1), checkInt(l, 2)))) },
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt,
		"exp": math.Exp, "log": math.Log, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / radiansPerDegree },
		"rad": func(x float64) float64 { return x * radiansPerDegree },
	} {
		functions[name] = func(l *lua.LState) int { return push(l, lua.LNumber(f(checkNumber(l, 1)))) }
	}
	for name, f := range map[string]func(x, y float64) float64{"atan2": math.Atan2, "fmod": math.Mod, "mod": math.Mod, "pow": math.Pow} {
		functions[name] = func(l *lua.LState) int { return push(l, lua.LNumber(f(checkNumber(l, 1), checkNumber(l, 2)))) }
	}
	lib := vm.newLibrary(functions)
	lib.RawSetString("pi", lua.LNumber(math.Pi))
	lib.RawSetString("huge", lua.LNumber(math.Inf(1)))
	vm.Define("math", lib)
}

// log10 is exact for powers of ten, where Go's is not, so that it counts digits.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); isFinite(y) && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// extreme returns the argument that is largest when multiplied by sign.
func extreme(l *lua.LState, sign float64) int {
	best := checkNumber(l, 1)
	for i := 2; i <= l.GetTop(); i++ {
		if x := checkNumber(l, i); x*sign > best*sign {
			best = x
		}
	}
	return push(l, lua.LNumber(best))
}

// mathRandom draws from POSIX's lrand48, so that a seed gives the numbers it does in Redis.
func (vm *VM) mathRandom(l *lua.LState) int {
	vm.random = (vm.random*0x5deece66d + 0xb) & (1<<48 - 1)
	r := float64(vm.random>>17%math.MaxInt32) / math.MaxInt32
	top, low := l.GetTop(), 1.0
	switch top {
	case 0:
		return push(l, lua.LNumber(r))
	case 1:
	case 2:
		low = math.Trunc(checkNumber(l, 1))
	default:
		raise(l, "wrong number of arguments")
	}
	high := math.Trunc(checkNumber(l, top))
	if low > high {
		badArgument(l, top, "interval is empty")
	}
	return push(l, lua.LNumber(math.Floor(r*(high-low+1))+low))
}

func (vm *VM) mathRandomSeed(l *lua.LState) int {
	vm.random = uint64(uint32(Truncate(checkNumber(l, 1))))<<16 | 0x330e
	return 0
}

// openOS offers only clock: the seconds since the VM was made.
func (vm *VM) openOS() {
	start := time.Now()
	vm.Define("os", vm.newLibrary(library{
		"clock": func(l *lua.LState) int { return push(l, lua.LNumber(time.Since(start).Seconds())) },
	}))
}
