package list

import "github.com/seawall/seawall/internal/change"

// An edit in the middle of a list changes chunks in place, whatever that does to their loads and positions, and then
// mends the run of chunks that it touched, once.

func (l *large) splice(c *chunk, i, n int, with ...string) {
	l.bytes -= c.size()
	c.splice(i, n, with...)
	l.bytes += c.size()
}

func (l *large) set(rec *change.Recorder, i int, s string) {
	l.unshare()
	if rec != nil {
		rec.Redo(change.Change{Op: opSet, N: int64(i), A: s})
		rec.Undo(change.Change{Op: opSet, N: int64(i), A: keep(l.at(i))})
	}
	n, i := l.locate(i)
	c := &l.chunks.items()[n]
	was := int(c.sizes.items()[i])
	if l.splice(c, i, 1, own(s)); was != min(len(s), longMark) {
		l.mend(n, n+1, 0)
	}
}

// insert puts s at each of these rising indexes, which are those that it then has.
func (l *large) insert(rec *change.Recorder, s string, indexes []int) {
	l.unshare()
	if rec != nil {
		encoded := encodeIndexes(indexes)
		rec.Redo(change.Change{Op: opInsert, A: s, B: encoded})
		rec.Undo(change.Change{Op: opRemove, B: encoded})
	}
	if l.count == 0 {
		l.addChunk(Right)
	}
	s = own(s)
	chunks := l.chunks.items()
	from, within := l.locate(indexes[0])
	n, base := from, indexes[0]-within
	for _, i := range indexes {
		for ; i > base+chunks[n].len(); n++ {
			base += chunks[n].len()
		}
		l.splice(&chunks[n], i-base, 0, s)
	}
	l.mend(from, n+1, len(indexes))
}

// remove takes out the elements at these rising indexes, which are all equal.
func (l *large) remove(rec *change.Recorder, indexes []int) {
	l.unshare()
	if rec != nil {
		encoded := encodeIndexes(indexes)
		rec.Redo(change.Change{Op: opRemove, B: encoded})
		rec.Undo(change.Change{Op: opInsert, A: keep(l.at(indexes[0])), B: encoded})
	}
	chunks := l.chunks.items()
	from, within := l.locate(indexes[0])
	n, base := from, indexes[0]-within
	for gone, i := range indexes {
		i -= gone
		for ; i >= base+chunks[n].len(); n++ {
			base += chunks[n].len()
		}
		l.splice(&chunks[n], i-base, 1)
	}
	l.mend(from, n+1, -len(indexes))
}

// mend restores the invariants after the chunks in [from, to) have gained added elements in all.
func (l *large) mend(from, to, added int) {
	from, to = max(from-1, 0), min(to+1, l.chunks.len())
	start := l.chunks.items()[from].start
	if run := l.chunks.items()[from:to]; !balanced(run) {
		mended := l.rebalance(run)
		copy(l.chunks.splice(from, len(run), len(mended)), mended)
		to = from + len(mended)
		l.fitChunks()
	}
	// The positions on the shorter side give way.
	chunks := l.chunks.items()
	if l.count += added; added != 0 && from < len(chunks)-to {
		l.first, start = l.first-added, start-added
		shift(chunks[:from], -added)
	} else if added != 0 {
		shift(chunks[to:], added)
	}
	for n := from; n < to; n++ {
		c := &chunks[n]
		c.start, start = start, start+c.len()
		if n > 0 && n < len(chunks)-1 && cap(c.data.buf) > c.data.len()*3/2 {
			l.fit(c)
		}
	}
	l.shrink()
}

func shift(chunks []chunk, by int) {
	for i := range chunks {
		chunks[i].start += by
	}
}

// overfull is the load at which a chunk is split. Size classes let pushes take one a little past maxBytes.
const overfull = maxBytes * 5 / 4

func balanced(run []chunk) bool {
	for i := range run {
		if load := run[i].load(); load == 0 || load > overfull || i > 0 && run[i-1].load()+load <= roomy {
			return false
		}
	}
	return true
}

// rebalance returns the run without its empty chunks, with light neighbours merged and overfull chunks split.
func (l *large) rebalance(run []chunk) []chunk {
	mended := make([]chunk, 0, len(run)+1)
	for i := range run {
		c := &run[i]
		l.bytes -= c.size()
		switch last := len(mended) - 1; {
		case c.len() == 0:
		case c.load() > overfull:
			mended = split(mended, c)
		case last >= 0 && mended[last].load()+c.load() <= roomy:
			mended[last].take(c, cursor{}, c.end())
		default:
			mended = append(mended, *c)
		}
	}
	for i := range mended {
		l.bytes += mended[i].size()
	}
	return mended
}

// split appends the elements of c to chunks, in pieces that have room to grow.
func split(chunks []chunk, c *chunk) []chunk {
	for from, to := (cursor{}), (cursor{}); to.sizes < c.len(); from = to {
		for to.sizes < c.len() && to.minus(from).load() < roomy {
			c.next(&to)
		}
		var piece chunk
		piece.take(c, from, to)
		chunks = append(chunks, piece)
	}
	return chunks
}
