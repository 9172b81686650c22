package scripting

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/luavm"
	"github.com/seawall/seawall/internal/num"
)

// Program is a compiled script. It is safe for concurrent use.
type Program struct {
	source, sha string
	proto       *lua.FunctionProto
	shebang     bool
	flags       flags
	reach       atomic.Uint32 // untried, keepsToKeys or strays
}

// Compile compiles a script, which may begin with a shebang.
func Compile(source string) (p *Program, err error) {
	p = &Program{source: strings.Clone(source), sha: digest(source), shebang: strings.HasPrefix(source, "#!")}
	body := p.source
	if p.shebang {
		if p.flags, body, err = scriptHeader(p.source); err != nil {
			return nil, &Error{err.Error(), errs.ErrInvalid}
		}
	}
	if p.proto, err = luavm.Compile("user_script", body); err != nil {
		return nil, &Error{"ERR Error compiling script (new function): " + err.Error(), errs.ErrInvalid}
	}
	return p, nil
}

func digest(s string) string {
	sum := sha1.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
}

const (
	errNoScript   command.Error = "NOSCRIPT No matching script. Please use EVAL."
	errWriterAsRO command.Error = "ERR Can not execute a script with write flag using *_ro command."
)

// splitArgs returns the keys and the other arguments of EVAL or FCALL.
func splitArgs(args []string, notANumber error) (keys, rest []string, err error) {
	n, err := num.ParseInt(args[2])
	switch rest = args[3:]; {
	case err != nil:
		return nil, nil, notANumber
	case n > int64(len(rest)):
		return nil, nil, command.Error("ERR Number of keys can't be greater than number of args")
	case n < 0:
		return nil, nil, command.Error("ERR Number of keys can't be negative")
	}
	return rest[:n:n], rest[n:], nil
}

func findKeys(args []string) []string {
	keys, _, _ := splitArgs(args, command.ErrNotInteger)
	return keys
}

func (e *Engine) eval(c *command.Call, readOnly bool) error {
	keys, args, err := splitArgs(c.Args, command.ErrNotInteger)
	if err != nil {
		return err
	}
	p, err := e.scripts.compile(c.Args[1], false)
	if err != nil {
		return err
	}
	return e.run(c, p, keys, args, readOnly)
}

func (e *Engine) evalSHA(c *command.Call, readOnly bool) error {
	if len(c.Args[1]) != 2*sha1.Size {
		return errNoScript
	}
	keys, args, err := splitArgs(c.Args, command.ErrNotInteger)
	if err != nil {
		return err
	}
	p := e.scripts.find(c.Args[1])
	if p == nil {
		if p = e.scripts.find(strings.ToLower(c.Args[1])); p == nil {
			return errNoScript
		}
	}
	return e.run(c, p, keys, args, readOnly)
}

func (e *Engine) run(c *command.Call, p *Program, keys, args []string, readOnly bool) error {
	if readOnly && p.shebang && p.flags&noWrites == 0 {
		return errWriterAsRO
	}
	return e.evaluators.run(&e.host, c, p, keys, args, readOnly)
}

func (e *Engine) scriptLoad(c *command.Call) error {
	p, err := e.scripts.compile(c.Args[2], true)
	if err == nil {
		c.Reply.Bulk(p.sha)
	}
	return err
}

func (e *Engine) scriptExists(c *command.Call) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, sha := range c.Args[2:] {
		c.Reply.Bool(e.scripts.find(strings.ToLower(sha)) != nil)
	}
	return nil
}

func (e *Engine) scriptFlush(c *command.Call) error {
	if !validFlush(c.Args[2:]) {
		return command.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	e.scripts.flush()
	c.Reply.OK()
	return nil
}

func validFlush(options []string) bool {
	return len(options) == 0 || len(options) == 1 && (strings.EqualFold(options[0], "sync") || strings.EqualFold(options[0], "async"))
}
