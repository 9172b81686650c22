package queue

import "math"

// An item stands for an entry in an adaptive queue: 44 bits of hash, 4 of credit, and the time of its last known use.
type item uint64

const (
	creditShift = 16
	maxCredit   = 7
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
	freshHits = 2 // recorded between two turns at the head; later ones write nothing
)

// The two lines of an adaptive queue.
const (
	window = iota
	main
)

const (
	maxLooks = 256     // entries passed over for one victim
	unit     = 1 << 24 // one entry, in the window's target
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

// windowTarget returns the length that the window should have in a queue of n entries.
func (q *adaptiveQueue) windowTarget(n int) int { return int(clampTarget(q.target, n) / unit) }

func clampTarget(target int64, n int) int64 {
	return max(int64(max(1, n/200))*unit, min(target, int64(n)*unit/4*3))
}

func (q *adaptiveQueue) Add(hash uint64, m *Mark, _ int64) {
	n := q.len()
	if q.misses++; q.misses >= n/32 {
		q.advance(n)
	}
	line := window
	if q.full == 0 || n > q.full+q.full/8 || n < q.full-q.full/8 {
		line = main // so far from the last eviction's length, there is room and nothing to defend
	}
	if past, ok := q.ghost.take(item(hash)); ok && q.readmits(past, n) {
		line = main
	}
	q.push(line, item(hash).with(0, q.now), m)
}

// advance moves the clock, and lets the window shrink unless returning keys keep it open.
func (q *adaptiveQueue) advance(n int) {
	q.now++
	q.target = clampTarget(q.target-q.target/(32*int64(n+1))*int64(q.misses), n)
	q.misses = 0
}

// readmits reports whether a key that was evicted lately belongs in main.
func (q *adaptiveQueue) readmits(past item, n int) bool {
	if q.lines[main].len() == 0 {
		return false
	}
	gap, idle := int(q.now-past.stamp()), int(q.now-q.settle().stamp())
	if 4*gap < idle && gap*max(1, n/32) < q.windowTarget(n)+max(2, n/32) {
		q.target += unit // a slightly longer window would have kept it
	}
	return gap < idle // on a tie the resident stays, or a loop would flush the cache
}

func (q *adaptiveQueue) Evict(spare *Mark, gentle bool) (uint64, *Mark) {
	n := q.len() - 1 // once the victim has gone
	room := max(0, n-q.windowTarget(n))
	for looks := 0; looks == 0 || !gentle; looks++ {
		line, it, m := q.next(room, spare)
		switch patient := looks < maxLooks; {
		case m == nil:
			return 0, nil
		case (patient || m == spare) && q.reprieve(line, it, m):
		case m == spare:
			q.move(line, line, it, m)
		case patient && !gentle && line == window && q.lines[main].len() < room:
			q.move(window, main, it.with(0, q.now), m)
		default:
			q.lines[line].dropHead()
			m.word.Store(0)
			q.ghost.trim(n)
			q.ghost.note(it, q.now, n)
			q.full = n
			return it.hash(), m
		}
	}
	return 0, nil
}

// next returns the head of the line that is too long, or of the other if that has nothing but spare.
func (q *adaptiveQueue) next(room int, spare *Mark) (line int, it item, m *Mark) {
	first := window
	if q.lines[main].len() > room {
		first = main
	}
	for _, line := range [...]int{first, first ^ 1} {
		if n := q.lines[line].len(); n > 0 {
			if it, m := q.head(line); m != spare || n > 1 {
				return line, it, m
			}
		}
	}
	return 0, 0, nil
}

// settle turns main until its head is an entry that could be evicted, and returns that.
func (q *adaptiveQueue) settle() item {
	for looks := 0; ; looks++ {
		if it, m := q.head(main); looks == maxLooks || !q.reprieve(main, it, m) {
			return it
		}
	}
}

// reprieve sends the head of a line to its tail if it was used since it was last there, or has credit left.
func (q *adaptiveQueue) reprieve(line int, it item, m *Mark) bool {
	switch hits := freshHits - int(m.word.Load()&hitsMask); {
	case hits > 0 && line == window:
		it = it.with(0, q.now) // a burst of hits on a new key says little about its future
	case hits > 0:
		it = it.with(min(it.credit()+hits, maxCredit), q.now)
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
	m.word.Store(placeOf(line, q.lines[line].push(it)) | freshHits)
}

func (q *adaptiveQueue) move(from, to int, it item, m *Mark) {
	q.lines[from].dropHead()
	q.push(to, it, m)
}

// head returns the first entry of a line that is not empty.
func (q *adaptiveQueue) head(line int) (item, *Mark) {
	d := &q.lines[line]
	it, place := *d.at(d.head), placeOf(line, d.head)
	if m := q.entries.First(it.hash()); m.word.Load()&^hitsMask == place {
		return it, m
	}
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
func (*adaptiveQueue) Discard()                           {}
func (*adaptiveQueue) Refresh()                           {}
