package scripting

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/luavm"
	"github.com/seawall/seawall/internal/num"
)

// lastReply converts the reply of the command that the script has just called. The commonest are not copied first.
func (m *machine) lastReply(l *lua.LState) lua.LValue {
	reply := m.call.Reply.Buf
	switch line := reply[1 : len(reply)-len("\r\n")]; {
	case reply[0] == ':':
		return integer(string(line))
	case reply[0] == '+' && string(line) == "OK":
		return m.ok.take(l)
	}
	d := decoder{l: l, rest: string(reply), resp3: m.call.Reply.RESP3, left: 1}
	return d.value()
}

func integer(text string) lua.LValue {
	n, _ := num.ParseInt(text)
	return lua.LNumber(n)
}

// An okTable is {ok = "OK"}, which costs more to make than most commands do to run. The first that a script needs is
// therefore the one that the script before it had, unless that changed it.
type okTable struct {
	spare, lent *lua.LTable
}

func (o *okTable) take(l *lua.LState) *lua.LTable {
	t := o.spare
	if t == nil {
		t = wrapped(l, "ok", lua.LString("OK"))
	}
	o.spare, o.lent = nil, t
	return t
}

// reclaim needs the run to have ended, and to have kept nothing.
func (o *okTable) reclaim() {
	if o.lent != nil && isPlainOK(o.lent) {
		o.spare = o.lent
	}
	o.lent = nil
}

func isPlainOK(t *lua.LTable) bool {
	return t.Metatable == lua.LNil && luavm.Slots(t) == 0 && luavm.Fields(t) == 1 && t.RawGetString("ok") == lua.LString("OK")
}

// A decoder converts a reply into Lua values.
type decoder struct {
	l     *lua.LState
	rest  string
	resp3 bool
	left  int // values that are announced and not yet read
	boxes luavm.Boxes
}

func (d *decoder) value() lua.LValue {
	kind, text, n, rest := CutToken(d.rest)
	d.rest, d.left = rest, d.left-1+n
	switch l := d.l; kind {
	case '$':
		return d.text(text)
	case ':':
		return integer(text)
	case '+':
		return wrapped(l, "ok", lua.LString(text))
	case '-':
		return errorTable(l, text)
	case ',':
		f, _ := strconv.ParseFloat(text, 64)
		return wrapped(l, "double", lua.LNumber(f))
	case '=':
		format, text, _ := strings.Cut(text, ":")
		verbatim := wrapped(l, "string", lua.LString(text))
		verbatim.RawSetString("format", lua.LString(format))
		return wrapped(l, "verbatim_string", verbatim)
	case '*':
		array := l.CreateTable(n, 0)
		for i := range n {
			array.RawSetInt(i+1, d.value())
		}
		return array
	case '%':
		d.left += n
		return wrapped(l, "map", d.entries(n, d.value))
	case '~':
		return wrapped(l, "set", d.entries(n, func() lua.LValue { return lua.LTrue }))
	}
	if d.resp3 {
		return lua.LNil
	}
	return lua.LFalse
}

func (d *decoder) text(s string) lua.LValue {
	if len(d.boxes) == 0 {
		d.boxes = make(luavm.Boxes, min(1+d.left, 32))
	}
	return d.boxes.Box(s)
}

func (d *decoder) entries(n int, value func() lua.LValue) *lua.LTable {
	t := d.l.CreateTable(0, n)
	for range n {
		t.RawSet(d.value(), value())
	}
	return t
}

// fill puts a run's keys and arguments in two empty tables.
func fill(keyTable, argTable *lua.LTable, keys, args []string) {
	boxes := make(luavm.Boxes, len(keys)+len(args))
	for i, key := range keys {
		keyTable.RawSetInt(i+1, boxes.Box(key))
	}
	for i, arg := range args {
		argTable.RawSetInt(i+1, boxes.Box(arg))
	}
}

// stringOf returns a string or a number as text, and "" for anything else.
func stringOf(v lua.LValue) string {
	s, _ := luavm.ToString(v)
	return s
}
