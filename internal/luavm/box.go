package luavm

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// Boxes is room for strings as Lua values, which would otherwise be an allocation each. Only Box may use its elements.
type Boxes []string

// Box returns lua.LString(s), and uses up one element. An interface points at a string that never changes, so this one
// can point at that element: it is written only here, and the collector keeps the array for as long as the value.
func (b *Boxes) Box(s string) lua.LValue {
	box := &(*b)[0]
	*box, *b = s, (*b)[1:]
	var v lua.LValue = lua.LString("")
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(box)
	return v
}
