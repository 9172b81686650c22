package heap

import (
	"reflect"
	"sync"
	"time"
)

// A plan lists the places in a type that lead to more memory. Nested structs are flattened into it.
type plan struct {
	size     uintptr
	pointers bool // as the collector sees it: funcs and channels count, though no step follows them
	steps    []step
	layout   *mapLayout // of a map type
}

type step struct {
	kind   reflect.Kind
	offset uintptr
	elem   *plan        // the element of a string, slice, array or pointer; a map's own plan
	count  int          // of an array
	typ    reflect.Type // of an interface
}

// flat reports whether the plan leads only to strings and to slices of pointer-free elements.
func (p *plan) flat() bool {
	for _, s := range p.steps {
		if s.kind != reflect.String && (s.kind != reflect.Slice || s.elem.pointers) {
			return false
		}
	}
	return true
}

// A planner builds each type's plan once. Interfaces bring it new types at any time; a plan that has been returned
// never changes.
type planner struct {
	mu    sync.Mutex
	plans map[reflect.Type]*plan
}

func (pl *planner) planFor(t reflect.Type) *plan {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	return pl.build(t)
}

// build registers a plan before filling in its steps, which ends the descent into a recursive type.
func (pl *planner) build(t reflect.Type) *plan {
	if p, ok := pl.plans[t]; ok {
		return p
	}
	p := &plan{size: t.Size(), pointers: hasPointers(t)}
	pl.plans[t] = p
	if t.Kind() == reflect.Map {
		p.layout = newMapLayout(t, pl.build(t.Key()), pl.build(t.Elem()))
	}
	p.steps = pl.appendSteps(nil, t, 0)
	return p
}

func (pl *planner) appendSteps(steps []step, t reflect.Type, offset uintptr) []step {
	// Time zones are shared by the whole program, and initialize themselves lazily.
	if !hasPointers(t) || t == reflect.TypeFor[*time.Location]() {
		return steps
	}
	s := step{kind: t.Kind(), offset: offset}
	switch s.kind {
	case reflect.Struct:
		for field := range t.Fields() {
			steps = pl.appendSteps(steps, field.Type, offset+field.Offset)
		}
		return steps
	case reflect.String:
		s.elem = pl.build(reflect.TypeFor[byte]())
	case reflect.Pointer, reflect.Slice:
		s.elem = pl.build(t.Elem())
	case reflect.Array:
		s.elem, s.count = pl.build(t.Elem()), t.Len()
	case reflect.Map:
		s.elem = pl.build(t)
	case reflect.Interface:
		s.typ = t
	default:
		return steps
	}
	return append(steps, s)
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type) {
				return true
			}
		}
		return false
	case reflect.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case reflect.String, reflect.Slice, reflect.Pointer, reflect.Map, reflect.Interface,
		reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	default:
		return false
	}
}
