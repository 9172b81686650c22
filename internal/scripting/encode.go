package scripting

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/luavm"
)

// The bounds of a script's reply. A table can hold itself, or another many times over, so a small one can stand for
// a reply without end.
const (
	maxDepth       = 1000
	maxReplyValues = 1 << 22
	maxReplyBytes  = 512 << 20
)

// An encoder converts the result of a script.
type encoder struct {
	*command.Reply
	booleans bool // the script chose RESP3, where false is not null
	start    int  // of the reply in Buf
	values   int
}

func (e *encoder) encode(result lua.LValue) error {
	e.start = len(e.Buf)
	if e.value(result, 0); e.full(0) {
		return &Error{"ERR The script's reply is too large", errs.ErrTooLarge}
	}
	return nil
}

// full reports whether the reply is out of bounds, or would be with so many more bytes. That is final.
func (e *encoder) full(more int) bool {
	if e.Overflow || more > maxReplyBytes-(len(e.Buf)-e.start) {
		e.values = maxReplyValues + 1
	}
	return e.values > maxReplyValues
}

func (e *encoder) value(v lua.LValue, depth int) {
	e.values++
	switch v := v.(type) {
	case lua.LString:
		if !e.full(len(v)) {
			e.Bulk(string(v))
		}
	case lua.LNumber:
		e.Int(luavm.Truncate(float64(v)))
	case lua.LBool:
		e.boolean(bool(v))
	case *lua.LTable:
		if depth == maxDepth {
			e.Error("ERR reached lua stack limit")
		} else if luavm.Fields(v) == 0 || !e.special(v, depth) {
			e.array(v, depth)
		}
	default:
		e.Null()
	}
}

func (e *encoder) boolean(b bool) {
	switch {
	case e.booleans && e.RESP3 && b:
		e.Buf = append(e.Buf, "#t\r\n"...)
	case e.booleans && e.RESP3:
		e.Buf = append(e.Buf, "#f\r\n"...)
	case e.booleans || b:
		e.Bool(b)
	default:
		e.Null()
	}
}

func (e *encoder) array(t *lua.LTable, depth int) {
	items := luavm.Items(t)
	e.Array(len(items))
	for i := 0; i < len(items) && !e.full(0); i++ {
		e.value(items[i], depth+1)
	}
}

// special writes a table whose field names a kind of reply, and reports whether it is one.
func (e *encoder) special(t *lua.LTable, depth int) bool {
	if text, ok := t.RawGetString("err").(lua.LString); ok {
		e.Error(replyText(text))
	} else if text, ok := t.RawGetString("ok").(lua.LString); ok {
		e.Simple(command.CString(string(text)))
	} else if f, ok := t.RawGetString("double").(lua.LNumber); ok {
		e.Double(float64(f))
	} else if digits, ok := t.RawGetString("big_number").(lua.LString); ok {
		e.bigNumber(string(digits))
	} else if format, text, ok := verbatimOf(t); ok {
		e.verbatim(format, text)
	} else if entries, ok := t.RawGetString("map").(*lua.LTable); ok {
		e.entries(entries, true, depth)
	} else if entries, ok := t.RawGetString("set").(*lua.LTable); ok {
		e.entries(entries, false, depth)
	} else {
		return false
	}
	return true
}

// replyText returns the error that a script returns as {err = text}.
func replyText(text lua.LString) string {
	return strings.TrimRight(command.CString(string(text)), "\r\n")
}

func (e *encoder) bigNumber(digits string) {
	if !e.RESP3 {
		e.Bulk(strings.NewReplacer("\r", " ", "\n", " ").Replace(digits))
		return
	}
	at := len(e.Buf)
	e.Simple(digits)
	e.Buf[at] = '('
}

func verbatimOf(t *lua.LTable) (format, text string, ok bool) {
	if t, ok = t.RawGetString("verbatim_string").(*lua.LTable); !ok {
		return "", "", false
	}
	f, hasFormat := t.RawGetString("format").(lua.LString)
	s, hasText := t.RawGetString("string").(lua.LString)
	return string(f), string(s), hasFormat && hasText
}

func (e *encoder) verbatim(format, text string) {
	if e.full(len(text)) {
		return
	}
	if e.Verbatim(text); e.RESP3 {
		const blank = "   "
		copy(e.Buf[len(e.Buf)-len(text)-len("txt:\r\n"):], (command.CString(format) + blank)[:len(blank)])
	}
}

// entries writes a map, or a set of the keys.
func (e *encoder) entries(t *lua.LTable, isMap bool, depth int) {
	n := 0
	t.ForEach(func(_, _ lua.LValue) { n++ })
	if isMap {
		e.Map(n)
	} else {
		e.Set(n)
	}
	for key, v := t.Next(lua.LNil); key != lua.LNil && !e.full(0); key, v = t.Next(key) {
		if e.value(key, depth+1); isMap {
			e.value(v, depth+1)
		}
	}
}
