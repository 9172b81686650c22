package guard

import (
	"container/list"
	"sync"
	"sync/atomic"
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
	// letGo ends the use of the job by its launcher or its worker.
	letGo()
}

// A job is one call of a source, whatever its key and value types.
//
// The usual job is known only to the read that launched it and to its worker, and is used again once both have let go.
// Anyone else who keeps a pointer to it must retain it, under the lock by which it was found.
type job struct {
	task     task
	backend  *tenant
	ctx      *loadContext
	reader   *job // the load that asks for this one, if any; only until submit
	deadline int64
	users    atomic.Int64  // who have not let go; a batch and a refresh have a launcher that never does
	bell     chan struct{} // if set, has room for the one ring by which the job's launcher hears of its end

	err      error // the callers' answer, written before over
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
	worker   *worker // of this use, or else of the last
	queuedAt int64
	place    *list.Element // in one of the backend's queues

	mu    sync.Mutex
	needs []*job // the jobs that it is waiting for
}

// retain keeps the job from ever being used again.
func (j *job) retain() { j.users.Add(1) }

// end gives the callers their answer. It is called once.
func (j *job) end(err error) {
	j.err = err
	j.ctx.end()
	if j.bell != nil {
		j.bell <- struct{}{}
	}
}
