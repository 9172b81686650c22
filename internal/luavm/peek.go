package luavm

import (
	"reflect"
	"slices"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// This file reads, and never writes, what gopher-lua does not export. A program's go.mod may choose another version
// of that, so each field that is read by its offset is checked for its type as the program starts.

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
	arrayField   = field(reflect.TypeFor[lua.LTable](), "array", "[]lua.LValue")
	keysField    = field(reflect.TypeFor[lua.LTable](), "keys", "[]lua.LValue")
	frameField   = field(reflect.TypeFor[lua.LState](), "currentFrame", "*lua.callFrame")
	resultsField = field(frameField.Type.Elem(), "NRet", "int")
)

// field panics unless the struct itself, and not one that it embeds, has a field of that name and type.
func field(of reflect.Type, name, typeName string) reflect.StructField {
	f, _ := of.FieldByName(name)
	if len(f.Index) != 1 || f.Type.String() != typeName {
		panic("seawall: this version of github.com/yuin/gopher-lua is not supported: " + of.String() + " has no field " + name + " " + typeName)
	}
	return f
}

func innermost(l *lua.LState) reflect.Value {
	return reflect.ValueOf(l).Elem().Field(frameField.Index[0])
}

// ResultsUnused reports whether the running Go function was called as a statement, so that it need not build its results.
func ResultsUnused(l *lua.LState) bool {
	call := *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(l), frameField.Offset))
	return *(*int)(unsafe.Add(call, resultsField.Offset)) == 0
}

// part returns a field of t whose type is []lua.LValue.
func part(t *lua.LTable, offset uintptr) []lua.LValue {
	return *(*[]lua.LValue)(unsafe.Add(unsafe.Pointer(t), offset))
}

// Slots returns the length of t's array part, nils included. The library keeps
// every key from 1 to lua.MaxArrayIndex there, and fills the gaps.
func Slots(t *lua.LTable) int { return len(part(t, arrayField.Offset)) }

// Fields returns how many keys t has ever had outside its array part.
func Fields(t *lua.LTable) int { return len(part(t, keysField.Offset)) }

// Items returns t[1], t[2] and so on up to the first nil, as a view that is valid until t changes.
func Items(t *lua.LTable) []lua.LValue {
	items := part(t, arrayField.Offset)
	if end := slices.IndexFunc(items, func(v lua.LValue) bool { return v == lua.LNil }); end >= 0 {
		return items[:end]
	}
	return items
}
