package scripting

import (
	"errors"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/luavm"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

// redisCall is redis.call.
func (m *machine) redisCall(l *lua.LState) int {
	results := m.redisPCall(l)
	if m.failed {
		l.Error(l.Get(-1), 0)
	}
	return results
}

// redisPCall is redis.pcall.
func (m *machine) redisPCall(l *lua.LState) int {
	r := &m.call.Reply
	r.Buf, r.Limit, r.Overflow = r.Buf[:0], maxReplyBytes, false
	err := m.do(l)
	whole := m.call.Whole
	m.call.Whole = types.Maybe[string]{}
	if r.Overflow {
		r.Buf, err = r.Buf[:0], errs.ErrTooLarge
		r.Error("ERR The command's reply is too large for a script")
	}
	if m.failed = err != nil; m.failed {
		if _, inWords := errors.AsType[command.Error](err); inWords {
			err = errs.ErrInvalid
		}
		m.refusal = Error{string(r.Buf[len("-") : len(r.Buf)-len("\r\n")]), err}
	} else if luavm.ResultsUnused(l) {
		return 0
	} else if whole.OK {
		return give(l, lua.LString(whole.Value))
	}
	return give(l, m.lastReply(l))
}

// do runs the command whose words are on the stack, and writes its reply.
func (m *machine) do(l *lua.LState) error {
	args, err := m.commandWords(l)
	var c *command.Command
	if err == nil {
		c, err = m.admit(args)
	}
	if err != nil {
		m.call.Reply.Error(err.Error())
		return err
	}
	m.follow(l, c, args)
	m.watchdog.steps -= stepsPerCommand
	if m.host.observe == nil {
		return m.execute(c, args)
	}
	started := nanotime()
	err = m.execute(c, args)
	m.tell(report{c, args, time.Duration(nanotime() - started), err})
	return err
}

func (m *machine) execute(c *command.Command, args []string) error {
	if c.Flags&command.WholeKeyspace == 0 {
		return c.Do(&m.call, args)
	}
	// If one of the server's commands goes round the transaction, it must fail rather than wait for it.
	return m.store().RunHolding(func() error { return c.Do(&m.call, args) })
}

// commandWords returns the arguments of the Go function that is running. The slice is valid until the next call, or
// for as long as a report of it is withheld.
func (m *machine) commandWords(l *lua.LState) ([]string, error) {
	n := l.GetTop()
	if n == 0 {
		return nil, command.Error("ERR Please specify at least one argument for this redis lib call")
	}
	start := m.withheldWords
	clear(m.words[start:])
	m.words = slices.Grow(m.words[:start], n)[:start+n]
	args := slices.Clip(m.words[start:])
	for i := range args {
		switch v := l.Get(i + 1).(type) {
		case lua.LString:
			args[i] = string(v)
		case lua.LNumber:
			var buf [32]byte
			args[i] = string(num.AppendDouble(buf[:0], float64(v)))
		default:
			return nil, command.Error("ERR Lua redis lib command arguments must be strings or integers")
		}
	}
	return args, nil
}

// admit returns the command that args call, if this script may call it.
func (m *machine) admit(args []string) (*command.Command, error) {
	c, err := m.host.table.Find(args)
	switch {
	case err != nil && m.host.table.Named(args) == nil:
		return nil, command.Error("ERR Unknown Redis command called from script")
	case err != nil:
		return nil, command.Error("ERR Wrong number of args calling Redis command from script")
	case c.Flags&command.NoScript != 0:
		return nil, command.Error("ERR This Redis command is not allowed from script")
	case m.job.readOnly && hasEffects(c):
		return nil, command.Error("ERR Write commands are not allowed from read-only scripts.")
	}
	return c, nil
}

// hasEffects reports whether Redis counts a command as a write in a script.
func hasEffects(c *command.Command) bool {
	return c.Flags&command.Write != 0 || c.Name == "publish" || c.Name == "spublish" || c.Name == "pfcount"
}
