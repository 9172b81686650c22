package luavm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// push returns values from a Go function.
func push(l *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

func badArgument(l *lua.LState, n int, problem string) int {
	kind, name, named := strings.Cut(frameAt(l, 1).operand(0), " ")
	if !named {
		name = "'?'"
	}
	if kind == "method" {
		if n--; n == 0 {
			raise(l, "calling %s on bad self", name)
		}
	}
	return raise(l, "bad argument #%d to %s (%s)", n, name, problem)
}

func badType(l *lua.LState, n int, want string) {
	got := "no value"
	if n <= l.GetTop() {
		got = l.Get(n).Type().String()
	}
	badArgument(l, n, want+" expected, got "+got)
}

func checkAny(l *lua.LState, n int) lua.LValue {
	if n > l.GetTop() {
		badArgument(l, n, "value expected")
	}
	return l.Get(n)
}

func checkString(l *lua.LState, n int) string {
	s, ok := ToString(l.Get(n))
	if !ok {
		badType(l, n, "string")
	}
	return s
}

func checkNumber(l *lua.LState, n int) float64 {
	f, ok := toNumber(l.Get(n))
	if !ok {
		badType(l, n, "number")
	}
	return f
}

// checkInt clamps its result, so that adding two never overflows.
func checkInt(l *lua.LState, n int) int {
	const limit = 1<<30 - 1
	return int(min(max(Truncate(checkNumber(l, n)), -limit), limit))
}

// checkTable returns the first argument, which must be a table.
func checkTable(l *lua.LState) *lua.LTable {
	t, ok := l.Get(1).(*lua.LTable)
	if !ok {
		badType(l, 1, "table")
	}
	return t
}

// checkWritable returns the first argument, a table that is not frozen.
func checkWritable(l *lua.LState) *lua.LTable {
	t := checkTable(l)
	if owner(l).isFrozen(t) {
		throw(l, readOnly)
	}
	return t
}

func checkFunction(l *lua.LState, n int) *lua.LFunction {
	fn, ok := l.Get(n).(*lua.LFunction)
	if !ok {
		badType(l, n, "function")
	}
	return fn
}

// optional is check for an argument that may be nil or absent.
func optional[T any](l *lua.LState, n int, check func(*lua.LState, int) T, otherwise T) T {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return check(l, n)
}

// apply calls fn and returns its first result.
func apply(l *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	l.Push(fn)
	l.Call(push(l, args...), 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}
