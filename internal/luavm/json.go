package luavm

import (
	"fmt"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// maxJSONDepth holds whatever depth a script asks for.
const maxJSONDepth = 10000

// jsonSettings are those of one cjson module. A switch is an index into off, on, null.
type jsonSettings struct {
	sparseConvert, sparseRatio, sparseSafe   int
	encodeDepth, decodeDepth, precision      int
	keepBuffer, encodeInvalid, decodeInvalid int
}

const (
	switchOff = iota
	switchOn
	switchNull
)

func defaultJSON() jsonSettings {
	return jsonSettings{
		sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, precision: 14,
		keepBuffer: switchOn, decodeInvalid: switchOn,
	}
}

// newJSON returns a cjson module.
func (vm *VM) newJSON(s *jsonSettings) *lua.LTable {
	lib := vm.newLibrary(library{
		"encode": func(l *lua.LState) int {
			e := jsonEncoder{buffer{l: l}, s}
			e.value(checkSole(l), 0)
			return e.push()
		},
		"decode": func(l *lua.LState) int {
			checkSole(l)
			return push(l, decodeJSON(l, s, checkString(l, 1)))
		},
		"new": func(l *lua.LState) int { return push(l, vm.newJSON(new(defaultJSON()))) },
		"encode_sparse_array": settings(switchSetting(&s.sparseConvert, switchOn),
			numberSetting(&s.sparseRatio, 0, math.MaxInt32), numberSetting(&s.sparseSafe, 0, math.MaxInt32)),
		"encode_max_depth":        settings(numberSetting(&s.encodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":        settings(numberSetting(&s.decodeDepth, 1, math.MaxInt32)),
		"encode_number_precision": settings(numberSetting(&s.precision, 1, 14)),
		"encode_keep_buffer":      settings(switchSetting(&s.keepBuffer, switchOn)),
		"encode_invalid_numbers":  settings(switchSetting(&s.encodeInvalid, switchNull)),
		"decode_invalid_numbers":  settings(switchSetting(&s.decodeInvalid, switchOn)),
	})
	lib.RawSetString("null", vm.null)
	lib.RawSetString("_NAME", lua.LString("cjson"))
	lib.RawSetString("_VERSION", lua.LString("2.1.0"))
	return lib
}

func checkSole(l *lua.LState) lua.LValue {
	if l.GetTop() != 1 {
		badArgument(l, 1, "expected 1 argument")
	}
	return l.Get(1)
}

// setting takes its value from argument n, unless that is nil, and returns the value it then has.
type setting func(l *lua.LState, n int) lua.LValue

func settings(all ...setting) lua.LGFunction {
	return func(l *lua.LState) int {
		if l.GetTop() > len(all) {
			badArgument(l, len(all)+1, "found too many arguments")
		}
		l.SetTop(len(all))
		for i, set := range all {
			l.Push(set(l, i+1))
		}
		return len(all)
	}
}

func numberSetting(value *int, low, high int) setting {
	return func(l *lua.LState, n int) lua.LValue {
		wanted := optional(l, n, checkInt, *value)
		if wanted < low || wanted > high {
			badArgument(l, 1, fmt.Sprintf("expected integer between %d and %d", low, high))
		}
		*value = wanted
		return lua.LNumber(wanted)
	}
}

func switchSetting(value *int, last int) setting {
	return func(l *lua.LState, n int) lua.LValue {
		switch l.Get(n) {
		case lua.LNil:
		case lua.LTrue:
			*value = switchOn
		case lua.LFalse:
			*value = switchOff
		default:
			name := checkString(l, n)
			i := slices.Index([]string{"off", "on", "null"}[:last+1], name)
			if i < 0 {
				badArgument(l, n, "invalid option '"+name+"'")
			}
			*value = i
		}
		if *value == switchNull {
			return lua.LString("null")
		}
		return lua.LBool(*value == switchOn)
	}
}

type jsonEncoder struct {
	buffer
	*jsonSettings
}

func (e *jsonEncoder) refuse(v lua.LValue, reason string) {
	raise(e.l, "Cannot serialise %s: %s", v.Type(), reason)
}

func (e *jsonEncoder) value(value lua.LValue, depth int) {
	switch v := value.(type) {
	case *lua.LNilType, *lua.LUserData:
		e.add("null")
	case lua.LBool:
		e.add(v.String())
	case lua.LNumber:
		e.number(float64(v))
	case lua.LString:
		e.text(string(v))
	case *lua.LTable:
		e.table(v, depth+1)
	default:
		e.refuse(v, "type not supported")
	}
}

func (e *jsonEncoder) number(f float64) {
	switch {
	case e.precision == 14 && isFinite(f):
		e.add(formatNumber(f))
	case isFinite(f) || e.encodeInvalid == switchOn && !math.IsNaN(f):
		e.add(formatFloat(f, 'g', e.precision))
	case e.encodeInvalid == switchOn:
		e.add("nan")
	case e.encodeInvalid == switchNull:
		e.add("null")
	default:
		e.refuse(lua.LNumber(f), "must not be NaN or Inf")
	}
}

// The characters with a short escape in JSON, and the letters that stand for them.
const (
	jsonEscaped = "\"\\/\b\f\n\r\t"
	jsonEscapes = `"\/bfnrt`
)

func (e *jsonEncoder) text(s string) {
	e.add(`"`)
	copied := 0
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == 0x7f || c == '"' || c == '\\' || c == '/' {
			e.add(s[copied:i])
			if short := strings.IndexByte(jsonEscaped, c); short >= 0 {
				e.add(`\` + jsonEscapes[short:short+1])
			} else {
				e.add(fmt.Sprintf(`\u%04x`, c))
			}
			copied = i + 1
		}
	}
	e.add(s[copied:])
	e.add(`"`)
}

func (e *jsonEncoder) table(t *lua.LTable, depth int) {
	if depth > min(e.encodeDepth, maxJSONDepth) {
		raise(e.l, "Cannot serialise, excessive nesting (%d)", depth)
	}
	count, largest, indexed := survey(e.l, t)
	sparse := e.sparseRatio > 0 && largest > float64(count)*float64(e.sparseRatio) && largest > float64(e.sparseSafe)
	if indexed && sparse && e.sparseConvert == switchOff {
		e.refuse(t, "excessively sparse array")
	}
	if !indexed || sparse || count == 0 {
		e.object(t, depth)
		return
	}
	for i, before := 1.0, "["; i <= largest; i, before = i+1, "," {
		e.add(before)
		e.value(rawGet(t, lua.LNumber(i)), depth)
	}
	e.add("]")
}

func (e *jsonEncoder) object(t *lua.LTable, depth int) {
	e.add("{")
	before := ""
	for key, value := range entries(e.l, t) {
		e.add(before)
		switch key := key.(type) {
		case lua.LString:
			e.text(string(key))
		case lua.LNumber:
			e.add(`"`)
			e.number(float64(key))
			e.add(`"`)
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.add(":")
		e.value(value, depth)
		before = ","
	}
	e.add("}")
}
