package guard

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// A task is the typed part of a job.
type task interface {
	run()
	// refuse ends a job that was queued and will not run, unless it has ended already. No lock is held.
	refuse(err error)
	// keyHashes tells the breaker which keys the job loads. It takes no lock, and is called from submit on.
	keyHashes() []uint64
	// shared reports whether a job that was submitted loads several keys.
	shared() bool
}

// A job is one call of a source, whatever its key and value types. It is also that call's context, which is how a
// loader knows that a reader is itself a load.
type job struct {
	task     task
	backend  *tenant
	reader   *job // the load that asks for this one, if any; only until submit
	deadline int64

	err      error          // the callers' answer, written before over
	pending  sync.WaitGroup // ends with over; waiting on it needs no channel
	over     atomic.Bool
	degraded atomic.Bool // it read a backup
	excused  atomic.Bool // a load that it needed failed or was refused
	timedOut bool        // written before over

	// Under the backend's lock.
	started  bool
	running  bool
	landing  bool
	probe    bool // it passed the open breaker
	late     bool // it spent most of its time in the queue
	class    class
	waits    int32
	slot     int32 // among the running jobs
	queuedAt int64
	place    *list.Element // in one of the backend's queues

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
	if _, system := j.backend.store.Clock().(expire.System); !system || j.deadline == store.Never {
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

// wait returns nil when the job is over or early is closed, or ctx's error if that ends first.
func (j *job) wait(ctx context.Context, early <-chan struct{}) error {
	if ctx.Done() == nil && early == nil {
		j.pending.Wait()
		return nil
	}
	select {
	case <-j.Done():
		return nil
	case <-early:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
