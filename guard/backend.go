package guard

import (
	"container/list"
	"sync"
)

const (
	defaultConcurrency = 64
	defaultQueue       = 1 << 16
)

// A backend limits how many jobs call one source at once, and queues the rest.
//
// A job keeps its place until its function returns, even past its timeout: the source is still busy with it. While it
// waits for another job, its place serves the jobs that others are waiting for, and only those. So nested loads
// cannot deadlock, and a waiting load does not let in a new one that would wait too.
type backend struct {
	concurrency, room int

	mu      sync.Mutex
	running int
	waiting int       // of the running jobs, those that wait for another
	queue   list.List // of *job
	needed  list.List // of *job: those that a job waits for
	crew
}

func newBackend(concurrency, room int) *backend {
	return &backend{concurrency: concurrency, room: room}
}

// submit starts or queues a job, or refuses it. Background jobs leave half of the room to callers.
func (b *backend) submit(j *job, background bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	room := b.room
	if background {
		room /= 2
	}
	switch {
	case b.running < b.concurrency:
		b.start(j)
	case b.queue.Len()+b.needed.Len()+b.running-b.concurrency < room:
		j.place = b.queue.PushBack(j)
	default:
		return errOverload
	}
	return nil
}

func (b *backend) start(j *job) {
	j.running = true
	b.running++
	b.assign(j)
}

// finish frees the place of a job whose function has ended.
func (b *backend) finish(j *job) {
	j.running = false
	b.running--
	if j.waits > 0 {
		b.waiting--
	}
	b.dispatch()
}

// dispatch starts the queued jobs that have a place.
func (b *backend) dispatch() {
	for {
		var first *list.Element
		switch {
		case b.needed.Len() > 0 && b.running-b.waiting < b.concurrency:
			first = b.needed.Front()
		case b.queue.Len() > 0 && b.running < b.concurrency:
			first = b.queue.Front()
		default:
			return
		}
		j, _ := first.Value.(*job)
		b.dequeue(j)
		b.start(j)
	}
}

// dequeue reports whether the job was queued.
func (b *backend) dequeue(j *job) bool {
	if j.place == nil {
		return false
	}
	if j.needed {
		b.needed.Remove(j.place)
	} else {
		b.queue.Remove(j.place)
	}
	j.place = nil
	return true
}

// withdraw takes a job out of the queue, if it is still there.
func (b *backend) withdraw(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dequeue(j)
}

// expedite notes that another job waits for j.
func (b *backend) expedite(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !j.needed && b.dequeue(j) {
		j.needed, j.place = true, b.needed.PushBack(j)
		b.dispatch()
	}
}

// noteWait changes the number of jobs that j waits for.
func (b *backend) noteWait(j *job, delta int32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !j.running {
		return
	}
	if j.waits == 0 {
		b.waiting++
	}
	if j.waits += delta; j.waits == 0 {
		b.waiting--
	}
	b.dispatch()
}

// load returns the number of running and of queued jobs.
func (b *backend) load() (running, queued int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running, b.queue.Len() + b.needed.Len()
}
