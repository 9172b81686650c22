// Package scripting runs Lua as Redis does: EVAL, functions, and the redis table through which both call commands.
//
// A script is one transaction that may use any key. A function's holds them all, and is therefore also the lock of an
// [Engine]'s interpreter for functions and of its view of the libraries. A script that fails commits what it wrote
// before, as in Redis. One that is stopped, by its time limit or by KILL, is rolled back.
package scripting

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
)

// DefaultTimeout is how long a script may run unless its caller says otherwise.
const DefaultTimeout = 5 * time.Second

// Options configure an Engine.
type Options struct {
	Timeout time.Duration // in real time; 0 is DefaultTimeout
}

// An Observer is told of each command that a script has called, while the script holds its keys and at least one
// shard of database 0. Several scripts may tell it at once. The slice of arguments is reused.
type Observer = func(c *command.Command, args []string, elapsed time.Duration, err error)

// Engine is the scripts and functions of a server. It is safe for concurrent use once Use and Observe were called.
type Engine struct {
	keys    keyspace.Handle
	host    host
	scripts scriptCache
	status  status

	evaluators evaluators
	librarian  *librarian              // made when it is first needed
	catalog    atomic.Pointer[catalog] // the libraries as they were last seen
}

// A host is what a script runs with.
type host struct {
	table   *command.Table
	observe Observer // or nil
	timeout time.Duration
	status  *status // nil if nobody can ask about a script or kill it
}

// New returns an engine for the cache that keys belongs to.
func New(keys keyspace.Handle, options Options) *Engine {
	e := &Engine{keys: keys}
	e.host = host{timeout: cmp.Or(options.Timeout, DefaultTimeout), status: &e.status}
	e.catalog.Store(new(catalog))
	e.SetBusyThreshold(DefaultTimeout)
	return e
}

// Use sets the table in which redis.call finds commands.
func (e *Engine) Use(table *command.Table) { e.host.table = table }

// Observe sets the engine's observer.
func (e *Engine) Observe(observe Observer) { e.host.observe = observe }

// Commands returns the entries for the command table. A Call's DB must be outside any transaction, or in one that can
// select every database.
func (e *Engine) Commands() []command.Command {
	const (
		alone  = command.NoScript
		whole  = command.NoScript | command.WholeKeyspace
		urgent = command.NoScript | command.AllowBusy
	)
	runner := func(name string, flags command.Flags, run func(c *command.Call, readOnly bool) error) command.Command {
		return command.Command{Name: name, Arity: -3, Flags: whole | flags, FindKeys: findKeys, Run: func(c *command.Call) error {
			return run(c, flags == command.ReadOnly)
		}}
	}
	return []command.Command{
		runner("eval", 0, e.eval),
		runner("eval_ro", command.ReadOnly, e.eval),
		runner("evalsha", 0, e.evalSHA),
		runner("evalsha_ro", command.ReadOnly, e.evalSHA),
		runner("fcall", 0, e.fcall),
		runner("fcall_ro", command.ReadOnly, e.fcall),
		{Name: "script", Arity: -2, Subcommands: []command.Command{
			{Name: "script|load", Arity: 3, Flags: alone, Run: e.scriptLoad},
			{Name: "script|exists", Arity: -3, Flags: alone, Run: e.scriptExists},
			{Name: "script|flush", Arity: -2, Flags: alone, Run: e.scriptFlush},
			{Name: "script|kill", Arity: 2, Flags: urgent, Run: e.status.killer(evalKind)},
			{Name: "script|help", Arity: 2, Run: command.Help(
				"LOAD <script>: cache a script and return its SHA-1, without running it.",
				"EXISTS <sha1> ...: tell which of these scripts are cached.",
				"FLUSH [ASYNC|SYNC]: forget every cached script.",
				"KILL: stop the running script and undo its writes.")},
		}},
		{Name: "function", Arity: -2, Subcommands: []command.Command{
			{Name: "function|load", Arity: -3, Flags: whole | command.Write | command.DenyOOM, Run: e.functionLoad},
			{Name: "function|list", Arity: -2, Flags: whole, Run: e.functionList},
			{Name: "function|delete", Arity: 3, Flags: whole | command.Write, Run: e.functionDelete},
			{Name: "function|flush", Arity: -2, Flags: whole | command.Write, Run: e.functionFlush},
			{Name: "function|dump", Arity: 2, Flags: whole, Run: e.functionDump},
			{Name: "function|restore", Arity: -3, Flags: whole | command.Write | command.DenyOOM, Run: e.functionRestore},
			{Name: "function|kill", Arity: 2, Flags: urgent, Run: e.status.killer(functionKind)},
			{Name: "function|stats", Arity: 2, Flags: whole | urgent, Run: e.functionStats},
			{Name: "function|help", Arity: 2, Run: command.Help(
				`LOAD [REPLACE] <code>: add a library, whose first line is "#!lua name=<name>".`,
				"DELETE <name>, FLUSH [ASYNC|SYNC]: remove a library, or all.",
				"LIST [LIBRARYNAME <pattern>] [WITHCODE]: describe the libraries and their functions.",
				"STATS: describe the running function, and count the libraries.",
				"KILL: stop the running function and undo its writes.",
				"DUMP: return every library as one payload.",
				"RESTORE <payload> [FLUSH|APPEND|REPLACE]: add a payload's libraries. APPEND, the default, fails if one exists.")},
		}},
	}
}

// SetBusyThreshold sets how long a script runs before [Engine.Busy] reports it: Redis's busy-reply-threshold.
func (e *Engine) SetBusyThreshold(d time.Duration) { e.status.threshold.Store(int64(d)) }

// Busy returns the BUSY reply while a script has run for longer than the threshold, and otherwise nil. It is the
// answer to a command without the flag AllowBusy, and costs one atomic load.
func (e *Engine) Busy() error { return e.status.busy() }

// Close kills the scripts that are slow, now or later, so that a server need not wait for their time limit.
func (e *Engine) Close() { e.status.closed.Store(true) }

// Stats are the figures for INFO.
type Stats struct {
	Scripts, ScriptBytes int // in the script cache
	Libraries, Functions int // as of the last FUNCTION or FCALL
}

// Stats returns the engine's figures. It does not wait for a running script.
func (e *Engine) Stats() Stats {
	c := e.catalog.Load()
	scripts, size := e.scripts.size()
	return Stats{Scripts: scripts, ScriptBytes: size, Libraries: len(c.libraries), Functions: len(c.functions)}
}
