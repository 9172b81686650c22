package scripting

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
)

// A script may use any key, but most use only those of KEYS. Its first run holds every shard, and shows which kind it
// is. Later runs of the second kind are confined: they hold only the shards of KEYS. A confined run that strays cannot
// wait for more shards, as their holder may be waiting for its own. It is rolled back and starts again with all, as do
// that script's runs from then on. So a confined run must do nothing that a rollback would not undo.

// What a Program's runs have shown.
const (
	untried uint32 = iota
	keepsToKeys
	strays
)

const (
	maxConfinedKeys = 16   // each key of a command is compared with them all
	maxWithheld     = 1024 // calls
)

// A scope follows whether a run keeps to its keys.
type scope struct {
	keys     []string // nil if this run is not followed
	confined bool
	strayed  bool
	calls    int
}

// A report is a call that the observer has yet to hear of.
type report struct {
	command *command.Command
	args    []string
	elapsed time.Duration
	err     error
}

// evaluators are the machines for scripts. One is taken only once the shards are held, so callers that wait need none.
type evaluators struct{ idle sync.Pool }

// run runs a script as one transaction, and replies to c.
func (e *evaluators) run(h *host, c *command.Call, p *Program, keys, args []string, readOnly bool) error {
	var (
		s    scope
		slow *slowRun // of a run that has strayed, for the next
	)
	// An observer relies on some shard of database 0 being held.
	own := keyspace.Handle(c.DB)
	if reach := p.reach.Load(); reach != strays && len(keys) > 0 && len(keys) <= maxConfinedKeys && own.DB() == 0 {
		s.keys, s.confined = keys, reach == keepsToKeys && !own.InTx()
	}
	eval := func(db keyspace.Handle) (failure, abort error) {
		m, ok := e.idle.Get().(*machine)
		if !ok {
			m = newMachine(evalKind)
		}
		m.scope, m.watchdog.slow = s, slow
		failure, abort = m.eval(h, c, db, p, keys, args, readOnly)
		slow = m.watchdog.slow
		if m.scope.strayed {
			p.reach.Store(strays)
		} else if s.keys != nil && !s.confined {
			p.reach.CompareAndSwap(untried, keepsToKeys)
		}
		m.endScope(h)
		e.idle.Put(m)
		return failure, abort
	}
	if s.confined {
		var failure error
		err := own.Atomically(keys, func(db keyspace.Handle) (abort error) {
			failure, abort = eval(db)
			return abort
		})
		if !errors.Is(err, errStrayed.Cause) {
			return cmp.Or(err, failure)
		}
		if s = (scope{}); slow != nil {
			defer h.status.remove(slow) // in case the second run never starts
		}
	}
	return transact(c, eval)
}

// transact calls fn with the caller's database, in a transaction that has every key. A failure is returned once the
// transaction has committed, and an abort rolls it back.
func transact(c *command.Call, fn func(db keyspace.Handle) (failure, abort error)) error {
	var failure error
	own := keyspace.Handle(c.DB)
	err := own.Everywhere(func(first keyspace.Handle) error {
		db, err := first.Select(own.DB())
		if err == nil {
			failure, err = fn(db)
		}
		return err
	})
	return cmp.Or(err, failure)
}

// follow notes a command that is about to run. Channels count as keys that are not named, or the messages of two
// scripts could alternate.
func (m *machine) follow(l *lua.LState, c *command.Command, args []string) {
	s := &m.scope
	if s.keys == nil {
		return
	}
	s.calls++
	if c.Flags&(command.WholeKeyspace|command.PubSub) != 0 || s.calls > maxWithheld && m.host.observe != nil ||
		slices.ContainsFunc(c.KeysOf(args), func(key string) bool { return !slices.Contains(s.keys, key) }) {
		m.stray(l)
	}
}

// stray notes that the script needs every key. If the run is confined, it does not return.
func (m *machine) stray(l *lua.LState) {
	if m.scope.keys, m.scope.strayed = nil, true; m.scope.confined {
		m.watchdog.stop(errStrayed)
		l.Error(lua.LNil, 0)
	}
}

// tell tells the observer of a call, once it is certain that the run will not start again.
func (m *machine) tell(r report) {
	if m.scope.confined {
		m.withheld, m.withheldWords = append(m.withheld, r), len(m.words)
	} else {
		m.host.observe(r.command, r.args, r.elapsed, r.err)
	}
}

func (m *machine) endScope(h *host) {
	if !m.scope.strayed {
		for _, r := range m.withheld {
			h.observe(r.command, r.args, r.elapsed, r.err)
		}
	}
	m.scope, m.withheld = scope{}, emptied(m.withheld)
	m.words, m.withheldWords = emptied(m.words), 0
}
