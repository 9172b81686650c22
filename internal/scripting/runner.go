package scripting

import (
	"sync"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/types"
)

// Runner runs scripts on any cache, without a server. Its zero value is ready, and it is safe for concurrent use.
type Runner struct {
	evaluators evaluators
	idle       sync.Pool // of *seat
}

type seat struct {
	host    host
	call    command.Call
	buffers command.Buffers
}

// Run runs a script and returns its reply, unless that is an error. The reply is in RESP2, or if whole is one string as it is.
func (r *Runner) Run(db types.Commands, p *Program, timeout time.Duration, keys, args []string) (reply string, whole bool, err error) {
	s, ok := r.idle.Get().(*seat)
	if !ok {
		s = &seat{host: host{table: command.NewTable()}}
		s.call.Script, s.call.Reply.Buffers = true, &s.buffers
	}
	s.host.timeout, s.call.DB = timeout, db
	err = r.evaluators.run(&s.host, &s.call, p, keys, args, false)
	if reply, whole = s.call.Whole.Value, s.call.Whole.OK; !whole {
		reply = string(s.call.Reply.Buf)
	}
	s.call.DB, s.call.Whole, s.call.Reply.Buf = types.Commands{}, types.Maybe[string]{}, s.buffers.Emptied(s.call.Reply.Buf)
	r.idle.Put(s)
	return reply, whole, err
}
