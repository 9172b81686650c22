package luavm

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// The library keeps every index below lua.MaxArrayIndex in an array, so that
// t[60000000] = 1 would take a gigabyte. A table in which a write would open a
// wide gap therefore becomes sparse, unless it has a metatable: it gets the
// hidden metatable vm.sparse, through which the interpreter finds indexes in the
// hash part. The array part of a sparse table is not empty and never shrinks,
// and each index in its hash part lies at least two beyond it.

const maxGap = 1024

func keyProblem(key lua.LValue) string {
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		return "table index is NaN"
	} else if key == lua.LNil {
		return "table index is nil"
	}
	return ""
}

// arrayIndex returns key if the library keeps it in a table's array part, or else 0.
func arrayIndex(key lua.LValue) int {
	if n, ok := key.(lua.LNumber); ok && n >= 1 && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n)) {
		return int(n)
	}
	return 0
}

func isSparse(l *lua.LState, t *lua.LTable) bool {
	return t.Metatable != lua.LNil && t.Metatable == owner(l).sparse
}

func rawGet(t *lua.LTable, key lua.LValue) lua.LValue {
	if value := t.RawGet(key); value != lua.LNil || arrayIndex(key) == 0 {
		return value
	}
	return t.RawGetH(key)
}

// rawSet stores under a valid key.
func rawSet(l *lua.LState, t *lua.LTable, key, value lua.LValue) {
	i := arrayIndex(key)
	if i == 0 {
		setField(l, t, key, value)
		return
	}
	n := Slots(t)
	if i-n > maxGap && value != lua.LNil && t.Metatable == lua.LNil {
		t.Metatable = owner(l).sparse
		t.RawSetInt(1, t.RawGetInt(1))
	}
	switch sparse := isSparse(l, t); {
	case sparse && i > n+1:
		setField(l, t, key, value)
	case sparse:
		t.RawSetInt(i, value)
		absorb(t)
	case value != lua.LNil || i < n:
		if i > n {
			spend(l, int64(i-n)*slotSize)
		}
		t.RawSetInt(i, value)
	default: // nils at the end would make # linear
		for ; n > 0 && (n == i || t.RawGetInt(n) == lua.LNil); n-- {
			t.Remove(n)
		}
	}
}

// setField stores in the hash part. Removed keys would take memory and slow every traversal for good, so a table that
// has mostly those is rebuilt. As in Lua only a new key causes that, since a traversal may remove keys but not add one.
func setField(l *lua.LState, t *lua.LTable, key, value lua.LValue) {
	const slack = 256
	if Fields(t) > slack+2*liveFields(t)+Slots(t) && value != lua.LNil && !isListed(t, key) {
		fresh := l.CreateTable(Slots(t), 0)
		for i, item := range part(t, arrayField.Offset) {
			fresh.RawSetInt(i+1, item)
		}
		for _, k := range part(t, keysField.Offset) {
			fresh.RawSetH(k, t.RawGetH(k))
		}
		fresh.Metatable = t.Metatable
		*t = *fresh
	}
	t.RawSetH(key, value)
}

// absorb moves the indexes that continue the array part out of the hash part.
func absorb(t *lua.LTable) {
	for i := Slots(t) + 1; i < lua.MaxArrayIndex; i++ {
		value := t.RawGetH(lua.LNumber(i))
		if value == lua.LNil {
			return
		}
		t.RawSetH(lua.LNumber(i), lua.LNil)
		t.RawSetInt(i, value)
	}
}

// setMetatable sets a script's metatable, or nil. A sparse table must give up its own, and fill its gaps.
func setMetatable(l *lua.LState, t *lua.LTable, meta lua.LValue) {
	if isSparse(l, t) {
		if meta == lua.LNil {
			return
		}
		var indexes []int
		n := Slots(t)
		for key := range entries(l, t) {
			if i := arrayIndex(key); i > n {
				indexes = append(indexes, i)
			}
		}
		spend(l, int64(slices.Max(append(indexes, n))-n)*slotSize)
		for _, i := range indexes {
			t.RawSetInt(i, t.RawGetH(lua.LNumber(i)))
			t.RawSetH(lua.LNumber(i), lua.LNil)
		}
	}
	t.Metatable = meta
}

// next is t.Next, which alone would lose its place if the array part shrank.
func next(l *lua.LState, t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	if i := arrayIndex(key); i > 0 && !isSparse(l, t) {
		if n := Slots(t); n == 0 {
			key = lua.LNil
		} else if i > n {
			key = lua.LNumber(n)
		}
	} else if key != lua.LNil && (i == 0 || i > Slots(t)) && !isListed(t, key) {
		throw(l, "invalid key to 'next'")
	}
	return t.Next(key)
}

// entries yields the fields of t in the order of pairs.
func entries(l *lua.LState, t *lua.LTable) func(yield func(key, value lua.LValue) bool) {
	return func(yield func(key, value lua.LValue) bool) {
		key, value := next(l, t, lua.LNil)
		for key != lua.LNil && yield(key, value) {
			key, value = next(l, t, key)
		}
	}
}
