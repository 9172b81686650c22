package guard

import (
	"context"
	"sync"
	"time"

	"github.com/seawall/seawall/internal/store"
)

// A loadContext is what a source is called with. It ends with its job, and is how a loader knows that a reader is itself a
// load. A source may keep it, so unlike the job it is never used again.
type loadContext struct {
	deadline int64 // Never unless the clock is the system's, by which drivers would measure it

	mu             sync.Mutex
	job            *job          // nil once nothing else refers to it
	done           chan struct{} // made on demand
	over, timedOut bool
}

type jobKey struct{}

// jobOf returns the load that ctx was given to, retained, or nil.
func jobOf(ctx context.Context) *job {
	j, _ := ctx.Value(jobKey{}).(*job)
	return j
}

func (c *loadContext) Deadline() (time.Time, bool) {
	if c.deadline == store.Never {
		return time.Time{}, false
	}
	return time.UnixMilli(c.deadline), true
}

func (c *loadContext) Done() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.done == nil {
		if c.done = make(chan struct{}); c.over {
			close(c.done)
		}
	}
	return c.done
}

func (c *loadContext) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.over:
		return nil
	case c.timedOut:
		return context.DeadlineExceeded
	}
	return context.Canceled
}

func (c *loadContext) Value(key any) any {
	if key != (jobKey{}) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job != nil {
		c.job.retain()
	}
	return c.job
}

// String keeps a logger that prints the context from reading fields that are changing.
func (c *loadContext) String() string { return "guard.Load" }

// end marks the job as over under the lock, so that whoever sees either end sees both.
func (c *loadContext) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job.over.Store(true)
	c.over, c.timedOut = true, c.job.timedOut
	if c.done != nil {
		close(c.done)
	}
}

// disown makes sure that the context gives its job to no one from now on.
func (c *loadContext) disown() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job = nil
}

// A valuedContext ends with its job, whatever the user's Context function made of that, and has that function's values.
type valuedContext struct {
	*loadContext
	values context.Context
}

func (c valuedContext) Value(key any) any {
	if key == (jobKey{}) {
		return c.loadContext.Value(key)
	}
	return c.values.Value(key)
}
