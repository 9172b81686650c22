package guard

import (
	"sync/atomic"
	"time"
)

// linger is the longest that an idle worker stays. It is no behaviour of the cache, so it is in real time.
const linger = 100 * time.Millisecond

// A worker is a goroutine that runs jobs.
//
// A job never runs on its caller's goroutine, where a source that ignores its context or calls runtime.Goexit would
// take the caller with it. Workers are reused because growing a new goroutine's stack costs more than all the rest of a miss.
type worker struct {
	inbox chan *job
	gone  atomic.Bool // written under the backend's lock

	// Under the backend's lock.
	job    *job     // the one that is running, or nil
	listed bool     // it is in the crew's idle list
	_      [32]byte // two workers are seldom on one processor
}

// A crew is a backend's workers, under the backend's lock.
type crew struct {
	workers map[*worker]struct{}
	idle    []*worker   // every worker without a job, and some that have taken one since
	layoff  *time.Timer // pending, or nil
}

// assign finds a worker for j. It prefers the one that j had in its last use,
// whose stack is likely to be in this processor's cache.
func (b *Backend) assign(j *job) {
	w := j.worker
	for w == nil || w.job != nil || w.gone.Load() {
		last := len(b.idle) - 1
		if last < 0 {
			w = b.hire()
			break
		}
		w, b.idle = b.idle[last], b.idle[:last]
		w.listed = false
	}
	w.job, j.worker = j, w
}

func (b *Backend) hire() *worker {
	w := &worker{inbox: make(chan *job, 1)}
	if b.workers == nil {
		b.workers = map[*worker]struct{}{}
	}
	b.workers[w] = struct{}{}
	go func() {
		for j := range w.inbox {
			b.work(w, j)
			j.task.letGo()
		}
	}()
	return w
}

func (b *Backend) work(w *worker, j *job) {
	survived := false
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		w.job = nil
		if survived {
			b.rest(w)
		} else {
			b.fire(w)
		}
		b.finish(j)
	}()
	if !j.over.Load() {
		j.task.run()
	}
	survived = true
}

func (b *Backend) rest(w *worker) {
	if !w.listed {
		w.listed, b.idle = true, append(b.idle, w)
	}
	if b.layoff == nil {
		b.layoff = time.AfterFunc(linger, b.dismiss)
	}
}

func (b *Backend) fire(w *worker) {
	w.gone.Store(true)
	close(w.inbox)
	if delete(b.workers, w); len(b.workers) == 0 {
		b.workers = nil // a map never shrinks
	}
}

// dismiss ends the idle workers.
func (b *Backend) dismiss() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range b.idle {
		w.listed = false
		if w.job == nil && !w.gone.Load() {
			b.fire(w)
		}
	}
	if b.layoff != nil {
		b.layoff.Stop()
	}
	b.idle, b.layoff = nil, nil
}

// busy counts the running jobs that match. One whose callers have the source's answer is not, though it has its place yet.
func (c *crew) busy(match func(*job) bool) (n int) {
	for w := range c.workers {
		if j := w.job; j != nil && match(j) && (!j.over.Load() || j.timedOut) {
			n++
		}
	}
	return n
}
