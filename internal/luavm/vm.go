// Package luavm makes gopher-lua into the sandboxed Lua 5.1 that Redis has.
//
// The library is mended from outside, in three places. Compile rewrites the
// syntax tree around the constructs that the library miscompiles, and turns the
// operations that it gets wrong or cannot bound into calls of Go functions.
// Every protected call runs on a state of its own, because an error closes all
// the upvalues of the state it occurs in. The standard libraries are replaced.
//
// Only code from Compile may run on a VM: read-only tables rest on the rewrite.
package luavm

import (
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxFrames    = 20000 // of the main state, as in Lua 5.1
	maxRegisters = 1 << 18
)

// VM is a sandboxed Lua state. It is not safe for concurrent use.
type VM struct {
	// L is the main state. Its context, if it has one, ends a run. A Go function
	// must use the state it is given, which is another inside pcall or a coroutine.
	L *lua.LState

	frozen     map[*lua.LTable]struct{}
	blank      *lua.LTable // the hidden metatable of frozen tables that have no other
	sparse     *lua.LTable // the hidden metatable of sparse tables
	stringMeta *lua.LTable // what getmetatable shows for a string
	guard      *lua.LFunction
	failure    *Error        // on its way from guard to protect
	callers    []*lua.LState // the states that wait in pcall or resume, outermost first
	spares     []*lua.LState // the states that pcall uses, by depth
	budget     budget
	random     uint64
	json       jsonSettings
	null       *lua.LUserData             // cjson.null
	coroutines map[*lua.LState]*coroutine // those that are not dead
	running    *lua.LState                // the coroutine, if any
}

type library map[string]lua.LGFunction

// New returns a VM with Redis's libraries, except the one called redis.
func New() *VM {
	l := newState(maxFrames)
	l.G.MainThread = l
	vm := &VM{L: l, frozen: map[*lua.LTable]struct{}{}, blank: l.CreateTable(0, 0)}
	vm.guard = l.NewFunction(vm.guarded)
	l.G.Registry.RawSetInt(1, &lua.LUserData{Value: vm, Metatable: lua.LNil})
	vm.null, vm.coroutines = l.NewUserData(), map[*lua.LState]*coroutine{}
	vm.sparse = vm.newLibrary(library{"__index": func(l *lua.LState) int { return push(l, l.ToTable(1).RawGetH(l.Get(2))) }})
	vm.openBase()
	vm.openString()
	vm.openTable()
	vm.openMath()
	vm.openOS()
	vm.openCoroutine()
	vm.openBit()
	vm.openStruct()
	vm.openMsgpack()
	vm.Define("cjson", vm.newJSON(&vm.json))
	vm.Reset()
	return vm
}

func newState(frames int) *lua.LState {
	return lua.NewState(lua.Options{
		SkipOpenLibs: true, MinimizeStackMemory: true, CallStackSize: frames,
		RegistrySize: 128, RegistryGrowStep: 4096, RegistryMaxSize: maxRegisters,
	})
}

// newThread returns a state that shares the globals of the main one.
func (vm *VM) newThread(frames int) *lua.LState {
	l := newState(frames)
	l.G, l.Env = vm.L.G, vm.L.Env
	return l
}

// owner returns the VM that l belongs to.
func owner(l *lua.LState) *VM {
	return l.G.Registry.RawGetInt(1).(*lua.LUserData).Value.(*VM)
}

func (vm *VM) newLibrary(functions library) *lua.LTable {
	return vm.L.SetFuncs(vm.L.CreateTable(0, len(functions)), functions)
}

// Define adds a global. A table becomes read-only, as by Freeze.
func (vm *VM) Define(name string, value lua.LValue) {
	vm.Freeze(value)
	vm.Set(name, value)
}

// Set changes a global, also after Seal; nil removes it. A table stays writable.
func (vm *VM) Set(name string, value lua.LValue) { vm.L.G.Global.RawSetString(name, value) }

// Freeze makes a table, its metatable and the tables in them read-only to
// scripts, for the life of the VM. Go can still change them.
func (vm *VM) Freeze(value lua.LValue) {
	t, ok := value.(*lua.LTable)
	if !ok || vm.isFrozen(t) {
		return
	}
	if t.Metatable == lua.LNil {
		t.Metatable = vm.blank
	}
	vm.frozen[t] = struct{}{}
	vm.Freeze(t.Metatable)
	t.ForEach(func(_, v lua.LValue) { vm.Freeze(v) })
}

func (vm *VM) isFrozen(t *lua.LTable) bool {
	if t.Metatable == lua.LNil {
		return false
	}
	_, frozen := vm.frozen[t]
	return frozen
}

// Seal makes the globals read-only and the use of a missing one an error.
func (vm *VM) Seal() { vm.Strict(vm.L.G.Global) }

// Strict freezes t and makes reading a missing field the error that a missing global is.
func (vm *VM) Strict(t *lua.LTable) {
	t.Metatable = vm.newLibrary(library{"__index": missingGlobal})
	vm.Freeze(t.Metatable)
	vm.Freeze(t)
}

func missingGlobal(l *lua.LState) int {
	name, ok := ToString(l.Get(2))
	if !ok {
		raise(l, "Second argument to luaProtectedTableError must be a string or number")
	}
	return raise(l, "Script attempted to access nonexistent global variable '%s'", name)
}

// Reset forgets what the last run did: it reseeds math.random, restores
// cjson's settings and renews the allocation budget.
func (vm *VM) Reset() {
	vm.random = rand.Uint64() //nolint:gosec // math.random promises no secrecy
	vm.budget, vm.json = budget{}, defaultJSON()
}
