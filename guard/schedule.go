package guard

import (
	"container/list"
	"slices"
)

// A class is a job's rank in the queue.
type class uint8

const (
	background class = iota // no caller waits for it
	caller
	needed // another job waits for it
	classes
)

// nestingRoom is the room beyond the queue for the loads that running loads ask for. Without it a full queue would
// fail the very loads that are to drain it.
const nestingRoom = 1024

// A schedule is a backend's jobs, under the backend's lock.
//
// A job keeps its place until its function returns, even past its timeout: the source is still busy with it. While it
// waits for another job, its place serves the jobs that others are waiting for, and only those; afterwards it waits for
// a place again. So nested loads cannot deadlock, a waiting load does not let in a new one that would wait too, and
// running - lending never exceeds the limit.
type schedule struct {
	running   int
	lending   int                // of the running jobs, those that wait for another
	landing   int                // of the running jobs, those whose function has returned; only counted for a short queue
	queues    [classes]list.List // of *job
	returning list.List          // of comeback
}

func (s *schedule) queued() int {
	return s.queues[background].Len() + s.queues[caller].Len() + s.queues[needed].Len()
}

// submit starts or queues a job, or refuses it with an error that matches ErrUnavailable. The caller may hold locks
// that task.refuse takes.
func (b *Backend) submit(j *job, c class) error {
	b.mu.Lock()
	started, err := b.admit(j, c)
	b.mu.Unlock()
	if started { // only now, as waking a goroutine takes longer than all that the lock is for
		j.worker.inbox <- j
	}
	return err
}

func (b *Backend) admit(j *job, c class) (started bool, _ error) {
	reader := j.reader
	j.reader = nil
	nested := reader != nil && reader.backend.Backend == b && reader.running
	var reason error
	switch {
	case b.degraded && !j.backend.essential:
		reason = errDegraded
	case b.breaker.open && !b.admitProbe(j, nested && reader.probe):
		reason = errOpen
	case b.running < b.config.Concurrency && b.queued() == 0 && b.throttle.allow():
		b.start(j)
		return true, nil
	case !b.makeRoom(c, nested):
		reason = errOverload
	default:
		j.queuedAt = b.store.Now()
		b.enqueue(j, c)
		b.dispatch()
		return false, nil
	}
	b.refused++
	return false, refusal{b.config.Name, reason}
}

// makeRoom reports whether a job can be queued, if need be in the place of the newest background job.
func (b *Backend) makeRoom(c class, nested bool) bool {
	room := b.config.Queue + b.throttle.atMost(b.landing) - b.queued() - max(0, b.running-b.config.Concurrency)
	if room > 0 || c == background {
		return room > 0
	}
	if last := b.queues[background].Back(); last != nil {
		b.turnAway(errOverload, []*job{jobAt(last)})
		return true
	}
	return nested && room+nestingRoom > 0
}

func jobAt(place *list.Element) *job {
	j, _ := place.Value.(*job)
	return j
}

func (b *Backend) enqueue(j *job, c class) {
	j.class, j.place = c, b.queues[c].PushBack(j)
	j.backend.waiting++
}

// dequeue reports whether the job was queued.
func (b *Backend) dequeue(j *job) bool {
	if j.place == nil {
		return false
	}
	b.queues[j.class].Remove(j.place)
	j.place = nil
	j.backend.waiting--
	if b.queued() == 0 {
		b.throttle.stop()
	}
	return true
}

// withdraw takes a job out of the queue, and reports false if it has started or is being refused.
func (b *Backend) withdraw(j *job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.dequeue(j)
}

// raise moves a queued job up, now that a caller or another job waits for it.
func (b *Backend) raise(j *job, to class) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if j.class < to && b.dequeue(j) {
		b.enqueue(j, to)
		b.dispatch()
	}
}

// shed refuses the queued jobs that match.
func (b *Backend) shed(reason error, match func(*job) bool) {
	var jobs []*job
	for c := range b.queues {
		for place := b.queues[c].Front(); place != nil; place = place.Next() {
			if j := jobAt(place); match(j) {
				jobs = append(jobs, j)
			}
		}
	}
	b.turnAway(reason, jobs)
}

// turnAway refuses queued jobs. A new goroutine tells them, since this one may hold any loader's locks.
func (b *Backend) turnAway(reason error, jobs []*job) {
	for _, j := range jobs {
		b.dequeue(j)
		j.backend.refusing++
		b.refused++
	}
	go func() {
		for _, j := range slices.Backward(jobs) { // callers first
			j.task.refuse(refusal{b.config.Name, reason})
			b.mu.Lock()
			j.backend.refusing--
			b.left.Broadcast()
			b.mu.Unlock()
		}
	}()
}

// start gives a job a place and a worker, to which the caller must send it.
func (b *Backend) start(j *job) {
	j.running, j.started = true, true
	b.running++
	b.store.Work().Begin()
	b.assign(j)
}

// noteLanding lets one more job queue until j's place is free. Its callers have their answer just before that, and a
// short queue would refuse their next loads although the source is idle.
func (b *Backend) noteLanding(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if j.running && !j.timedOut {
		j.landing = true
		b.landing++
	}
}

// finish frees the place of a job whose function has ended.
func (b *Backend) finish(j *job) {
	defer b.store.Work().End()
	j.running = false
	b.running--
	if j.landing {
		b.landing--
	}
	if j.waits > 0 {
		b.lending--
	}
	if j.backend.leaving {
		b.left.Broadcast()
	}
	b.dispatch()
}

// dispatch gives out the free places.
func (b *Backend) dispatch() {
	for b.running-b.lending < b.config.Concurrency && b.queued()+b.returning.Len() > 0 {
		if first := b.returning.Front(); first != nil {
			b.welcome(first)
			continue
		}
		first := b.queues[needed].Front()
		for c := needed; first == nil && c > background && b.running < b.config.Concurrency; c-- {
			first = b.queues[c-1].Front()
		}
		if first == nil {
			return
		}
		if !b.throttle.allow() {
			b.throttle.await()
			return
		}
		j, now := jobAt(first), b.store.Now()
		j.late = now > j.queuedAt/2+j.deadline/2
		b.dequeue(j)
		b.start(j)
		j.worker.inbox <- j
	}
}

// resume is dispatch for the throttle's timer.
func (b *Backend) resume() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.throttle.stop()
	b.dispatch()
}
