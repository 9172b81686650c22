package evict

import "math"

// An item stands for an entry in an adaptive queue: 44 bits of hash, 4 of credit, and the time of its last known use.
type item uint64

const (
	creditShift = 16
	maxCredit   = 3
)

func (it item) hash() uint64  { return uint64(it) & HashMask }
func (it item) credit() int   { return int(it>>creditShift) & 15 }
func (it item) stamp() uint16 { return uint16(it) }

func (it item) with(credit int, stamp uint16) item {
	return item(it.hash()) | item(credit)<<creditShift | item(stamp)
}

// Above its count of hits and queuedBit, a mark in an adaptive queue holds its line and 28 bits of its position there.
const (
	lineShift = 3
	posShift  = 4
	unvisited = 1
)

// The two lines of an adaptive queue.
const (
	window = iota
	main
)

const (
	maxLooks = 64 // entries passed over for one victim
	unit     = 1 << 24
)

// An adaptiveQueue is the default algorithm. New entries wait in a window, and leave from there unless the ghost shows
// that their key came back sooner than main's next victim has. Main is a CLOCK with credit.
type adaptiveQueue struct {
	finder
	lines [2]deque[item]
	ghost ghost

	target int64  // the window's length, in units
	full   int    // the length after the last eviction
	misses int    // since now advanced
	now    uint16 // advances 32 times while as many keys are added as the queue holds
}

func (q *adaptiveQueue) len() int { return q.lines[window].len() + q.lines[main].len() }

func (q *adaptiveQueue) windowTarget(n int) int {
	return max(1, n/100, min(int(q.target/unit), n*3/4))
}

func (q *adaptiveQueue) Add(hash uint64, m *Mark, _ int64) {
	n := q.len()
	if q.misses++; q.misses >= n/32 {
		q.advance(n)
	}
	line := window
	if q.full == 0 || n > q.full+q.full/8 {
		line = main // there is room, so there is nothing to defend
	}
	if past, ok := q.ghost.take(item(hash)); ok && q.readmits(past, n) {
		line = main
	}
	q.push(line, item(hash).with(0, q.now), m)
}

// advance moves the clock, and lets the window shrink unless returning keys keep it open.
func (q *adaptiveQueue) advance(n int) {
	q.now++
	q.target -= q.target / int64(16*max(1, n)) * int64(q.misses)
	q.target = min(max(q.target, int64(max(1, n/100))*unit), int64(n)*unit*3/4)
	q.misses = 0
}

// readmits reports whether a key that was evicted lately belongs in main.
func (q *adaptiveQueue) readmits(past item, n int) bool {
	if q.lines[main].len() == 0 {
		return false
	}
	victim, _ := q.settle(nil, maxLooks)
	gap, idle := int(q.now-past.stamp()), int(q.now-victim.stamp())
	if 4*gap < idle && gap*max(1, n/32) < q.windowTarget(n)+max(2, n/16) {
		q.target += unit // a slightly longer window would have kept it
	}
	return gap < idle // on a tie the resident stays, or a loop would flush the cache
}

func (q *adaptiveQueue) Evict(spare *Mark, gentle bool) (uint64, *Mark) {
	n := q.len() - 1
	inWindow, inMain := q.lines[window].len(), q.lines[main].len()
	if spare != nil && spare.Queued() {
		// It may be another queue's.
		if n == 0 && q.holds(spare) {
			return 0, nil
		}
	}
	if inWindow+inMain == 0 {
		return 0, nil
	}
	room := n - q.windowTarget(n)
	for looks := 0; ; looks++ {
		line := window
		if q.lines[main].len() > max(room, 0) || q.lines[window].len() == 0 {
			line = main
		}
		it, m := q.head(line)
		if m == spare && q.lines[line].len() == 1 {
			line ^= 1
			it, m = q.head(line)
		}
		switch {
		case m == spare:
			q.move(line, line, it, m)
		case looks < maxLooks && q.reprieve(line, it, m):
		case looks < maxLooks && line == window && q.lines[main].len() < room:
			q.move(window, main, it.with(it.credit(), q.now), m)
		default:
			q.lines[line].dropHead()
			m.word.Store(0)
			q.ghost.trim(n)
			q.ghost.note(it, q.now, n)
			q.full = n
			return it.hash(), m
		}
		if gentle {
			return 0, nil
		}
	}
}

func (q *adaptiveQueue) holds(m *Mark) bool {
	line := window
	if q.lines[window].len() == 0 {
		line = main
	}
	_, only := q.head(line)
	return only == m
}

// settle turns main until its head is an entry that could be evicted.
func (q *adaptiveQueue) settle(_ *Mark, looks int) (item, *Mark) {
	for ; ; looks-- {
		if it, m := q.head(main); looks == 0 || !q.reprieve(main, it, m) {
			return it, m
		}
	}
}

// reprieve sends the head of a line to its tail if it was used since it was last there, or has credit left.
func (q *adaptiveQueue) reprieve(line int, it item, m *Mark) bool {
	switch visited := m.word.Load()&hitsMask != unvisited; {
	case visited:
		it = it.with(min(it.credit()+line, maxCredit), q.now)
	case it.credit() > 0:
		it = it.with(it.credit()-1, it.stamp())
	default:
		return false
	}
	q.move(line, line, it, m)
	return true
}

// Remove fills the gap with the head of the line, so lines have no holes. That only postpones the head's turn.
func (q *adaptiveQueue) Remove(m *Mark) {
	word := m.word.Load()
	if word == 0 {
		return
	}
	line := int(word >> lineShift & 1)
	d := &q.lines[line]
	if place := word &^ hitsMask; place != placeOf(line, d.head) {
		it, first := q.head(line)
		*d.at(word >> posShift) = it
		first.word.Store(place | first.word.Load()&hitsMask)
	}
	d.dropHead()
	m.word.Store(0)
	q.ghost.trim(q.len())
}

func placeOf(line int, pos uint32) uint32 { return pos<<posShift | uint32(line)<<lineShift | queuedBit }

func (q *adaptiveQueue) push(line int, it item, m *Mark) {
	m.word.Store(placeOf(line, q.lines[line].push(it)) | unvisited)
}

func (q *adaptiveQueue) move(from, to int, it item, m *Mark) {
	q.lines[from].dropHead()
	q.push(to, it, m)
}

// head returns the first entry of a line that is not empty.
func (q *adaptiveQueue) head(line int) (item, *Mark) {
	d := &q.lines[line]
	it, place := *d.at(d.head), placeOf(line, d.head)
	for _, m := range q.candidates(it.hash()) {
		if m.word.Load()&^hitsMask == place {
			q.release()
			return it, m
		}
	}
	panic("evict: a queued entry is not among the Entries")
}

func (q *adaptiveQueue) Bytes() int64 {
	return q.lines[window].bytes() + q.lines[main].bytes() + q.ghost.bytes()
}

func (*adaptiveQueue) Retime(uint64, *Mark, int64, int64) {}
func (*adaptiveQueue) Rank() int64                        { return math.MaxInt64 }
func (*adaptiveQueue) Refresh()                           {}
