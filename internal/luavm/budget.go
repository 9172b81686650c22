package luavm

import (
	"runtime/metrics"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxAllocation = 256 << 20 // bytes in one string, or in one gap of a table
	maxRun        = 512 << 20 // bytes that a run may allocate and keep
	auditEvery    = 16 << 20
	maxValues     = 8000 // results of one call, as in Lua 5.1
	slotSize      = 16
	tableSize     = 128
)

// budget counts what the libraries allocate for one run. Most of that is soon
// garbage, as in s = s .. x, so a run fails only if the live heap has grown too.
type budget struct {
	spent, audited int64
	heap           uint64 // live bytes at the first audit
}

// spend accounts for an allocation of n bytes that is about to be made.
func spend(l *lua.LState, n int64) {
	b := &owner(l).budget
	if n > maxAllocation {
		outOfMemory(l)
	}
	if b.spent += n; b.spent-b.audited < auditEvery {
		return
	}
	heed(l)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if b.audited == 0 {
		b.heap = live[0].Value.Uint64()
	}
	if b.spent > maxRun && live[0].Value.Uint64() > b.heap+maxRun {
		outOfMemory(l)
	}
	b.audited = b.spent
}

func outOfMemory(l *lua.LState) { throw(l, "not enough memory") }

// buffer builds a string within the budget.
type buffer struct {
	l     *lua.LState
	bytes []byte
}

func (b *buffer) add(s string) {
	if len(b.bytes)+len(s) > maxAllocation {
		outOfMemory(b.l)
	}
	spend(b.l, int64(len(s)))
	b.bytes = append(b.bytes, s...)
}

func (b *buffer) addByte(c byte) { b.add(string([]byte{c})) }

func (b *buffer) push() int { return push(b.l, lua.LString(b.bytes)) }
