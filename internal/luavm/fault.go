package luavm

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// throw raises message as it is. Like raise, it does not return.
func throw(l *lua.LState, message string) int {
	l.Error(lua.LString(message), 0)
	return 0
}

// raise raises a message at the position of the running Go function's caller.
func raise(l *lua.LState, format string, args ...any) int {
	return throw(l, frameAt(l, 1).position()+fmt.Sprintf(format, args...))
}

// frameAt returns the call that error's level means: 0 is the running function.
func frameAt(l *lua.LState, level int) frame {
	callers := owner(l).callers
	for {
		for f := range frames(l) {
			if level == 0 {
				return f
			}
			if level -= 1 + f.tailCalls; level < 0 {
				return frame{}
			}
		}
		if len(callers) == 0 {
			return frame{}
		}
		// The guard of this state and the pcall that waits for it are one level.
		l, callers, level = callers[len(callers)-1], callers[:len(callers)-1], level+1
	}
}

func (f frame) line() int { return f.proto.DbgSourcePositions[max(f.pc, 0)] }

func (f frame) position() string {
	if f.proto == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.proto.SourceName, f.line())
}

// operand returns what the source calls operand i of the running instruction,
// such as "local 'x'", or nothing.
func (f frame) operand(i int) string {
	if f.proto != nil {
		for _, note := range f.proto.DbgLocals {
			if note.StartPc == f.pc && note.EndPc == i {
				return note.Name
			}
		}
	}
	return ""
}

// misuse words the error of applying an action to operand i, of the given type.
func (f frame) misuse(action string, i int, kind string) string {
	if name := f.operand(i); name != "" {
		return fmt.Sprintf("%sattempt to %s %s (a %s value)", f.position(), action, name, kind)
	}
	return fmt.Sprintf("%sattempt to %s a %s value", f.position(), action, kind)
}

// explain turns a panic on l into the error that Lua would have raised.
func explain(l *lua.LState, cause any) *Error {
	failure, top := &Error{}, frameAt(l, 0)
	for f := range frames(l) {
		if f.proto != nil {
			failure.Source, failure.Line = f.proto.SourceName, f.line()
			break
		}
	}
	raised, ok := cause.(*lua.ApiError)
	switch {
	case ok:
		failure.Value = raised.Object
		if text, ok := raised.Object.(lua.LString); ok && top.proto != nil {
			failure.Value = lua.LString(reword(l, top, strings.TrimPrefix(string(text), top.position())))
		}
	case cause == "lua callstack overflow" || top.proto != nil && top.pc < 0:
		failure.Value = lua.LString(top.position() + "stack overflow")
	default:
		failure.Value = lua.LString(top.position() + fmt.Sprint(cause))
	}
	return failure
}

// reword translates a message of the library's interpreter, which was running f.
func reword(l *lua.LState, f frame, message string) string {
	words := strings.Fields(message)
	switch {
	case strings.HasPrefix(message, "attempt to index a non-table object("):
		kind, _, _ := strings.Cut(strings.TrimPrefix(words[5], "object("), ")")
		if f.proto.Code[f.pc]>>26 == uint32(lua.OP_SELF) {
			return f.misuse("index", 1, kind)
		}
		return f.misuse("index", 0, kind)
	case message == "attempt to call a non-function object":
		return f.misuse("call", 0, registerType(l, f.proto.Code[f.pc]>>18&0xff))
	case strings.HasPrefix(message, "cannot perform "):
		if left := words[5]; left != "number" {
			return f.misuse(arithmetic, 0, left)
		}
		return f.misuse(arithmetic, 1, words[7])
	case message == "__unm undefined":
		return f.misuse(arithmetic, 0, registerType(l, f.proto.Code[f.pc]&0x1ff))
	case message == "__len undefined":
		return f.misuse("get length of", 0, registerType(l, f.proto.Code[f.pc]&0x1ff))
	case strings.HasPrefix(message, "attempt to compare ") && words[3] == words[5]:
		message = "attempt to compare two " + words[3] + " values"
	case message == "registry overflow":
		message = "stack overflow"
	case message == "too many recursions in gettable":
		message = "loop in gettable"
	}
	return f.position() + message
}

// registerType returns the type of the value in a register of the running function.
func registerType(l *lua.LState, index uint32) string {
	if value := l.Get(int(index) + 1); value != nil {
		return value.Type().String()
	}
	return "nil"
}
