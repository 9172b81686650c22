package heap

import (
	"math"
	"reflect"
)

// The shape of the runtime's maps: a header, then one group of slots or a directory of tables of groups.
const (
	mapHeader     = 16 + 4*wordSize
	tableHeader   = 8 + 3*wordSize
	groupControl  = 8
	groupSlots    = 8
	maxTableSlots = 1024
	maxTableLoad  = maxTableSlots * 7 / 8
	maxInlineSize = 128 // a larger key or value is allocated apart from its slot
)

// A mapLayout estimates a map's own memory from its length. The runtime does not reveal a map's capacity, so room
// left by deletions or by a generous size hint is missed.
type mapLayout struct {
	typ        reflect.Type
	key, value *plan
	groupSize  uintptr
	pointers   bool
	apart      int64 // bytes per entry outside its slot
}

func newMapLayout(t reflect.Type, key, value *plan) *mapLayout {
	l := &mapLayout{typ: t, key: key, value: value}
	inSlot := func(t reflect.Type, p *plan) reflect.Type {
		if p.size <= maxInlineSize {
			return t
		}
		l.apart += object(p.size, p.pointers)
		return reflect.PointerTo(t)
	}
	slot := reflect.StructOf([]reflect.StructField{
		{Name: "Key", Type: inSlot(t.Key(), key)},
		{Name: "Value", Type: inSlot(t.Elem(), value)},
	})
	l.groupSize, l.pointers = groupControl+groupSlots*slot.Size(), hasPointers(slot)
	return l
}

// bytes returns the memory of a map of n entries, without what its keys and values point to.
func (l *mapLayout) bytes(n int) int64 {
	total := int64(Round(mapHeader)) + int64(n)*l.apart
	if n == 0 {
		return total
	}
	if n <= groupSlots {
		return total + object(l.groupSize, l.pointers)
	}
	slots := 2 * groupSlots
	for slots < maxTableSlots && n > slots*7/8 {
		slots *= 2
	}
	table := object(uintptr(slots/groupSlots)*l.groupSize, l.pointers) + int64(Round(tableHeader)+wordSize)
	return total + int64(expectedTables(n)*float64(table))
}

// expectedTables returns how many tables hold n entries. Each splits when it is full, and since keys fall at random,
// some do so before the average table is full and some after.
func expectedTables(n int) float64 {
	if n <= maxTableLoad {
		return 1
	}
	tables, load := 2.0, float64(n)/2
	for load > maxTableLoad*1.5 {
		tables, load = tables*2, load/2
	}
	split := math.Erfc((maxTableLoad-load)/math.Sqrt(2*load)) / 2
	return tables * (1 + split)
}
