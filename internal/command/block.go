package command

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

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
	return c.checkTimeout(c.intOr(arg, math.MinInt64, math.MaxInt64, "ERR timeout is not an integer or out of range"))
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
	ctx, cancel := context.WithCancelCause(w.Context)
	defer cancel(nil)
	if timeout > 0 {
		defer keyspace.Handle(c.DB).Store().Clock().AfterFunc(timeout, func() { cancel(errs.ErrNotFound) }).Stop()
	}
	err := wait(&sleepContext{Context: ctx, beforeSleep: w.BeforeWait, probe: w.Probe}, w.Blocking)
	c.start = len(c.Reply.Buf)
	if err != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}

// A sleepContext tells when a blocking call is about to sleep, which is the first time that it asks for Done. Trying
// the command first to find that out would let it overtake earlier waiters.
type sleepContext struct {
	context.Context
	beforeSleep func()
	probe       func()
	once        sync.Once
}

func (s *sleepContext) Done() <-chan struct{} {
	if s.beforeSleep != nil {
		s.once.Do(s.beforeSleep)
	}
	return s.Context.Done()
}

func (s *sleepContext) Err() error {
	if s.probe != nil {
		s.probe()
	}
	return s.Context.Err()
}
