package list

import (
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

// A window is a sequence with free room on both sides of it: its items are buf[lo:]. The room holds zeros, unless T is
// a byte, so that it keeps nothing alive.
type window[T any] struct {
	buf []T
	lo  int
}

func (w *window[T]) items() []T { return w.buf[w.lo:] }

func (w *window[T]) len() int { return len(w.buf) - w.lo }

// room returns how many items can be added at an end without moving any.
func (w *window[T]) room(end End) int {
	if end == Left {
		return w.lo
	}
	return cap(w.buf) - len(w.buf)
}

// size returns the heap that the window holds.
func (w *window[T]) size() int {
	var item T
	return heap.Round(cap(w.buf) * int(unsafe.Sizeof(item)))
}

// extend adds n items at an end that has room for them, and returns them.
func (w *window[T]) extend(end End, n int) []T {
	if end == Left {
		w.lo -= n
		return w.buf[w.lo : w.lo+n]
	}
	w.buf = w.buf[:len(w.buf)+n]
	return w.buf[len(w.buf)-n:]
}

// cut takes n items off an end, and returns them for the caller to clear.
func (w *window[T]) cut(end End, n int) []T {
	if end == Left {
		w.lo += n
		return w.buf[w.lo-n : w.lo]
	}
	gone := w.buf[len(w.buf)-n:]
	w.buf = w.buf[:len(w.buf)-n]
	return gone
}

// A growth says how to make room at an end.
type growth struct {
	end  End
	both bool // the other end may grow too, and gets some of the room
	most int  // the capacity not to go beyond for the sake of spare room
}

// reserve makes room for n items. If it has to allocate, it adds an eighth of what is needed or spare, whichever is more.
// Either way the room pays for the move.
func (w *window[T]) reserve(g growth, n, spare int) {
	if w.room(g.end) >= n {
		return
	}
	need, buf := w.len()+n, w.buf[:cap(w.buf)]
	if need > len(buf)-len(buf)/8 {
		buf = allocate[T](max(need+need/8, min(need+spare, g.most)))
	}
	behind := 0
	if g.both {
		behind = (len(buf) - need) / 8
	}
	if g.end == Left {
		w.moveTo(buf, len(buf)-w.len()-behind)
	} else {
		w.moveTo(buf, behind)
	}
}

// allocate returns at least n items: all that their size class holds.
func allocate[T any](n int) []T {
	buf := slices.Grow([]T(nil), n)
	return buf[:cap(buf)]
}

// moveTo puts the items at lo in buf, which may be the window's own.
func (w *window[T]) moveTo(buf []T, lo int) {
	hi := lo + copy(buf[lo:], w.items())
	if unsafe.SliceData(buf) == unsafe.SliceData(w.buf) {
		clear(buf[:lo])
		clear(buf[hi:])
	}
	w.buf, w.lo = buf[:hi], lo
}

// fit gives back the room, if that is over a thirty-second of the items and worth a smaller size class.
func (w *window[T]) fit() {
	var item T
	if n := w.len(); cap(w.buf) > n+n/32 && heap.Round((n+1)*int(unsafe.Sizeof(item))) < w.size() || n == 0 {
		w.moveTo(allocate[T](n), 0)
	}
}

// splice replaces the n items at i with m others, and returns those for the caller to fill. It moves the items before
// them or those after, whichever are fewer and have the room.
func (w *window[T]) splice(i, n, m int) []T {
	end := Right
	if i < w.len()-i-n {
		end = Left
	}
	switch extra := m - n; {
	case extra < 0:
		if items := w.items(); end == Left {
			copy(items[-extra:], items[:i])
		} else {
			copy(items[i+m:], items[i+n:])
		}
		clear(w.cut(end, -extra))
	case extra > 0:
		if w.room(end) < extra {
			end = !end
		}
		if need := w.len() + extra; w.room(end) < extra {
			end = Right
			w.moveTo(allocate[T](need+need/16), 0)
		}
		w.extend(end, extra)
		if items := w.items(); end == Left {
			copy(items, items[extra:extra+i])
		} else {
			copy(items[i+m:], items[i+n:])
		}
	}
	return w.items()[i : i+m]
}
