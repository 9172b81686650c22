package command

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

// Waiter is what a command needs to block.
type Waiter struct {
	// Context ends a wait. If its cause is ErrNotFound the reply is that of a timeout, and otherwise the cause.
	Context  context.Context
	Blocking types.Blocking
	// BeforeWait, unless it is nil, runs on the command's goroutine once that has its place in line and is about to
	// sleep. It may send and empty Reply.Buf.
	BeforeWait func()
	// Probe, unless it is nil, runs on any goroutine before each try, and may end Context if nobody would get the result.
	Probe func()
}

const errTimeoutRange Error = "ERR timeout is out of range"

// timeout reads a number of seconds, which may have a fraction. 0 is for ever.
func (c *Call) timeout(arg string) time.Duration {
	if seconds, err := num.ParseInt(arg); err == nil && seconds == int64(int32(seconds)) {
		return c.checkTimeout(1000 * seconds) // without arithmetic on long floats
	}
	millis, err := num.CeilMillis(arg)
	if errors.Is(err, errs.ErrOverflow) {
		c.fail(errTimeoutRange)
	} else if err != nil {
		c.fail(Error("ERR timeout is not a float or out of range"))
	}
	return c.checkTimeout(millis)
}

// timeoutMillis reads a whole number of milliseconds. 0 is for ever.
func (c *Call) timeoutMillis(arg string) time.Duration {
	return c.checkTimeout(c.anyIntOr(arg, "ERR timeout is not an integer or out of range"))
}

func (c *Call) checkTimeout(millis int64) time.Duration {
	if millis < 0 {
		c.fail(Error("ERR timeout is negative"))
	} else if millis > math.MaxInt64-c.now() {
		c.fail(errTimeoutRange)
	}
	return time.Duration(min(millis, maxMillis)) * time.Millisecond
}

// maxMillis is the most that a Duration holds.
const maxMillis = math.MaxInt64 / int64(time.Millisecond)

// block calls wait, or else try if the call may not block. It returns ErrNotFound when the timeout has passed on the
// cache's clock. The command writes nothing before it.
func (c *Call) block(timeout time.Duration, try func() error, wait func(context.Context, types.Blocking) error) error {
	w := c.Waiter
	if w == nil {
		return try()
	}
	ctx := &sleepContext{Context: w.Context, waiter: w, timeout: timeout, clock: keyspace.Handle(c.DB).Store().Clock()}
	defer ctx.stop()
	err := wait(ctx, w.Blocking)
	c.start = len(c.Reply.Buf)
	if err != nil && errors.Is(err, ctx.current().Err()) {
		return context.Cause(ctx.current())
	}
	return err
}

// A sleepContext tells when a blocking call is about to sleep, which is the first time that it asks for Done. Trying
// the command first to find that out would let it overtake earlier waiters. Only a call that sleeps gets a timer.
type sleepContext struct {
	context.Context
	waiter  *Waiter
	timeout time.Duration
	clock   expire.Clock
	once    sync.Once
	alarm   atomic.Pointer[alarm]
}

// An alarm is a context that its timer ends.
type alarm struct {
	context.Context
	cancel context.CancelCauseFunc
	timer  expire.Timer
}

func (s *sleepContext) current() context.Context {
	if a := s.alarm.Load(); a != nil {
		return a
	}
	return s.Context
}

func (s *sleepContext) beginSleep() {
	if s.timeout > 0 {
		ctx, cancel := context.WithCancelCause(s.Context)
		s.alarm.Store(&alarm{ctx, cancel, s.clock.AfterFunc(s.timeout, func() { cancel(errs.ErrNotFound) })})
	}
	if s.waiter.BeforeWait != nil {
		s.waiter.BeforeWait()
	}
}

func (s *sleepContext) stop() {
	if a := s.alarm.Load(); a != nil {
		a.timer.Stop()
		a.cancel(nil)
	}
}

func (s *sleepContext) Done() <-chan struct{} {
	s.once.Do(s.beginSleep)
	return s.current().Done()
}

func (s *sleepContext) Err() error {
	if s.waiter.Probe != nil {
		s.waiter.Probe()
	}
	return s.current().Err()
}
