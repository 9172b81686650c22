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
	placesField  = field(reflect.TypeFor[lua.LTable](), "k2i", "map[lua.LValue]int")
	namedField   = field(reflect.TypeFor[lua.LTable](), "strdict", "map[string]lua.LValue")
	othersField  = field(reflect.TypeFor[lua.LTable](), "dict", "map[lua.LValue]lua.LValue")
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

// peek returns a field of t whose type is T.
func peek[T any](t *lua.LTable, offset uintptr) T {
	return *(*T)(unsafe.Add(unsafe.Pointer(t), offset))
}

func part(t *lua.LTable, offset uintptr) []lua.LValue { return peek[[]lua.LValue](t, offset) }

// Slots returns the length of t's array part, nils included. The library keeps
// every key from 1 to lua.MaxArrayIndex there, and fills the gaps.
func Slots(t *lua.LTable) int { return len(part(t, arrayField.Offset)) }

// Fields returns how many keys t lists outside its array part. The library never takes a removed key off that list.
func Fields(t *lua.LTable) int { return len(part(t, keysField.Offset)) }

// liveFields returns how many of those have a value.
func liveFields(t *lua.LTable) int {
	return len(peek[map[string]lua.LValue](t, namedField.Offset)) + len(peek[map[lua.LValue]lua.LValue](t, othersField.Offset))
}

func isListed(t *lua.LTable, key lua.LValue) bool {
	_, listed := peek[map[lua.LValue]int](t, placesField.Offset)[key]
	return listed
}

// Items returns t[1], t[2] and so on up to the first nil, as a view that is valid until t changes.
func Items(t *lua.LTable) []lua.LValue {
	items := part(t, arrayField.Offset)
	if end := slices.IndexFunc(items, func(v lua.LValue) bool { return v == lua.LNil }); end >= 0 {
		return items[:end]
	}
	return items
}
