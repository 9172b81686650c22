package guard

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// A task is the typed part of a job.
type task interface {
	run()
	clock() expire.Clock
}

// A job is one call of a source, whatever its key and value types. It is also that call's context, which is how a
// loader knows that a reader is itself a load.
type job struct {
	task     task
	backend  *backend
	deadline int64

	err      error          // the callers' answer, written before over
	pending  sync.WaitGroup // ends with over; waiting on it needs no channel
	over     atomic.Bool
	degraded atomic.Bool // it read a backup
	timedOut bool        // written before over

	// Under the backend's lock.
	running bool
	needed  bool // another job waits for it
	waits   int32
	place   *list.Element // in one of the backend's queues

	mu    sync.Mutex
	done  chan struct{} // made on demand
	needs []*job        // the jobs that it is waiting for
}

type jobKey struct{}

// jobOf returns the load that ctx was given to, or nil.
func jobOf(ctx context.Context) *job {
	j, _ := ctx.Value(jobKey{}).(*job)
	return j
}

// Deadline is only told under the system clock, by which drivers would measure it.
func (j *job) Deadline() (time.Time, bool) {
	if _, system := j.task.clock().(expire.System); !system || j.deadline == store.Never {
		return time.Time{}, false
	}
	return time.UnixMilli(j.deadline), true
}

func (j *job) Done() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.done == nil {
		if j.done = make(chan struct{}); j.over.Load() {
			close(j.done)
		}
	}
	return j.done
}

func (j *job) Err() error {
	j.mu.Lock() // so that an error is never seen before done is closed
	defer j.mu.Unlock()
	switch {
	case !j.over.Load():
		return nil
	case j.timedOut:
		return context.DeadlineExceeded
	}
	return context.Canceled
}

func (j *job) Value(key any) any {
	if key == (jobKey{}) {
		return j
	}
	return nil
}

// String keeps a logger that prints the context from reading fields that are changing.
func (j *job) String() string { return "guard.Load" }

// end gives the callers their answer. It is called once.
func (j *job) end(err error) {
	j.err = err
	j.mu.Lock()
	j.over.Store(true)
	if j.done != nil {
		close(j.done)
	}
	j.mu.Unlock()
	j.pending.Done()
}

// wait returns nil when the job is over, or ctx's error if that ends first.
func (j *job) wait(ctx context.Context) error {
	if ctx.Done() == nil {
		j.pending.Wait()
		return nil
	}
	select {
	case <-j.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dependOn records that j waits for other until release, and reports false if other is waiting for j. The edge is
// added before the search, so of two jobs that close a cycle at the same time at least one sees it.
func (j *job) dependOn(other *job) bool {
	j.mu.Lock()
	j.needs = append(j.needs, other)
	j.mu.Unlock()
	other.backend.expedite(other)
	j.backend.noteWait(j, 1)
	if other.reaches(j) {
		j.release(other)
		return false
	}
	return true
}

func (j *job) release(other *job) {
	j.backend.noteWait(j, -1)
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.Index(j.needs, other)
	j.needs = slices.Delete(j.needs, i, i+1)
}

// reaches reports whether j is target or waits for it, through any number of jobs.
func (j *job) reaches(target *job) bool {
	seen := map[*job]bool{}
	for pending := []*job{j}; len(pending) > 0; {
		next := pending[0]
		if pending = pending[1:]; seen[next] || next.over.Load() {
			continue
		}
		if next == target {
			return true
		}
		seen[next] = true
		next.mu.Lock()
		pending = append(pending, next.needs...)
		next.mu.Unlock()
	}
	return false
}
