package luavm

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCoroutines   = 10000 // created in one run and not finished
	coroutineFrames = 1000
)

// coroutine runs on a goroutine of its own: the library's coroutines corrupt
// their state when they yield from a metamethod or an iterator. Values pass in
// both directions on top of the thread's stack.
type coroutine struct {
	resume  func() (struct{}, bool)
	stop    func()
	yield   func(struct{}) bool
	status  string
	failure *Error
}

func (vm *VM) openCoroutine() {
	vm.Define("coroutine", vm.newLibrary(library{
		"create": func(l *lua.LState) int { return push(l, vm.newCoroutine(l)) },
		"status": func(l *lua.LState) int { return push(l, lua.LString(vm.status(checkThread(l)))) },
		"resume": vm.coroutineResume, "wrap": vm.coroutineWrap, "yield": vm.coroutineYield,
		"running": func(l *lua.LState) int {
			if vm.running == nil {
				return push(l, lua.LNil)
			}
			return push(l, vm.running)
		},
	}))
}

func checkThread(l *lua.LState) *lua.LState {
	thread, ok := l.Get(1).(*lua.LState)
	if !ok {
		badArgument(l, 1, "coroutine expected")
	}
	return thread
}

func (vm *VM) newCoroutine(l *lua.LState) *lua.LState {
	fn, ok := l.Get(1).(*lua.LFunction)
	if !ok || fn.IsG {
		badArgument(l, 1, "Lua function expected")
	}
	if len(vm.coroutines) == maxCoroutines {
		outOfMemory(l)
	}
	thread, co := vm.newThread(coroutineFrames), &coroutine{status: "suspended"}
	push(thread, vm.guard, fn)
	co.resume, co.stop = iter.Pull(func(yield func(struct{}) bool) {
		co.yield = yield
		co.failure = vm.protect(thread, thread.GetTop()-1, lua.MultRet)
	})
	vm.coroutines[thread] = co
	return thread
}

func (vm *VM) status(thread *lua.LState) string {
	if co, alive := vm.coroutines[thread]; alive {
		return co.status
	}
	return "dead"
}

// endCoroutines unwinds the suspended coroutines. None is inside a pcall, so no Lua code runs.
func (vm *VM) endCoroutines() {
	for thread, co := range vm.coroutines {
		co.stop()
		delete(vm.coroutines, thread)
	}
}

// resume passes the values of l to thread. It leaves on l those that come back, or returns an error value.
func (vm *VM) resume(l, thread *lua.LState) (failure lua.LValue, failed bool) {
	if status := vm.status(thread); status != "suspended" {
		return lua.LString("cannot resume " + status + " coroutine"), true
	}
	if len(vm.callers) >= maxNesting {
		return lua.LString("C stack overflow"), true
	}
	if l.GetTop() > maxValues {
		raise(l, "too many arguments to resume")
	}
	co, outer := vm.coroutines[thread], vm.running
	l.XMoveTo(thread, l.GetTop())
	vm.enter(l, thread)
	vm.setStatus(outer, "normal")
	vm.running, co.status = thread, "running"
	_, suspended := co.resume()
	vm.running, co.status = outer, "suspended"
	vm.setStatus(outer, "running")
	vm.leave()
	if !suspended {
		delete(vm.coroutines, thread)
	}
	if heed(l); co.failure != nil {
		return co.failure.Value, true
	}
	thread.XMoveTo(l, thread.GetTop())
	return lua.LNil, false
}

func (vm *VM) setStatus(thread *lua.LState, status string) {
	if co := vm.coroutines[thread]; co != nil {
		co.status = status
	}
}

func (vm *VM) coroutineResume(l *lua.LState) int {
	thread := checkThread(l)
	l.Remove(1)
	if failure, failed := vm.resume(l, thread); failed {
		return push(l, lua.LFalse, failure)
	}
	l.Insert(lua.LTrue, 1)
	return l.GetTop()
}

func (vm *VM) coroutineWrap(l *lua.LState) int {
	thread := vm.newCoroutine(l)
	return push(l, l.NewFunction(func(l *lua.LState) int {
		if failure, failed := vm.resume(l, thread); failed {
			if message, ok := ToString(failure); ok {
				raise(l, "%s", message)
			}
			l.Error(failure, 0)
		}
		return l.GetTop()
	}))
}

func (vm *VM) coroutineYield(l *lua.LState) int {
	if l != vm.running {
		throw(l, "attempt to yield across metamethod/C-call boundary")
	}
	if !vm.coroutines[l].yield(struct{}{}) {
		throw(l, "the run has ended")
	}
	return l.GetTop()
}
