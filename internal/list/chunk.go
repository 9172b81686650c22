package list

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/swar"
)

const (
	// longMark is the length from which an element has an allocation of its own, and stands for such a one in sizes.
	longMark = 255

	// A chunk is full at maxBytes of short elements, at maxCount elements, or with maxLong long ones.
	maxBytes = 8 << 10
	maxCount = 1 << 10
	maxLong  = 1 << 9
)

// A chunk is a run of elements. A short one costs a byte beyond its own, and the n-th is found by adding up bytes that
// lie side by side. A long one never changes or moves, so it is given out without a copy.
type chunk struct {
	sizes  window[byte]   // of each element
	data   window[byte]   // the short elements, end to end
	long   window[string] // the others
	held   int64          // the heap that those take
	start  int            // the position of the first element; see large.first
	shared bool           // another list may be reading the windows' buffers
}

// A cursor is a place between two elements of a chunk: how much of each window lies before it.
type cursor struct{ sizes, data, long int }

func (a cursor) minus(b cursor) cursor {
	return cursor{a.sizes - b.sizes, a.data - b.data, a.long - b.long}
}

// load returns how much of a chunk the elements before a fill, out of maxBytes.
func (a cursor) load() int {
	return max(a.data, a.sizes*(maxBytes/maxCount), a.long*(maxBytes/maxLong))
}

func (c *chunk) len() int { return c.sizes.len() }

func (c *chunk) size() int64 { return int64(c.sizes.size()+c.data.size()+c.long.size()) + c.held }

func (c *chunk) end() cursor { return cursor{c.len(), c.data.len(), c.long.len()} }

func (c *chunk) load() int { return c.end().load() }

func (c *chunk) fit() {
	c.sizes.fit()
	c.data.fit()
	c.long.fit()
}

// extent returns how much of each window the elements with these sizes take.
func (c *chunk) extent(sizes []byte) cursor {
	e := cursor{sizes: len(sizes)}
	if c.long.len() > 0 {
		e.long = bytes.Count(sizes, []byte{longMark})
	}
	for ; len(sizes) >= 8; sizes = sizes[8:] {
		e.data += swar.Sum(binary.LittleEndian.Uint64(sizes))
	}
	for _, size := range sizes {
		e.data += int(size)
	}
	e.data -= e.long * longMark
	return e
}

// seek returns the place before the i-th element.
func (c *chunk) seek(i int) cursor {
	if i <= c.len()/2 {
		return c.extent(c.sizes.items()[:i])
	}
	return c.end().minus(c.extent(c.sizes.items()[i:]))
}

// next returns a view of the element after at, and moves past it.
func (c *chunk) next(at *cursor) string {
	size := int(c.sizes.items()[at.sizes])
	if at.sizes++; size == longMark {
		at.long++
		return c.long.items()[at.long-1]
	}
	at.data += size
	return view(c.data.items()[at.data-size : at.data])
}

// walk yields views of the elements, beginning at an end, with their indexes counted from base. It reports whether
// yield wants more.
func (c *chunk) walk(from End, base int, yield func(int, string) bool) bool {
	sizes, data, long := c.sizes.items(), view(c.data.items()), c.long.items()
	for n := range sizes {
		if from == Right {
			n = len(sizes) - 1 - n
		}
		var s string
		switch size := int(sizes[n]); {
		case size < longMark && from == Left:
			s, data = data[:size], data[size:]
		case size < longMark:
			data, s = data[:len(data)-size], data[len(data)-size:]
		case from == Left:
			s, long = long[0], long[1:]
		default:
			long, s = long[:len(long)-1], long[len(long)-1]
		}
		if !yield(base+n, s) {
			return false
		}
	}
	return true
}

func view(b []byte) string {
	if len(b) == 0 {
		return "" // not a pointer past the block
	}
	return unsafe.String(&b[0], len(b))
}

// keep turns a view of an element into a string that is valid for good.
func keep(view string) string {
	if len(view) >= longMark {
		return view
	}
	return strings.Clone(view)
}

// own turns a caller's string into one that a chunk may store.
func own(s string) string {
	if len(s) >= longMark {
		return strings.Clone(s)
	}
	return s
}

// hasRoom reports whether s can be pushed without moving anything.
func (c *chunk) hasRoom(end End, s string) bool {
	switch {
	case c.shared || c.sizes.room(end) == 0:
		return false
	case len(s) >= longMark:
		return c.long.room(end) > 0
	}
	return c.data.room(end) >= len(s)
}

// reserve makes room for s, and if it has to allocate, for about spare bytes of elements like it.
func (c *chunk) reserve(end End, both bool, s string, spare int) {
	c.unshare()
	count := spare / max(len(s), maxBytes/maxCount)
	if len(s) >= longMark {
		c.long.reserve(growth{end, both, maxLong}, 1, count)
	} else {
		c.data.reserve(growth{end, both, maxBytes}, len(s), spare)
	}
	c.sizes.reserve(growth{end, both, maxCount}, 1, count)
}

// push adds an owned string for which there is room.
func (c *chunk) push(end End, s string) {
	c.sizes.extend(end, 1)[0] = byte(min(len(s), longMark))
	if len(s) < longMark {
		copy(c.data.extend(end, len(s)), s)
		return
	}
	c.long.extend(end, 1)[0] = s
	c.held += int64(heap.Round(len(s)))
}

// pop removes an element, and returns a view of it.
func (c *chunk) pop(end End) string {
	if size := c.sizes.cut(end, 1)[0]; size < longMark {
		return view(c.data.cut(end, int(size)))
	}
	c.unshare() // the slot is cleared
	slot := &c.long.cut(end, 1)[0]
	s := *slot
	*slot = ""
	c.held -= int64(heap.Round(len(s)))
	return s
}

// splice replaces n elements at i, which is none or one, with at most one owned string.
func (c *chunk) splice(i, n int, with ...string) {
	c.unshare()
	at, old := c.seek(i), c.extent(c.sizes.items()[i:i+n])
	if old.long > 0 {
		c.held -= int64(heap.Round(len(c.long.items()[at.long])))
	}
	var (
		short string
		long  []string
	)
	sizes := c.sizes.splice(i, n, len(with))
	for _, s := range with {
		if sizes[0] = byte(min(len(s), longMark)); len(s) < longMark {
			short = s
		} else {
			long = with
			c.held += int64(heap.Round(len(s)))
		}
	}
	copy(c.data.splice(at.data, old.data, len(short)), short)
	copy(c.long.splice(at.long, old.long, len(long)), long)
}

// take appends the elements of src between two places.
func (c *chunk) take(src *chunk, from, to cursor) {
	c.unshare()
	copy(c.sizes.splice(c.len(), 0, to.sizes-from.sizes), src.sizes.items()[from.sizes:])
	copy(c.data.splice(c.data.len(), 0, to.data-from.data), src.data.items()[from.data:])
	copy(c.long.splice(c.long.len(), 0, to.long-from.long), src.long.items()[from.long:])
	for _, s := range src.long.items()[from.long:to.long] {
		c.held += int64(heap.Round(len(s)))
	}
}
