package luavm

import (
	lua "github.com/yuin/gopher-lua"
)

const (
	maxNesting = 200 // of pcall and resume, as in Lua 5.1
	keptSpares = 4
)

// Error is a Lua error that no pcall caught.
type Error struct {
	Value  lua.LValue // what was raised
	Source string     // the chunk of the innermost Lua function; empty if there was none
	Line   int
}

func (e *Error) Error() string { return display(e.Value) }

// Call runs fn and returns its first result, or an *Error. Use it instead of
// L.PCall: it words errors as Lua does, costs little however deep the stack was,
// and ends the coroutines that the run leaves suspended. It is not reentrant.
func (vm *VM) Call(fn lua.LValue, args ...lua.LValue) (lua.LValue, error) {
	l := vm.L
	l.Push(vm.guard)
	l.Push(fn)
	for _, arg := range args {
		l.Push(arg)
	}
	failure := vm.protect(l, len(args)+1, 1)
	vm.endCoroutines()
	if len(vm.spares) > keptSpares {
		clear(vm.spares[keptSpares:])
		vm.spares = vm.spares[:keptSpares]
	}
	if failure != nil {
		return lua.LNil, failure
	}
	result := l.Get(-1)
	l.Pop(1)
	return result, nil
}

// protect calls vm.guard, which lies under n values on l, a state that runs nothing else.
func (vm *VM) protect(l *lua.LState, n, results int) *Error {
	if l.PCall(n, results, nil) == nil {
		return nil
	}
	failure := vm.failure
	vm.failure = nil
	return failure
}

// guarded calls its first argument with the others. It sees an error while the
// frames that raised it are still in place.
func (vm *VM) guarded(l *lua.LState) int {
	defer func() {
		if cause := recover(); cause != nil {
			vm.failure = explain(l, cause)
			// Raising anew closes the upvalues, which a Go panic leaves open. The
			// made-up trace stops the library from building one in quadratic time.
			l.Panic = func(*lua.LState) { panic(&lua.ApiError{Object: lua.LNil, StackTrace: "-"}) }
			l.Error(lua.LString(""), 0)
		}
	}()
	if fn := l.Get(1); fn.Type() != lua.LTFunction && l.GetMetaField(fn, "__call").Type() != lua.LTFunction {
		throw(l, "attempt to call a "+fn.Type().String()+" value")
	}
	l.Call(l.GetTop()-1, lua.MultRet)
	return l.GetTop()
}

// enter records that l waits for callee, and hands the context on.
func (vm *VM) enter(l, callee *lua.LState) {
	if ctx := l.Context(); ctx != nil {
		callee.SetContext(ctx)
	} else {
		callee.RemoveContext()
	}
	vm.callers = append(vm.callers, l)
}

func (vm *VM) leave() { vm.callers = vm.callers[:len(vm.callers)-1] }

// try calls the first of l's values with the others, and replaces them by the
// results, or by nothing if it fails. The end of the context is not caught.
func (vm *VM) try(l *lua.LState) *Error {
	depth, n := len(vm.callers), l.GetTop()
	if depth >= maxNesting {
		l.SetTop(0)
		return &Error{Value: lua.LString("C stack overflow")}
	}
	for len(vm.spares) <= depth {
		// Metamethods recurse on Go's stack, so all depths together must be bounded.
		vm.spares = append(vm.spares, vm.newThread(max(maxFrames>>len(vm.spares), 256)))
	}
	callee := vm.spares[depth]
	callee.SetTop(0)
	callee.Push(vm.guard)
	l.XMoveTo(callee, n)
	vm.enter(l, callee)
	failure := vm.protect(callee, n, lua.MultRet)
	vm.leave()
	heed(l)
	callee.XMoveTo(l, callee.GetTop())
	return failure
}

// heed raises an error if the context of l has ended.
func heed(l *lua.LState) {
	if ctx := l.Context(); ctx != nil {
		select {
		case <-ctx.Done():
			raise(l, "%v", ctx.Err())
		default:
		}
	}
}

func (vm *VM) pcall(l *lua.LState) int {
	checkAny(l, 1)
	failure := vm.try(l)
	if failure == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	// Redis shows an error reply as its text, and any other table with its err field after it.
	if t, ok := failure.Value.(*lua.LTable); ok {
		text := t.RawGetString("err")
		if lua.LVCanConvToString(text) {
			return push(l, lua.LFalse, text)
		}
		return push(l, lua.LFalse, t, text)
	}
	return push(l, lua.LFalse, failure.Value)
}

func (vm *VM) xpcall(l *lua.LState) int {
	handler := checkAny(l, 2)
	l.SetTop(1)
	failure := vm.try(l)
	if failure == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	push(l, handler, failure.Value)
	if vm.try(l) != nil {
		return push(l, lua.LFalse, lua.LString("error in error handling"))
	}
	return push(l, lua.LFalse, l.Get(1))
}
