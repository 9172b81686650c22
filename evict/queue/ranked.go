package queue

import (
	"math"
	"math/rand/v2"
)

// A scored stands for an entry in a ranked queue.
type scored struct {
	score int64  // at most the entry's present score
	id    uint64 // hash bits and ticket
}

const (
	maxCorrections = 1024 // in one call; past that the victim is the best of a sample
	sampleSize     = 16
	sweepStep      = 8 // items checked for each one abandoned, while too many are
)

// A rankedQueue is a min-heap that hits and removals leave alone. Its top is checked against the entry before use.
type rankedQueue struct {
	finder
	tracker *Tracker
	heap    deque[scored] // its head stays at zero
	live    int           // the other items are abandoned
	cursor  uint32        // of the sweep
	behind  bool          // the last settle gave up
}

func (q *rankedQueue) ticketMask() uint32 {
	if q.tracker.countsHits() {
		return shortTicketMask
	}
	return longTicketMask
}

func (q *rankedQueue) Add(hash uint64, m *Mark, deadline int64) {
	q.count(1)
	q.enter(hash, m, q.tracker.firstScore(deadline))
}

func (q *rankedQueue) count(delta int) {
	q.live += delta
	if q.tracker.countsHits() {
		q.tracker.entries.Add(int64(delta))
	}
}

func (q *rankedQueue) enter(hash uint64, m *Mark, score int64) {
	ticket := rand.Uint32() & q.ticketMask() // a counter would repeat in step with a cycle of keys
	word := ticket<<ticketShift | queuedBit
	if q.tracker.countsHits() {
		word = withScore(word|hitsMask, score)
	}
	m.word.Store(word)
	q.push(scored{score, hash&HashMask | uint64(ticket)})
}

// Retime leaves a later deadline to be found when the item reaches the top.
func (q *rankedQueue) Retime(hash uint64, m *Mark, old, deadline int64) {
	if q.tracker.order == byDeadline && deadline < old {
		q.sweep()
		q.enter(hash, m, deadline)
	}
}

func (q *rankedQueue) Remove(m *Mark) {
	if m.word.Swap(0) != 0 {
		q.count(-1)
		q.sweep()
	}
}

// sweep keeps the abandoned items to a fraction of the live ones.
func (q *rankedQueue) sweep() {
	for i := 0; i < sweepStep && q.heap.len() > q.live+q.live/4; i++ {
		if q.cursor == 0 || q.cursor > q.heap.tail {
			q.cursor = q.heap.tail
		}
		q.cursor--
		if m, _ := q.resolve(*q.heap.at(q.cursor)); m == nil {
			q.delete(q.cursor)
		}
	}
}

// resolve returns the entry that it stands for and its present score, or nil if it is abandoned.
func (q *rankedQueue) resolve(it scored) (*Mark, int64) {
	defer q.release()
	for _, m := range q.candidates(it.id) {
		word := m.word.Load()
		if word == 0 || word>>ticketShift&q.ticketMask() != uint32(it.id&^HashMask) {
			continue
		}
		switch hash, deadline := q.entries.Describe(m); {
		case (hash^it.id)&HashMask != 0:
		case q.tracker.order == byDeadline:
			return m, deadline
		case q.tracker.countsHits() && word != withScore(word, it.score):
			return m, q.tracker.scoreOf(word, q.tracker.clock.Load())
		default:
			return m, it.score
		}
	}
	return nil, 0
}

// settle corrects the top of the heap until it is exact, and returns its entry. It returns nil if the heap is empty
// or it has done enough for one call.
func (q *rankedQueue) settle() *Mark {
	q.behind = false
	for i := 0; q.heap.len() > 0; i++ {
		if i == maxCorrections {
			q.behind = true
			break
		}
		top := *q.heap.at(0)
		switch m, score := q.resolve(top); {
		case m == nil:
			q.delete(0)
		case score > top.score:
			q.place(0, scored{score, top.id})
		default:
			return m
		}
	}
	return nil
}

func (q *rankedQueue) Refresh() { q.settle() }

func (q *rankedQueue) Rank() int64 {
	switch {
	case q.live == 0 || q.heap.len() == 0:
		return math.MaxInt64
	case q.behind:
		// Asking for the next eviction spreads the backlog over many writes, where one would otherwise do it all.
		return math.MinInt64
	default:
		return q.heap.at(0).score
	}
}

func (q *rankedQueue) Evict(spare *Mark, _ bool) (uint64, *Mark) {
	var aside scored
	var spared bool
	defer func() {
		if spared {
			q.push(aside)
		}
	}()
	for q.heap.len() > 0 {
		pos, m := uint32(0), q.settle()
		if m == nil {
			if pos, m = q.sample(); m == nil {
				continue
			}
		}
		it := *q.heap.at(pos)
		q.delete(pos)
		if m == spare {
			aside, spared = it, true
			continue
		}
		m.word.Store(0)
		q.count(-1)
		if t := q.tracker; t.order == byChance && it.score > t.clock.Load() {
			t.clock.Store(it.score)
		}
		return it.id & HashMask, m
	}
	return 0, nil
}

// sample returns the lowest of a few entries picked at random, or nil if it met none.
func (q *rankedQueue) sample() (pos uint32, best *Mark) {
	var lowest int64
	for range min(sampleSize, q.heap.len()) {
		i := rand.Uint32N(q.heap.tail)
		if m, score := q.resolve(*q.heap.at(i)); m != nil && (best == nil || score < lowest) {
			pos, best, lowest = i, m, score
		}
	}
	return pos, best
}

func (q *rankedQueue) Discard() { q.count(-q.live) }

func (q *rankedQueue) Bytes() int64 { return q.heap.bytes() }

func (q *rankedQueue) push(it scored) { q.place(q.heap.push(it), it) }

func (q *rankedQueue) delete(pos uint32) {
	last := *q.heap.at(q.heap.tail - 1)
	if q.heap.dropTail(); pos < q.heap.tail {
		q.place(pos, last)
	}
}

// place overwrites the item at pos and restores the heap's order.
func (q *rankedQueue) place(pos uint32, it scored) {
	h := &q.heap
	for pos > 0 && it.score < h.at((pos-1)/2).score {
		*h.at(pos) = *h.at((pos - 1) / 2)
		pos = (pos - 1) / 2
	}
	for child := 2*pos + 1; child < h.tail; child = 2*pos + 1 {
		if child+1 < h.tail && h.at(child+1).score < h.at(child).score {
			child++
		}
		if h.at(child).score >= it.score {
			break
		}
		*h.at(pos) = *h.at(child)
		pos = child
	}
	*h.at(pos) = it
}
