package scripting

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	_ "unsafe" // for linkname
)

// nanotime is the monotonic clock. Unlike package time's it also runs inside testing/synctest, where a script that
// never blocks would otherwise never be late.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

var (
	errKilled  = &Error{"ERR Script killed by user with SCRIPT KILL...", context.Canceled}
	errStrayed = &Error{Cause: errors.New("the script needs every key")}
)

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
	slow    *slowRun // once the status knows of this run, or of the one that it repeats
	stopped *Error
}

func (w *watchdog) start(j *job, limit time.Duration, s *status) {
	w.job, w.limit, w.status, w.started, w.steps, w.stopped = j, limit, s, 0, stepsPerCheck, nil
}

// finish ends a run, which is stopped if a kill was accepted after the last check. One that strayed stays known, so that
// it can be killed while it waits to start again.
func (w *watchdog) finish() {
	if w.slow != nil && w.stopped != errStrayed {
		if !w.status.remove(w.slow) && w.stopped == nil {
			w.stopped = errKilled
		}
		w.slow = nil
	}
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
	case w.status == nil || w.slow == nil && elapsed <= noticeAfter:
	case w.status.closed.Load() || w.slow != nil && w.slow != w.status.slow.Load():
		w.stopped = errKilled
	case w.slow == nil && w.status.slow.Load() == nil:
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
