package luavm

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// This file reads, and never writes, what gopher-lua does not export.

// frame is an active call. The zero frame lies beyond the outermost.
type frame struct {
	proto     *lua.FunctionProto // nil for a Go function
	pc        int                // of the instruction being run; -1 before the first
	tailCalls int
}

// frames yields the calls of l, innermost first.
func frames(l *lua.LState) func(yield func(frame) bool) {
	return func(yield func(frame) bool) {
		for at := innermost(l); !at.IsNil(); at = at.Elem().FieldByName("Parent") {
			call := at.Elem()
			if !yield(frame{
				proto:     (*lua.LFunction)(call.FieldByName("Fn").UnsafePointer()).Proto,
				pc:        int(call.FieldByName("Pc").Int()) - 1,
				tailCalls: int(call.FieldByName("TailCall").Int()),
			}) {
				return
			}
		}
	}
}

var (
	arrayField, _   = reflect.TypeFor[lua.LTable]().FieldByName("array")
	frameField, _   = reflect.TypeFor[lua.LState]().FieldByName("currentFrame")
	resultsField, _ = frameField.Type.Elem().FieldByName("NRet")
)

func innermost(l *lua.LState) reflect.Value {
	return reflect.ValueOf(l).Elem().Field(frameField.Index[0])
}

// ResultsUnused reports whether the running Go function was called as a statement, so that it need not build its results.
func ResultsUnused(l *lua.LState) bool {
	return innermost(l).Elem().Field(resultsField.Index[0]).Int() == 0
}

// slots returns the length of t's array part, nils included. The library keeps
// every key from 1 to lua.MaxArrayIndex there, and fills the gaps.
func slots(t *lua.LTable) int { return reflect.ValueOf(t).Elem().Field(arrayField.Index[0]).Len() }
