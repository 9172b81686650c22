// Package timers keeps the pending timers of a clock that is not the system's.
package timers

import (
	"container/heap"
	"sync"
	"time"
)

// Queue is timers in the order in which they are due. Its lock guards them, and the clock's own state too. The zero
// Queue is empty.
type Queue struct {
	sync.Mutex
	pending timerHeap
	started uint64
}

// Timer implements expire.Timer.
type Timer struct {
	At    time.Time
	Alarm *time.Timer // if set, is stopped when the timer leaves the queue
	Run   func()

	queue    *Queue
	schedule func(*Timer, time.Duration)
	order    uint64 // of two timers with one time, the first started runs first
	index    int    // in queue.pending, or -1
}

// AfterFunc starts a timer. schedule sets its At, under the lock, now and at each Reset.
func (q *Queue) AfterFunc(d time.Duration, run func(), schedule func(t *Timer, d time.Duration)) *Timer {
	t := &Timer{Run: run, queue: q, schedule: schedule, index: -1}
	t.Reset(d)
	return t
}

// Due returns the earliest timer if it is due by now, or else nil. It needs the lock.
func (q *Queue) Due(now time.Time) *Timer {
	if len(q.pending) == 0 || q.pending[0].At.After(now) {
		return nil
	}
	return q.pending[0]
}

// Pending returns the timers in no order. It needs the lock for as long as the result is used.
func (q *Queue) Pending() []*Timer { return q.pending }

// Remove takes a timer out, and reports whether it was pending. It needs the lock.
func (q *Queue) Remove(t *Timer) bool {
	if t.index < 0 {
		return false
	}
	heap.Remove(&q.pending, t.index)
	if t.Alarm != nil {
		t.Alarm.Stop()
	}
	return true
}

// Stop is that of [time.Timer].
func (t *Timer) Stop() bool {
	t.queue.Lock()
	defer t.queue.Unlock()
	return t.queue.Remove(t)
}

// Reset is that of [time.Timer].
func (t *Timer) Reset(d time.Duration) bool {
	q := t.queue
	q.Lock()
	defer q.Unlock()
	wasPending := q.Remove(t)
	q.started++
	t.order = q.started
	t.schedule(t, d)
	heap.Push(&q.pending, t)
	return wasPending
}

type timerHeap []*Timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].At.Before(h[j].At) || h[i].At.Equal(h[j].At) && h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t, _ := x.(*Timer)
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
