package list

import (
	"math"
	"unsafe"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/heap"
)

// large is a list in chunks, none of them empty.
type large struct {
	chunks window[chunk]
	// first is the position of the first element. Positions count on through the chunks, and an edit at an end changes
	// no other element's. They may wrap around, so only their differences mean anything.
	first  int
	count  int
	bytes  int64  // the heap that the chunks hold, the spare included
	spare  *chunk // the last to be emptied, so that a queue, or a stack at the edge of a chunk, allocates nothing
	shared bool   // another list may be reading the directory
}

// roomy is the load below which a chunk is worth growing or merging. Above it, moving the chunk would buy little room.
const roomy = maxBytes * 3 / 4

var chunkSize = int64(heap.Round(int(unsafe.Sizeof(chunk{}))))

func (l *large) chunkAt(end End) *chunk {
	if end == Left {
		return &l.chunks.buf[l.chunks.lo]
	}
	return &l.chunks.buf[len(l.chunks.buf)-1]
}

// locate returns the chunk that has the i-th element, and the element's index there. For i == l.count, that is the end
// of the last chunk.
func (l *large) locate(i int) (n, within int) {
	chunks := l.chunks.items()
	for span := len(chunks); span > 1; span -= span / 2 {
		if chunks[n+span/2].start-l.first <= i {
			n += span / 2
		}
	}
	return n, i - (chunks[n].start - l.first)
}

// at returns a view of the i-th element.
func (l *large) at(i int) string {
	n, i := l.locate(i)
	c := &l.chunks.items()[n]
	place := c.seek(i)
	return c.next(&place)
}

// walk yields views of the elements with their indexes, beginning at an end.
func (l *large) walk(from End, yield func(int, string) bool) {
	chunks := l.chunks.items()
	for n := range chunks {
		if from == Right {
			n = len(chunks) - 1 - n
		}
		if c := &chunks[n]; !c.walk(from, c.start-l.first, yield) {
			return
		}
	}
}

// read fills out with the elements from the i-th on, valid for good. The short ones of a chunk share one copy.
func (l *large) read(i int, out []string) {
	for n, i := l.locate(i); len(out) > 0; n, i = n+1, 0 {
		c := &l.chunks.items()[n]
		sizes := c.sizes.items()[i:min(c.len(), i+len(out))]
		at := c.seek(i)
		data, long := string(c.data.items()[at.data:][:c.extent(sizes).data]), c.long.items()[at.long:]
		for j, size := range sizes {
			if size == longMark {
				out[j], long = long[0], long[1:]
			} else if size > 0 {
				out[j], data = data[:size], data[size:]
			}
		}
		out = out[len(sizes):]
	}
}

func (l *large) push(rec *change.Recorder, end End, elements ...string) {
	l.unshare()
	if rec != nil {
		for _, s := range elements {
			rec.Redo(change.Change{Op: opPush.at(end), A: s})
		}
		rec.Undo(change.Change{Op: opDrop.at(end), N: int64(len(elements))})
	}
	for i, s := range elements {
		if l.count == 0 || !l.chunkAt(end).hasRoom(end, s) {
			l.makeRoom(end, s, elements[i+1:])
		}
		c := l.chunkAt(end)
		held := c.held
		c.push(end, own(s))
		l.bytes += c.held - held
		l.moved(end, c, 1)
	}
}

// moved counts n elements that were added to c at an end of the list, or removed if n is negative.
func (l *large) moved(end End, c *chunk, n int) {
	if l.count += n; end == Left {
		l.first -= n
		c.start = l.first
	}
}

// makeRoom makes it possible to push s, and the short elements that come next. Spare room is a small share of the list,
// so a long list allocates whole chunks and never moves them.
func (l *large) makeRoom(end End, s string, next []string) {
	coming := 0
	for _, s := range next[:min(len(next), maxCount)] {
		if coming >= maxBytes || len(s) >= longMark {
			break
		}
		coming += len(s)
	}
	coming += coming / 7 // an eighth of the room may go to the other end
	if l.count == 0 || l.chunkAt(end).load()+min(len(s), longMark) > roomy {
		l.addChunk(end)
	}
	c := l.chunkAt(end)
	l.bytes -= c.size()
	c.reserve(end, l.chunks.len() == 1, s, max(coming, int(min(l.bytes/32, maxBytes))))
	l.bytes += c.size()
}

func (l *large) addChunk(end End) {
	if l.count > 0 {
		l.fit(l.chunkAt(end))
	}
	l.chunks.reserve(growth{end, true, math.MaxInt}, 1, 0)
	c := &l.chunks.extend(end, 1)[0]
	if l.spare != nil {
		*c, *l.spare = *l.spare, chunk{}
	}
	c.start = l.first + l.count
}

func (l *large) fit(c *chunk) {
	l.bytes -= c.size()
	c.fit()
	l.bytes += c.size()
}

// pop removes an element, and returns it valid for good.
func (l *large) pop(rec *change.Recorder, end End) string {
	l.unshare()
	c := l.chunkAt(end)
	held := c.held
	s := keep(c.pop(end))
	l.bytes += c.held - held
	l.moved(end, c, -1)
	if c.len() == 0 {
		l.dropChunk(end)
	}
	l.shrink()
	if rec != nil {
		rec.Redo(change.Change{Op: opDrop.at(end), N: 1})
		rec.Undo(change.Change{Op: opPush.at(end), A: s})
	}
	return s
}

// drop removes n elements from an end.
func (l *large) drop(rec *change.Recorder, end End, n int) {
	if n == 0 {
		return
	}
	l.unshare()
	if rec != nil {
		rec.Redo(change.Change{Op: opDrop.at(end), N: int64(n)})
		left := n
		l.walk(end, func(_ int, s string) bool {
			rec.Undo(change.Change{Op: opPush.at(end), A: keep(s)})
			left--
			return left > 0
		})
	}
	for n > 0 {
		c := l.chunkAt(end)
		count, held := min(n, c.len()), c.held
		n -= count
		l.moved(end, c, -count)
		if count == c.len() && n > 0 {
			l.dropChunk(end)
			continue
		}
		for range count {
			c.pop(end)
		}
		if l.bytes += c.held - held; c.len() == 0 {
			l.dropChunk(end)
		}
	}
	l.shrink()
}

// dropChunk removes the chunk at an end. An empty one becomes the spare.
func (l *large) dropChunk(end End) {
	c := &l.chunks.cut(end, 1)[0]
	if c.len() == 0 {
		if l.spare == nil {
			l.spare = new(chunk)
			l.bytes += chunkSize
		}
		*c, *l.spare = *l.spare, *c
	}
	l.bytes -= c.size()
	*c = chunk{}
	l.fitChunks()
}

func (l *large) fitChunks() {
	if cap(l.chunks.buf) > 4*max(l.chunks.len(), 1) {
		l.chunks.fit()
	}
}

// shrink gives back the room of a list that has become short. In a longer one, the ends' room is a small share.
func (l *large) shrink() {
	const tolerated = 1 << 10
	if l.chunks.len() > 2 || l.count == 0 {
		return
	}
	var needed, held int64
	chunks := l.chunks.items()
	for i := range chunks {
		needed, held = needed+int64(chunks[i].load()), held+chunks[i].held
	}
	if l.bytes-held <= 4*needed+tolerated+held/8 {
		return
	}
	if l.spare != nil {
		l.bytes -= l.spare.size() + chunkSize
		l.spare = nil
	}
	for i := range chunks {
		l.fit(&chunks[i])
	}
}
