package scripting

import (
	"cmp"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
)

// Error is an error reply with a cause that a Go program can test for.
type Error struct {
	Text  string // beginning with its code
	Cause error  // or nil
}

func (e *Error) Error() string { return e.Text }

// Unwrap gives the reply, and the cause.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{command.Error(e.Text)}
	}
	return []error{command.Error(e.Text), e.Cause}
}

// errorTable returns the Lua form of an error reply.
func errorTable(l *lua.LState, text string) *lua.LTable {
	return wrapped(l, "err", lua.LString(text))
}

// wrapped returns a table with one field, which is how Lua holds the replies that it has no type for.
func wrapped(l *lua.LState, field string, value lua.LValue) *lua.LTable {
	t := l.CreateTable(0, 1)
	t.RawSetString(field, value)
	return t
}

// raise ends a Go function with an error reply. It does not return.
func raise(l *lua.LState, text string) int {
	l.Error(errorTable(l, text), 0)
	return 0
}

// textOf returns the reply for a value that a script has raised.
func textOf(raised lua.LValue) string {
	t, ok := raised.(*lua.LTable)
	if !ok {
		return "ERR " + command.CString(cmp.Or(stringOf(raised), raised.String()))
	}
	return cmp.Or(command.CString(stringOf(t.RawGetString("err"))), "ERR unknown error")
}
