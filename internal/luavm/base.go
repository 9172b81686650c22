package luavm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openBase() {
	l := vm.L
	nextPair, nextItem := l.NewFunction(baseNext), l.NewFunction(baseNextItem)
	l.SetFuncs(l.G.Global, library{
		"assert": baseAssert, "error": baseError, "pcall": vm.pcall, "xpcall": vm.xpcall,
		"getmetatable": vm.getMetatable, "setmetatable": baseSetMetatable,
		"load": baseLoad, "loadstring": baseLoadString,
		"next": baseNext, "select": baseSelect, "unpack": baseUnpack, "rawset": baseRawSet,
		"tonumber": baseToNumber, "tostring": baseToString, "collectgarbage": vm.collectGarbage,
		"gcinfo":   func(l *lua.LState) int { return push(l, lua.LNumber(vm.budget.spent>>10)) },
		"pairs":    func(l *lua.LState) int { return push(l, nextPair, checkTable(l), lua.LNil) },
		"ipairs":   func(l *lua.LState) int { return push(l, nextItem, checkTable(l), lua.LNumber(0)) },
		"rawequal": func(l *lua.LState) int { return push(l, lua.LBool(checkAny(l, 1) == checkAny(l, 2))) },
		"rawget":   func(l *lua.LState) int { return push(l, rawGet(checkTable(l), checkAny(l, 2))) },
		"type":     func(l *lua.LState) int { return push(l, lua.LString(checkAny(l, 1).Type().String())) },
	})
	vm.Set("_G", l.G.Global)
	vm.Set("_VERSION", lua.LString(lua.LuaVersion))
}

func baseAssert(l *lua.LState) int {
	if lua.LVIsFalse(checkAny(l, 1)) {
		raise(l, "%s", optional(l, 2, checkString, "assertion failed!"))
	}
	return l.GetTop()
}

func baseError(l *lua.LState) int {
	level := optional(l, 2, checkInt, 1)
	if message, ok := ToString(l.Get(1)); ok && level > 0 {
		spend(l, int64(len(message)))
		throw(l, frameAt(l, level).position()+message)
	}
	l.Error(l.Get(1), 0)
	return 0
}

func (vm *VM) getMetatable(l *lua.LState) int {
	if checkAny(l, 1).Type() == lua.LTString {
		return push(l, vm.stringMeta)
	}
	if meta := l.GetMetatable(l.Get(1)); meta != vm.blank && meta != vm.sparse {
		return push(l, meta)
	}
	return push(l, lua.LNil)
}

func baseSetMetatable(l *lua.LState) int {
	t, meta := checkWritable(l), l.Get(2)
	if l.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		badArgument(l, 2, "nil or table expected")
	}
	if l.GetMetaField(t, "__metatable") != lua.LNil {
		raise(l, "cannot change a protected metatable")
	}
	setMetatable(l, t, meta)
	return push(l, t)
}

func baseRawSet(l *lua.LState) int {
	t, key, value := checkWritable(l), checkAny(l, 2), checkAny(l, 3)
	if problem := keyProblem(key); problem != "" {
		throw(l, problem)
	}
	rawSet(l, t, key, value)
	return push(l, t)
}

func baseNext(l *lua.LState) int {
	key, value := next(l, checkTable(l), l.Get(2))
	if key == lua.LNil {
		return push(l, key)
	}
	return push(l, key, value)
}

func baseNextItem(l *lua.LState) int {
	i := checkInt(l, 2) + 1
	if value := checkTable(l).RawGetInt(i); value != lua.LNil {
		return push(l, lua.LNumber(i), value)
	}
	return 0
}

func baseSelect(l *lua.LState) int {
	top := l.GetTop()
	if s, ok := l.Get(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return push(l, lua.LNumber(top-1))
	}
	i := min(checkInt(l, 1), top)
	if i < 0 {
		i += top
	}
	if i < 1 {
		badArgument(l, 1, "index out of range")
	}
	return top - i
}

func baseUnpack(l *lua.LState) int {
	t := checkTable(l)
	first, last := math.Trunc(optional(l, 2, checkNumber, 1)), math.Trunc(optional(l, 3, checkNumber, float64(t.Len())))
	if !(first <= last) {
		return 0
	}
	if !(last-first+1+float64(l.GetTop()) <= maxValues) {
		raise(l, "too many results to unpack")
	}
	n := int(last-first) + 1
	for i := range n {
		l.Push(rawGet(t, lua.LNumber(first+float64(i))))
	}
	return n
}

func baseToNumber(l *lua.LState) int {
	base := optional(l, 2, checkInt, 10)
	if base == 10 {
		if f, ok := toNumber(checkAny(l, 1)); ok {
			return push(l, lua.LNumber(f))
		}
		return push(l, lua.LNil)
	}
	digits := strings.ToLower(strings.Trim(checkString(l, 1), spaces))
	if base < 2 || base > 36 {
		badArgument(l, 2, "base out of range")
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return push(l, lua.LNil)
	}
	if negative && err == nil {
		n = -n
	}
	return push(l, lua.LNumber(n))
}

func baseToString(l *lua.LState) int {
	v := checkAny(l, 1)
	if handler := l.GetMetaField(v, "__tostring"); handler != lua.LNil {
		return push(l, apply(l, handler, v))
	}
	return push(l, lua.LString(display(v)))
}

// collectGarbage never collects: the heap is the host's.
func (vm *VM) collectGarbage(l *lua.LState) int {
	switch option := optional(l, 1, checkString, "collect"); option {
	case "count":
		return push(l, lua.LNumber(vm.budget.spent)/1024)
	case "step":
		return push(l, lua.LTrue)
	case "setpause", "setstepmul":
		return push(l, lua.LNumber(200))
	case "collect", "stop", "restart":
		return push(l, lua.LNumber(0))
	default:
		return badArgument(l, 1, "invalid option '"+option+"'")
	}
}

func baseLoadString(l *lua.LState) int {
	source := checkString(l, 1)
	return load(l, optional(l, 2, checkString, source), source)
}

func baseLoad(l *lua.LState) int {
	reader, name := checkFunction(l, 1), optional(l, 2, checkString, "=(load)")
	source := buffer{l: l}
	for len(source.bytes) <= maxSource {
		value := apply(l, reader)
		piece, ok := ToString(value)
		if !ok && value != lua.LNil {
			return push(l, lua.LNil, lua.LString("reader function must return a string"))
		}
		if piece == "" {
			break
		}
		source.add(piece)
	}
	return load(l, name, string(source.bytes))
}

func load(l *lua.LState, name, source string) int {
	spend(l, int64(len(source)))
	proto, err := Compile(chunkName(name), source)
	if err != nil {
		return push(l, lua.LNil, lua.LString(err.Error()))
	}
	return push(l, l.NewFunctionFromProto(proto))
}

// chunkName shortens the name given to load as Lua's messages do.
func chunkName(name string) string {
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:min(len(name), 60)]
	}
	short := name[:min(len(name), 43)]
	if end := strings.IndexAny(short, "\r\n"); end >= 0 {
		short = short[:end]
	}
	if short != name {
		short += "..."
	}
	return `[string "` + short + `"]`
}
