package expire

import (
	"container/heap"
	"sync"
	"time"
)

// Manual is a [Clock] that moves only when told to. Its zero value stands at the zero time.
type Manual struct {
	mu      sync.Mutex
	now     time.Time
	pending timerHeap
	started uint64
}

// NewManual returns a clock that stands at start.
func NewManual(start time.Time) *Manual { return &Manual{now: start.Round(0)} }

// Now returns the clock's time.
func (m *Manual) Now() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now
}

// Advance moves the clock forward by d in one leap, then runs the timers that are due, earliest first, in the
// caller's goroutine. Time does not run backwards: a negative d counts as zero.
func (m *Manual) Advance(d time.Duration) {
	m.mu.Lock()
	m.now = m.now.Add(max(d, 0))
	for len(m.pending) > 0 && !m.pending[0].at.After(m.now) {
		t := m.pending[0]
		heap.Pop(&m.pending)
		m.mu.Unlock()
		t.f()
		m.mu.Lock()
	}
	m.mu.Unlock()
}

// AfterFunc runs f in the first call of [Manual.Advance] that ends d or more from now.
func (m *Manual) AfterFunc(d time.Duration, f func()) Timer {
	t := &manualTimer{clock: m, f: f, index: -1}
	t.Reset(d)
	return t
}

type manualTimer struct {
	clock *Manual
	f     func()
	at    time.Time
	order uint64 // of two timers with one time, the first started runs first
	index int    // in clock.pending, or -1
}

func (t *manualTimer) Stop() bool {
	t.clock.mu.Lock()
	defer t.clock.mu.Unlock()
	return t.cancel()
}

func (t *manualTimer) Reset(d time.Duration) bool {
	m := t.clock
	m.mu.Lock()
	defer m.mu.Unlock()
	wasPending := t.cancel()
	m.started++
	t.at, t.order = m.now.Add(d), m.started
	heap.Push(&m.pending, t)
	return wasPending
}

func (t *manualTimer) cancel() bool {
	if t.index < 0 {
		return false
	}
	heap.Remove(&t.clock.pending, t.index)
	return true
}

type timerHeap []*manualTimer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].at.Before(h[j].at) || h[i].at.Equal(h[j].at) && h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t, _ := x.(*manualTimer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], t.index = nil, -1
	*h = (*h)[:last]
	return t
}
