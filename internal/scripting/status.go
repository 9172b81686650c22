package scripting

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
)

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
}

func (r *slowRun) elapsed() time.Duration { return time.Duration(nanotime() - r.started) }

func (r *slowRun) errBusy() error {
	return command.Errorf("BUSY Redis is busy running a script. You can only call %s KILL or SHUTDOWN NOSAVE.", r.kind)
}

// status is what others can learn of a running script without waiting for it. Of several slow ones it shows one at a
// time. To kill a run is to remove it: whichever of the killer and the run does that first decides how the run ends.
type status struct {
	slow      atomic.Pointer[slowRun]
	threshold atomic.Int64
	closed    atomic.Bool // every slow run is killed
}

// remove reports whether the status still showed r.
func (s *status) remove(r *slowRun) bool { return s.slow.CompareAndSwap(r, nil) }

func (s *status) busy() error {
	if r := s.slow.Load(); r != nil && r.elapsed() > time.Duration(s.threshold.Load()) {
		return r.errBusy()
	}
	return nil
}

func (s *status) killer(k kind) func(*command.Call) error {
	return func(c *command.Call) error {
		r := s.slow.Load()
		if r != nil && r.kind != k {
			return r.errBusy()
		} else if r == nil || !s.remove(r) {
			return command.Error("NOTBUSY No scripts in execution right now.")
		}
		c.Reply.OK()
		return nil
	}
}
