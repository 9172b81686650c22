package scripting

import (
	"context"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/luavm"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// A machine is an interpreter with the redis table, for scripts or for functions. It runs one job at a time.
type machine struct {
	vm         *luavm.VM
	watchdog   watchdog
	keys, args inputs
	chunk      *lua.LFunction // of the last script
	ok         okTable

	scope         scope
	withheld      []report // by a confined run
	withheldWords int      // how many of words, from the first, those use

	job     job
	host    *host
	call    command.Call    // of the commands that the script calls
	words   []string        // their arguments
	buffers command.Buffers // for their replies
	failed  bool            // the last of those
	refusal Error           // the last error of those
}

// inputs is KEYS or ARGV. Copying empty over table undoes whatever a script did to that, and keeps its first array.
type inputs struct{ table, empty lua.LTable }

func (t *inputs) init(l *lua.LState) *lua.LTable {
	t.empty = *l.CreateTable(8, 0)
	t.table = t.empty
	return &t.table
}

// A job is one run of a script or a function.
type job struct {
	kind     kind
	name     string
	command  []string
	readOnly bool
}

func newMachine(k kind) *machine {
	m := &machine{vm: luavm.New(), watchdog: watchdog{Context: context.Background()}}
	m.call.Script, m.call.Reply.Buffers = true, &m.buffers
	m.vm.Define("redis", m.api(k))
	m.vm.Seal()
	if k == evalKind {
		m.vm.Set("KEYS", m.keys.init(m.vm.L))
		m.vm.Set("ARGV", m.args.init(m.vm.L))
	}
	m.vm.L.SetContext(&m.watchdog)
	return m
}

// eval reuses what it can, as a script can keep nothing from one run to the next.
func (m *machine) eval(h *host, c *command.Call, db keyspace.Handle, p *Program, keys, args []string, readOnly bool) (failure, abort error) {
	l := m.vm.L
	fill(&m.keys.table, &m.args.table, keys, args)
	if m.chunk == nil || m.chunk.Proto != p.proto || m.chunk.Env != l.Env {
		m.chunk = l.NewFunctionFromProto(p.proto)
	}
	j := job{evalKind, p.sha, c.Args, readOnly || p.flags&noWrites != 0}
	failure, abort = m.run(h, c, db, j, m.chunk)
	m.keys.table, m.args.table = m.keys.empty, m.args.empty
	m.ok.reclaim()
	return failure, abort
}

func (m *machine) fcall(h *host, c *command.Call, db keyspace.Handle, f *function, keys, args []string) (failure, abort error) {
	j := job{functionKind, f.name, c.Args, f.flags&noWrites != 0}
	keyTable, argTable := m.vm.L.CreateTable(len(keys), 0), m.vm.L.CreateTable(len(args), 0) // new, as a function can keep them
	fill(keyTable, argTable, keys, args)
	failure, abort = m.run(h, c, db, j, f.callback, keyTable, argTable)
	m.words = emptied(m.words)
	return failure, abort
}

// run calls fn, and replies to c with the result.
func (m *machine) run(h *host, c *command.Call, db keyspace.Handle, j job, fn *lua.LFunction, args ...lua.LValue) (failure, abort error) {
	m.job, m.host, m.call.DB, m.call.Reply.RESP3 = j, h, types.Commands(db), false
	m.watchdog.start(&m.job, h.timeout, h.status)
	defer func() {
		m.job, m.refusal, m.call.DB = job{}, Error{}, types.Commands{}
		m.call.Reply.Buf = m.buffers.Emptied(m.call.Reply.Buf)
	}()

	result, raised := m.protected(fn, args...)
	m.watchdog.finish()
	if stopped := m.watchdog.stopped; stopped != nil {
		return nil, &Error{m.located(stopped.Text, raised), stopped.Cause}
	} else if raised != nil {
		text := textOf(raised.Value)
		return &Error{m.located(text, raised), m.causeOf(text)}, nil
	}
	switch result := result.(type) {
	case lua.LString:
		c.EndWithBulk(string(result))
		return nil, nil
	case *lua.LTable:
		if text, ok := result.RawGetString("err").(lua.LString); ok {
			return &Error{replyText(text), m.causeOf(string(text))}, nil
		}
	}
	e := encoder{Reply: &c.Reply, booleans: m.call.Reply.RESP3}
	return e.encode(result), nil
}

func (m *machine) protected(fn *lua.LFunction, args ...lua.LValue) (result lua.LValue, raised *luavm.Error) {
	m.vm.Reset()
	result, err := m.vm.Call(fn, args...)
	if err != nil {
		raised, _ = errors.AsType[*luavm.Error](err)
	}
	return result, raised
}

func (m *machine) store() *store.Store { return keyspace.Handle(m.call.DB).Store() }

// located adds the place of an error to its text.
func (m *machine) located(text string, raised *luavm.Error) string {
	if raised == nil || raised.Source == "" {
		return text
	}
	return fmt.Sprintf("%s script: %s, on @%s:%d.", text, m.job.name, raised.Source, raised.Line)
}

// causeOf returns the error of a command, if that is what the script has passed on.
func (m *machine) causeOf(text string) error {
	if m.refusal.Cause != nil && strings.HasSuffix(text, m.refusal.Text) {
		return m.refusal.Cause
	}
	return nil
}

// emptied returns a slice for use again, unless it is too large to keep.
func emptied[T any](s []T) []T {
	if cap(s) > 4*maxWithheld {
		return nil
	}
	clear(s)
	return s[:0]
}
