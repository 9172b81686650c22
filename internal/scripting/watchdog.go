package scripting

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"
	_ "unsafe" // for linkname

	"github.com/seawall/seawall/internal/command"
)

// nanotime is the monotonic clock. Unlike package time's it also runs inside testing/synctest, where a script that
// never blocks would otherwise never be late.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// The clock is read once in so many steps. An instruction is one step, and a command half of them.
const (
	stepsPerCheck   = 128
	stepsPerCommand = stepsPerCheck / 2
)

// A watchdog is the context of an interpreter, which asks for Done before each instruction. It needs no timer and no
// goroutine: the script itself looks at the clock. Once it has stopped a script, every instruction fails, so pcall
// cannot keep that alive.
type watchdog struct {
	context.Context
	closed chan struct{}

	job     *job
	limit   time.Duration
	status  *status
	started int64    // 0 until the first check, which a short script never reaches
	steps   int      // until the next check
	slow    *slowRun // once the status knows of this run
	stopped *Error
}

func (w *watchdog) start(j *job, limit time.Duration, s *status) {
	w.job, w.limit, w.status, w.started, w.steps, w.stopped = j, limit, s, 0, stepsPerCheck, nil
}

func (w *watchdog) finish() {
	if w.slow != nil {
		w.status.slow.Store(nil)
	}
	w.job, w.slow = nil, nil
}

func (w *watchdog) stop(why *Error) { w.stopped, w.steps = why, 0 }

func (w *watchdog) Done() <-chan struct{} {
	if w.steps--; w.steps > 0 || !w.check() {
		return nil
	}
	if w.closed == nil {
		w.closed = make(chan struct{})
		close(w.closed)
	}
	return w.closed
}

func (w *watchdog) Err() error {
	if w.stopped == nil {
		return nil
	}
	return w.stopped
}

// check reports whether the script must stop.
func (w *watchdog) check() bool {
	now := nanotime()
	w.started = cmp.Or(w.started, now)
	elapsed := time.Duration(now - w.started)
	switch {
	case w.stopped != nil:
	case elapsed > w.limit:
		w.stopped = &Error{"ERR Script exceeded its time limit of " + w.limit.String() + " and was rolled back", context.DeadlineExceeded}
	case w.slow != nil && w.slow.killed.Load():
		w.stopped = &Error{"ERR Script killed by user with SCRIPT KILL...", context.Canceled}
	case w.slow == nil && w.status != nil && elapsed > noticeAfter && w.status.slow.Load() == nil:
		run := &slowRun{kind: w.job.kind, name: w.job.name, command: slices.Clone(w.job.command), started: w.started}
		if w.status.slow.CompareAndSwap(nil, run) {
			w.slow = run
		}
	}
	if w.stopped == nil {
		w.steps = stepsPerCheck
	} else {
		w.steps = 0
	}
	return w.stopped != nil
}

// noticeAfter is when a script becomes known to others. A shorter one pays nothing for being killable.
const noticeAfter = time.Millisecond

// A kind is the way in which code was called. Its value is the command that kills it.
type kind string

const (
	evalKind     kind = "SCRIPT"
	functionKind kind = "FUNCTION"
)

type slowRun struct {
	kind    kind
	name    string
	command []string // a copy, as others may read it after the caller has reused its own
	started int64
	killed  atomic.Bool
}

func (r *slowRun) elapsed() time.Duration { return time.Duration(nanotime() - r.started) }

func (r *slowRun) errBusy() error {
	return errorf("BUSY Redis is busy running a script. You can only call %s KILL or SHUTDOWN NOSAVE.", r.kind)
}

// status is what others can learn of a running script without waiting for it. Of several slow ones it shows one at a time.
type status struct {
	slow      atomic.Pointer[slowRun]
	threshold atomic.Int64
}

func (s *status) busy() error {
	// Whoever has just killed a script waits for it to end, rather than hear that it is busy.
	if r := s.slow.Load(); r != nil && !r.killed.Load() && r.elapsed() > time.Duration(s.threshold.Load()) {
		return r.errBusy()
	}
	return nil
}

func (s *status) killer(k kind) func(*command.Call) error {
	return func(c *command.Call) error {
		r := s.slow.Load()
		if r == nil {
			return command.Error("NOTBUSY No scripts in execution right now.")
		} else if r.kind != k {
			return r.errBusy()
		}
		r.killed.Store(true)
		c.Reply.OK()
		return nil
	}
}
