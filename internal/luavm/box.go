package luavm

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// Box returns lua.LString(*s) without the allocation that the conversion makes, by pointing the interface at s itself.
// *s must not change while a script can still reach the value.
func Box(s *string) lua.LValue {
	var v lua.LValue = lua.LString("")
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(s)
	return v
}
