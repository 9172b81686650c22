package luavm

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openString() {
	lib := vm.newLibrary(library{
		"byte": stringByte, "char": stringChar, "rep": stringRep, "sub": stringSub,
		"format": stringFormat, "gmatch": stringGmatch, "gfind": stringGmatch, "gsub": stringGsub,
		"find":    func(l *lua.LState) int { return search(l, true) },
		"match":   func(l *lua.LState) int { return search(l, false) },
		"len":     func(l *lua.LState) int { return push(l, lua.LNumber(len(checkString(l, 1)))) },
		"lower":   func(l *lua.LState) int { return mapBytes(l, toLower) },
		"upper":   func(l *lua.LState) int { return mapBytes(l, toUpper) },
		"dump":    func(l *lua.LState) int { return raise(l, "unable to dump given function") },
		"reverse": stringReverse,
	})
	vm.Define("string", lib)
	meta := vm.newLibrary(stringArithmetic())
	meta.RawSetString("__index", lib)
	vm.L.SetMetatable(lua.LString(""), meta)
	vm.stringMeta = vm.L.CreateTable(0, 1)
	vm.stringMeta.RawSetString("__index", lib)
	vm.Freeze(vm.stringMeta)
}

// fromStart turns a position that may count from the end of s into one from its start.
func fromStart(s string, position int) int {
	if position < 0 {
		return max(len(s)+position+1, 0)
	}
	return position
}

func substring(s string, first, last int) string {
	first, last = max(fromStart(s, first), 1), min(fromStart(s, last), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringSub(l *lua.LState) int {
	return push(l, lua.LString(substring(checkString(l, 1), checkInt(l, 2), optional(l, 3, checkInt, -1))))
}

func stringByte(l *lua.LState) int {
	s, first := checkString(l, 1), optional(l, 2, checkInt, 1)
	s = substring(s, first, optional(l, 3, checkInt, first))
	if len(s)+l.GetTop() > maxValues {
		raise(l, "stack overflow (string slice too long)")
	}
	for i := range len(s) {
		l.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(l *lua.LState) int {
	chars := make([]byte, l.GetTop())
	for i := range chars {
		c := checkInt(l, i+1)
		if c < 0 || c > 255 {
			badArgument(l, i+1, "invalid value")
		}
		chars[i] = byte(c)
	}
	return push(l, lua.LString(chars))
}

func stringRep(l *lua.LState) int {
	s, n := checkString(l, 1), max(checkInt(l, 2), 0)
	spend(l, int64(len(s))*int64(n))
	return push(l, lua.LString(strings.Repeat(s, n)))
}

// checkBytes returns a copy of the first argument.
func checkBytes(l *lua.LState) []byte {
	s := checkString(l, 1)
	spend(l, int64(len(s)))
	return []byte(s)
}

func stringReverse(l *lua.LState) int {
	b := checkBytes(l)
	slices.Reverse(b)
	return push(l, lua.LString(b))
}

func mapBytes(l *lua.LState, convert func(byte) byte) int {
	b := checkBytes(l)
	for i, c := range b {
		b[i] = convert(c)
	}
	return push(l, lua.LString(b))
}

// search is string.find, which returns positions, and string.match.
func search(l *lua.LState, positions bool) int {
	s, pattern := checkString(l, 1), checkString(l, 2)
	start := min(max(fromStart(s, optional(l, 3, checkInt, 1))-1, 0), len(s))
	m := newMatcher(l, s, pattern)
	if positions && (l.ToBool(4) || !strings.ContainsAny(m.pattern, "^$*+?.([%-")) {
		if i := strings.Index(s[start:], pattern); i >= 0 {
			return push(l, lua.LNumber(start+i+1), lua.LNumber(start+i+len(pattern)))
		}
		return push(l, lua.LNil)
	}
	start, end := m.find(start, m.anchored())
	switch {
	case end == noMatch:
		return push(l, lua.LNil)
	case !positions:
		return m.pushCaptures(start, end)
	case len(m.captures) == 0:
		return push(l, lua.LNumber(start+1), lua.LNumber(end))
	}
	return push(l, lua.LNumber(start+1), lua.LNumber(end)) + m.pushCaptures(start, end)
}

// find returns the first match that starts at from or, unless anchored, after it.
func (m *matcher) find(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		if end = m.matchAt(start); end != noMatch || anchored {
			return start, end
		}
	}
	return start, noMatch
}

func stringGmatch(l *lua.LState) int {
	m, from := newMatcher(l, checkString(l, 1), checkString(l, 2)), 0
	return push(l, l.NewFunction(func(l *lua.LState) int {
		m.l = l
		start, end := m.find(from, false)
		if end == noMatch {
			return 0
		}
		from = max(end, start+1)
		return m.pushCaptures(start, end)
	}))
}

func stringGsub(l *lua.LState) int {
	s, with := checkString(l, 1), l.Get(3)
	m, limit := newMatcher(l, s, checkString(l, 2)), optional(l, 4, checkInt, len(s)+1)
	if !lua.LVCanConvToString(with) && with.Type() != lua.LTFunction && with.Type() != lua.LTTable {
		badArgument(l, 3, "string/function/table expected")
	}
	anchored := m.anchored()
	if anchored {
		limit = min(limit, 1)
	}
	out, copied, n := buffer{l: l}, 0, 0
	for from := 0; n < limit; n++ {
		start, end := m.find(from, anchored)
		if end == noMatch {
			break
		}
		out.add(s[copied:start])
		m.replace(&out, with, start, end)
		copied, from = end, max(end, start+1)
	}
	out.add(s[copied:])
	return out.push() + push(l, lua.LNumber(n))
}

// replace adds the replacement of the match from start to end.
func (m *matcher) replace(out *buffer, with lua.LValue, start, end int) {
	var value lua.LValue
	switch with.Type() {
	case lua.LTFunction:
		m.l.Push(with)
		m.l.Call(m.pushCaptures(start, end), 1)
		value = m.l.Get(-1)
		m.l.Pop(1)
	case lua.LTTable:
		value = m.l.GetTable(with, m.captured(0, start, end))
	default:
		m.expand(out, display(with), start, end)
		return
	}
	text, ok := ToString(value)
	if lua.LVIsFalse(value) {
		text = m.subject[start:end]
	} else if !ok {
		raise(m.l, "invalid replacement value (a %s)", value.Type())
	}
	out.add(text)
}

func (m *matcher) expand(out *buffer, template string, start, end int) {
	for {
		m.work(1)
		text, rest, found := strings.Cut(template, "%")
		if out.add(text); !found {
			return
		}
		switch c := byteAt(rest, 0); {
		case c == '0':
			out.add(m.subject[start:end])
		case isDigit(c):
			out.add(display(m.captured(int(c-'1'), start, end)))
		default:
			out.addByte(c)
		}
		template = rest[min(1, len(rest)):]
	}
}
