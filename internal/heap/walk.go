package heap

import (
	"reflect"
	"unsafe"
)

// Pointer-free objects below this size are counted at each reference: looking them up would cost more than the
// rare repeat is worth.
const minSharedSize = 128

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

type interfaceHeader struct {
	typ, data unsafe.Pointer
}

// A task is a run of values still to scan, or the entries of the map at data.
type task struct {
	data    unsafe.Pointer
	plan    *plan
	count   int
	entries bool
}

// A walker visits each object once. What a reference leads to goes on a work list, so the goroutine's stack grows
// only with the nesting of types, never with the depth of data.
//
// Invariant: each unsafe.Pointer that is scanned points to a live value of the plan's type.
type walker struct {
	planner *planner
	dynamic map[reflect.Type]*plan // spares the planner's lock
	cursors map[*plan]*cursor
	seen    seen
	todo    []task
	total   int64
}

// A cursor holds addressable copies of a map and of one of its entries.
type cursor struct {
	m, key, value reflect.Value
}

func newWalker(pl *planner) *walker {
	return &walker{planner: pl, dynamic: map[reflect.Type]*plan{}, cursors: map[*plan]*cursor{}}
}

func (w *walker) measure(root unsafe.Pointer, p *plan) int64 {
	w.seen.reset()
	w.follow(root, p, 1, 1)
	w.total = 0 // the root itself is the caller's to count
	for len(w.todo) > 0 {
		last := len(w.todo) - 1
		t := w.todo[last]
		w.todo[last], w.todo = task{}, w.todo[:last]
		if t.entries {
			w.scanMap(t.data, t.plan)
		} else {
			w.scanRun(t.data, t.plan, t.count)
		}
	}
	return w.total
}

func (w *walker) scanRun(data unsafe.Pointer, p *plan, count int) {
	for i := range uintptr(count) {
		w.scan(unsafe.Add(data, i*p.size), p)
	}
}

// scan follows the references in one value. It keeps no pointer to the value, which may be a cursor's copy.
func (w *walker) scan(base unsafe.Pointer, p *plan) {
	for i := range p.steps {
		s := &p.steps[i]
		at := unsafe.Add(base, s.offset)
		switch s.kind {
		case reflect.String:
			str := *(*string)(at)
			w.follow(unsafe.Pointer(unsafe.StringData(str)), s.elem, len(str), len(str))
		case reflect.Slice:
			h := (*sliceHeader)(at)
			w.follow(h.data, s.elem, h.len, h.cap)
		case reflect.Pointer:
			w.follow(*(*unsafe.Pointer)(at), s.elem, 1, 1)
		case reflect.Array:
			w.scanRun(at, s.elem, s.count)
		case reflect.Map:
			w.followMap(*(*unsafe.Pointer)(at), s.elem)
		default:
			w.followInterface(at, s.typ)
		}
	}
}

// follow counts an array of capacity elements and queues the first length of them. The rest are left unread, as an
// append elsewhere may be writing there. Of an array met before, only the new part is counted and queued.
func (w *walker) follow(data unsafe.Pointer, p *plan, length, capacity int) {
	size := uintptr(capacity) * p.size
	if data == nil || size == 0 {
		return
	}
	if !p.pointers && size < minSharedSize {
		w.total += object(size, false)
		return
	}
	lo := uintptr(data)
	hi, end := lo+uintptr(length)*p.size, lo+size
	b := w.seen.at(end, p)
	if b.hi == 0 {
		w.total += object(size, p.pointers)
		b.lo, b.hi = lo, hi
		w.queue(data, p, length)
		return
	}
	if lo < b.lo {
		w.total += object(size, p.pointers) - object(end-b.lo, p.pointers)
		w.queue(data, p, int((b.lo-lo)/p.size))
		b.lo = lo
	}
	if hi > b.hi {
		w.queue(unsafe.Add(data, int(b.hi-lo)), p, int((hi-b.hi)/p.size))
		b.hi = hi
	}
}

func (w *walker) queue(data unsafe.Pointer, p *plan, count int) {
	if len(p.steps) > 0 {
		w.todo = append(w.todo, task{data: data, plan: p, count: count})
	}
}

func (w *walker) followInterface(at unsafe.Pointer, static reflect.Type) {
	h := (*interfaceHeader)(at)
	if h.typ == nil {
		return
	}
	t := reflect.NewAt(static, at).Elem().Elem().Type()
	p := w.dynamic[t]
	if p == nil {
		p = w.planner.planFor(t)
		w.dynamic[t] = p
	}
	// A value that is a single pointer is stored in the interface itself; any other is boxed.
	if p.pointers && p.size == uintptr(wordSize) {
		w.scan(unsafe.Pointer(&h.data), p)
	} else {
		w.follow(h.data, p, 1, 1)
	}
}

func (w *walker) followMap(m unsafe.Pointer, p *plan) {
	if m == nil {
		return
	}
	// No array ends at a map's second byte, so the two kinds of block cannot be confused.
	if b := w.seen.at(uintptr(m)+1, p); b.hi == 0 {
		b.hi = b.end
		w.todo = append(w.todo, task{data: m, plan: p, entries: true})
	}
}

func (w *walker) scanMap(m unsafe.Pointer, p *plan) {
	l, c := p.layout, w.cursors[p]
	if c == nil {
		c = &cursor{reflect.New(l.typ).Elem(), reflect.New(l.typ.Key()).Elem(), reflect.New(l.typ.Elem()).Elem()}
		w.cursors[p] = c
	}
	*(*unsafe.Pointer)(unsafe.Pointer(c.m.UnsafeAddr())) = m
	w.total += l.bytes(c.m.Len())
	if len(l.key.steps)+len(l.value.steps) > 0 {
		for it := c.m.MapRange(); it.Next(); {
			c.key.SetIterKey(it)
			c.value.SetIterValue(it)
			w.scan(unsafe.Pointer(c.key.UnsafeAddr()), l.key)
			w.scan(unsafe.Pointer(c.value.UnsafeAddr()), l.value)
		}
	}
	c.m.SetZero()
	c.key.SetZero()
	c.value.SetZero()
}
