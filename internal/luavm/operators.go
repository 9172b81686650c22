package luavm

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// The functions named op… are what the rewriter's calls reach.

const (
	readOnly   = "Attempt to modify a readonly table"
	arithmetic = "perform arithmetic on"
)

func misuse(l *lua.LState, action string, operand int, v lua.LValue) int {
	return throw(l, frameAt(l, 1).misuse(action, operand, v.Type().String()))
}

func opValues(l *lua.LState) int { return l.GetTop() }

func opBound(l *lua.LState) int {
	f, ok := toNumber(l.Get(1))
	if !ok {
		raise(l, "'for' %s must be a number", l.Get(2).String())
	}
	return push(l, lua.LNumber(f))
}

func opStoreGlobal(l *lua.LState) int { return raise(l, readOnly) }

// opStore is object[key] = value.
func opStore(l *lua.LState) int {
	object, key, value := l.Get(1), l.Get(2), l.Get(3)
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			return misuse(l, "index", 0, object)
		}
		object = lua.LNil
		if t.Metatable != lua.LNil {
			if owner(l).isFrozen(t) {
				return raise(l, readOnly)
			}
			if t.RawGet(key) == lua.LNil {
				object = l.GetMetaField(t, "__newindex")
			}
		}
		switch object.Type() {
		case lua.LTNil:
			if problem := keyProblem(key); problem != "" {
				raise(l, "%s", problem)
			}
			rawSet(l, t, key, value)
			return 0
		case lua.LTFunction:
			apply(l, object, t, key, value)
			return 0
		default:
		}
	}
	return raise(l, "loop in settable")
}

// opKey passes on a key of a table constructor.
func opKey(l *lua.LState) int {
	spend(l, int64(arrayIndex(l.Get(1)))*slotSize)
	return 1
}

// opJoin stores the items of its other arguments in the first, from index 1.
func opJoin(l *lua.LState) int {
	t, n := l.ToTable(1), 0
	for arg := 2; arg <= l.GetTop(); arg++ {
		list := l.ToTable(arg)
		for i := range Slots(list) {
			n++
			t.RawSetInt(n, list.RawGetInt(i+1))
		}
	}
	return push(l, t)
}

// opConcat works from the right, and joins each run of strings and numbers at once.
func opConcat(l *lua.LState) int {
	for top := l.GetTop(); top > 1; top = l.GetTop() {
		first := top + 1
		for first > 1 && lua.LVCanConvToString(l.Get(first-1)) {
			first--
		}
		if first < top {
			l.Replace(first, joinValues(l, first, top))
			l.SetTop(first)
			continue
		}
		left, right := l.Get(top-1), l.Get(top)
		handler := binaryHandler(l, left, right, "__concat")
		if handler == lua.LNil {
			if lua.LVCanConvToString(left) {
				return misuse(l, "concatenate", top-1, right)
			}
			return misuse(l, "concatenate", top-2, left)
		}
		l.Replace(top-1, apply(l, handler, left, right))
		l.Pop(1)
	}
	return 1
}

func joinValues(l *lua.LState, first, last int) lua.LString {
	parts, size := make([]string, 0, 8), int64(0)
	for i := first; i <= last; i++ {
		s, _ := ToString(l.Get(i))
		parts, size = append(parts, s), size+int64(len(s))
	}
	spend(l, size)
	return lua.LString(strings.Join(parts, ""))
}

// binaryHandler finds the metamethod of an operator. Those of strings are not a script's.
func binaryHandler(l *lua.LState, left, right lua.LValue, event string) lua.LValue {
	for _, v := range [...]lua.LValue{left, right} {
		if handler := l.GetMetaField(v, event); handler != lua.LNil && v.Type() != lua.LTString {
			return handler
		}
	}
	return lua.LNil
}

// calculate applies an arithmetic operator to the two arguments.
func calculate(l *lua.LState, event string, op func(a, b float64) float64) int {
	left, right := l.Get(1), l.Get(2)
	a, leftOK := toNumber(left)
	b, rightOK := toNumber(right)
	if leftOK && rightOK {
		return push(l, lua.LNumber(op(a, b)))
	}
	if handler := binaryHandler(l, left, right, event); handler != lua.LNil {
		return push(l, apply(l, handler, left, right))
	}
	if leftOK {
		return misuse(l, arithmetic, 1, right)
	}
	return misuse(l, arithmetic, 0, left)
}

// opModulo rounds as Lua 5.1 does; the conversion forbids a fused multiply-add.
func opModulo(l *lua.LState) int {
	return calculate(l, "__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) })
}

// stringArithmetic returns metamethods for strings. The library tries them
// before its own conversion, which takes "010" for 8.
func stringArithmetic() library {
	methods := library{"__unm": func(l *lua.LState) int {
		l.Push(l.Get(1))
		return calculate(l, "__unm", func(a, _ float64) float64 { return -a })
	}}
	for event, op := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__pow": math.Pow,
	} {
		methods[event] = func(l *lua.LState) int { return calculate(l, event, op) }
	}
	return methods
}
