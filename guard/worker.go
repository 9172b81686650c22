package guard

import "time"

// linger is the longest that an idle worker stays. It is no behaviour of the cache, so it is in real time.
const linger = 100 * time.Millisecond

// A crew is a backend's goroutines, under the backend's lock.
//
// A job never runs on its caller's goroutine, where a source that ignores its context or calls runtime.Goexit would
// take the caller with it. Workers are reused because growing a new goroutine's stack costs more than all the rest of a miss.
type crew struct {
	idle   []chan *job // the most recently busy last
	layoff *time.Timer // pending, or nil
}

func (b *Backend) assign(j *job) {
	if last := len(b.idle) - 1; last >= 0 {
		b.idle[last] <- j
		b.idle = b.idle[:last]
		return
	}
	inbox := make(chan *job, 1)
	inbox <- j
	go func() {
		for j := range inbox {
			b.work(j, inbox)
		}
	}()
}

func (b *Backend) work(j *job, inbox chan *job) {
	survived := false
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if survived {
			b.rest(inbox)
		}
		b.finish(j)
	}()
	if !j.over.Load() {
		j.task.run()
	}
	survived = true
}

func (b *Backend) rest(inbox chan *job) {
	b.idle = append(b.idle, inbox)
	if b.layoff == nil {
		b.layoff = time.AfterFunc(linger, b.dismiss)
	}
}

// dismiss ends the idle workers.
func (b *Backend) dismiss() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, inbox := range b.idle {
		close(inbox)
	}
	if b.layoff != nil {
		b.layoff.Stop()
	}
	b.idle, b.layoff = nil, nil
}
