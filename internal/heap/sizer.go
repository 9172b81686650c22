package heap

import (
	"reflect"
	"sync"
	"unsafe"
)

// maxPooledSlots bounds the scratch memory that one huge value leaves behind.
const maxPooledSlots = 1 << 14

// Sizer returns a function that measures the heap reachable from a T, not counting the T itself, or nil if a T
// leads nowhere. Funcs, channels, unsafe pointers and time zones are not followed.
//
// The function is safe for concurrent use and retains nothing. It reads all that it measures, so nothing may change
// the value meanwhile.
func Sizer[T any]() func(*T) int64 {
	pl := &planner{plans: map[reflect.Type]*plan{}}
	root := pl.planFor(reflect.TypeFor[T]())
	if len(root.steps) == 0 {
		return nil
	}
	if root.flat() {
		return func(v *T) int64 { return measureFlat(unsafe.Pointer(v), root) }
	}
	walkers := &sync.Pool{New: func() any { return newWalker(pl) }}
	return func(v *T) int64 {
		w := walkers.Get().(*walker)
		total := w.measure(unsafe.Pointer(v), root)
		if len(w.seen.slots) <= maxPooledSlots {
			walkers.Put(w)
		}
		return total
	}
}

// measureFlat needs no record of where it has been: a flat type has no cycles, and a fixed number of references.
func measureFlat(base unsafe.Pointer, p *plan) int64 {
	var total int64
	for i := range p.steps {
		s := &p.steps[i]
		at := unsafe.Add(base, s.offset)
		if s.kind == reflect.String {
			total += int64(Round(len(*(*string)(at))))
		} else {
			total += int64(Round((*sliceHeader)(at).cap * int(s.elem.size)))
		}
	}
	return total
}
