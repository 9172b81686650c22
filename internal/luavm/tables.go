package luavm

import (
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openTable() {
	vm.Define("table", vm.newLibrary(library{
		"concat": tableConcat, "insert": tableInsert, "remove": tableRemove, "sort": tableSort,
		"maxn": tableMaxN, "foreach": tableForEach, "foreachi": tableForEachItem,
		"getn": func(l *lua.LState) int { return push(l, lua.LNumber(checkTable(l).Len())) },
		"setn": func(l *lua.LState) int { return raise(l, "'setn' is obsolete") },
	}))
}

func tableConcat(l *lua.LState) int {
	separator, t := optional(l, 2, checkString, ""), checkTable(l)
	first, last := optional(l, 3, checkInt, 1), optional(l, 4, checkInt, t.Len())
	out := buffer{l: l}
	for i := first; i <= last; i++ {
		item := rawGet(t, lua.LNumber(i))
		s, ok := ToString(item)
		if !ok {
			raise(l, "invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		if out.add(s); i < last {
			out.add(separator)
		}
	}
	return out.push()
}

func tableInsert(l *lua.LState) int {
	t, value := checkWritable(l), l.Get(-1)
	end := t.Len() + 1
	position := end
	if l.GetTop() == 3 {
		position = checkInt(l, 2)
	} else if l.GetTop() != 2 {
		raise(l, "wrong number of arguments to 'insert'")
	}
	if 1 <= position && position < end {
		t.Insert(position, value)
		absorb(t)
		return 0
	}
	m := meter{l: l}
	for i := end; i > position; i-- {
		m.work(1)
		rawSet(l, t, lua.LNumber(i), rawGet(t, lua.LNumber(i-1)))
	}
	rawSet(l, t, lua.LNumber(position), value)
	return 0
}

func tableRemove(l *lua.LState) int {
	t := checkWritable(l)
	n := t.Len()
	if position := optional(l, 2, checkInt, n); 1 <= position && position <= n {
		removed := t.Remove(position)
		if isSparse(l, t) {
			t.RawSetInt(Slots(t)+1, lua.LNil)
		}
		return push(l, removed)
	}
	return 0
}

func tableSort(l *lua.LState) int {
	t, custom, m := checkWritable(l), optional(l, 2, checkFunction, nil), meter{l: l}
	items := make([]lua.LValue, t.Len())
	spend(l, int64(len(items))*slotSize)
	for i := range items {
		items[i] = t.RawGetInt(i + 1)
	}
	less := func(a, b lua.LValue) bool {
		if m.work(16); custom != nil {
			return lua.LVAsBool(apply(l, custom, a, b))
		}
		return lessThan(l, a, b)
	}
	quicksort(l, items, less)
	for i, item := range items {
		rawSet(l, t, lua.LNumber(i+1), item)
	}
	return 0
}

// lessThan is the < operator, with Lua's words for what cannot be compared.
func lessThan(l *lua.LState, a, b lua.LValue) bool {
	if a.Type() != b.Type() {
		throw(l, "attempt to compare "+a.Type().String()+" with "+b.Type().String())
	}
	if !lua.LVCanConvToString(a) && l.GetMetaField(a, "__lt") == lua.LNil {
		throw(l, "attempt to compare two "+a.Type().String()+" values")
	}
	return l.LessThan(a, b)
}

// quicksort partitions around the median of three, as Lua's sort does, so that
// items that compare equal end in the order they would in Redis.
func quicksort(l *lua.LState, items []lua.LValue, less func(a, b lua.LValue) bool) {
	order := func(i, j int) bool {
		swap := less(items[j], items[i])
		if swap {
			items[i], items[j] = items[j], items[i]
		}
		return swap
	}
	for len(items) > 1 {
		last, middle := len(items)-1, (len(items)-1)/2
		if order(0, last); last == 1 {
			return
		}
		if !order(0, middle) {
			order(middle, last)
		}
		if last == 2 {
			return
		}
		items[middle], items[last-1] = items[last-1], items[middle]
		pivot := partition(l, items, less)
		smaller, larger := items[:pivot], items[pivot+1:]
		if len(smaller) >= len(larger) {
			smaller, larger = larger, smaller
		}
		quicksort(l, smaller, less)
		items = larger
	}
}

// partition splits items around the last but one, and returns where that ends up.
func partition(l *lua.LState, items []lua.LValue, less func(a, b lua.LValue) bool) int {
	home := len(items) - 2
	item := func(i int) lua.LValue {
		if i < 0 || i >= len(items) {
			raise(l, "invalid order function for sorting")
		}
		return items[i]
	}
	for pivot, i, j := items[home], 1, home-1; ; i, j = i+1, j-1 {
		for less(item(i), pivot) {
			i++
		}
		for less(pivot, item(j)) {
			j--
		}
		if j < i {
			items[home], items[i] = items[i], items[home]
			return i
		}
		items[i], items[j] = items[j], items[i]
	}
}

func tableMaxN(l *lua.LState) int {
	var largest lua.LNumber
	for key := range entries(l, checkTable(l)) {
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return push(l, largest)
}

func tableForEach(l *lua.LState) int {
	t, fn := checkTable(l), checkFunction(l, 2)
	for key, value := range entries(l, t) {
		if result := apply(l, fn, key, value); result != lua.LNil {
			return push(l, result)
		}
	}
	return 0
}

func tableForEachItem(l *lua.LState) int {
	t, fn := checkTable(l), checkFunction(l, 2)
	for i := range t.Len() {
		if result := apply(l, fn, lua.LNumber(i+1), t.RawGetInt(i+1)); result != lua.LNil {
			return push(l, result)
		}
	}
	return 0
}
