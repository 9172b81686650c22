package guard

import (
	"container/list"
	"context"
	"errors"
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

	done  chan struct{} // closed when the callers have their answer
	err   error         // that answer
	cause error         // why it came before the source's, if it did

	degraded atomic.Bool // it read a backup

	// Under the backend's lock.
	running bool
	needed  bool // another job waits for it
	waits   int32
	place   *list.Element // in one of the backend's queues

	mu    sync.Mutex
	needs []*job // the jobs that it is waiting for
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

func (j *job) Done() <-chan struct{} { return j.done }

func (j *job) Err() error {
	switch {
	case !j.over():
		return nil
	case errors.Is(j.cause, context.DeadlineExceeded):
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

func (j *job) over() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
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
		if pending = pending[1:]; seen[next] || next.over() {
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
