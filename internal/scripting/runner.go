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

// Run runs a script and returns its reply in RESP2, unless that is an error.
func (r *Runner) Run(db types.Commands, p *Program, timeout time.Duration, keys, args []string) (reply string, err error) {
	s, ok := r.idle.Get().(*seat)
	if !ok {
		s = &seat{host: host{table: command.NewTable()}}
		s.call.Reply.Buffers = &s.buffers
	}
	s.host.timeout, s.call.DB = timeout, db
	if err = r.evaluators.run(&s.host, &s.call, p, keys, args, false); err == nil {
		reply = string(s.call.Reply.Buf)
	}
	s.call.DB, s.call.Reply.Buf = types.Commands{}, s.buffers.Emptied(s.call.Reply.Buf)
	r.idle.Put(s)
	return reply, err
}
