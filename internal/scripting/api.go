package scripting

import (
	"log/slog"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/luavm"
)

// logLevels are by Redis's numbers.
var logLevels = [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}

// baseAPI returns the part of the redis table that a library also has while it loads.
func (m *machine) baseAPI() *lua.LTable {
	t := m.vm.L.SetFuncs(m.vm.L.NewTable(), map[string]lua.LGFunction{"log": m.log})
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		t.RawSetString(name, lua.LNumber(level))
	}
	t.RawSetString("REDIS_VERSION", lua.LString("7.2.0"))
	t.RawSetString("REDIS_VERSION_NUM", lua.LNumber(0x070200))
	return t
}

// api returns the redis table.
func (m *machine) api(k kind) *lua.LTable {
	l := m.vm.L
	t := l.SetFuncs(m.baseAPI(), map[string]lua.LGFunction{
		"call":          m.redisCall,
		"pcall":         m.redisPCall,
		"setresp":       m.setRESP,
		"acl_check_cmd": m.checkCommand,
		"error_reply":   errorReply,
		"status_reply":  statusReply,
		"sha1hex":       sha1hex,
		"set_repl":      setReplication,
	})
	for name, bits := range map[string]lua.LNumber{"REPL_NONE": 0, "REPL_AOF": 1, "REPL_SLAVE": 2, "REPL_REPLICA": 2, "REPL_ALL": 3} {
		t.RawSetString(name, bits)
	}
	if k == evalKind {
		l.SetFuncs(t, map[string]lua.LGFunction{
			"replicate_commands": func(l *lua.LState) int { return give(l, lua.LTrue) },
			// These are the answers when no debugger is attached.
			"breakpoint": func(l *lua.LState) int { return give(l, lua.LFalse) },
			"debug":      func(*lua.LState) int { return 0 },
		})
	}
	return t
}

// give returns one value from a Go function.
func give(l *lua.LState, v lua.LValue) int {
	l.Push(v)
	return 1
}

func (m *machine) log(l *lua.LState) int {
	if l.GetTop() < 2 {
		return raise(l, "ERR redis.log() requires two arguments or more.")
	}
	level, ok := numberOf(l.Get(1))
	if !ok {
		return raise(l, "ERR First argument must be a number (log level).")
	} else if level < 0 || level >= int64(len(logLevels)) {
		return raise(l, "ERR Invalid debug level.")
	}
	m.stray(l) // a line cannot be taken back
	words := make([]string, l.GetTop()-1)
	for i := range words {
		words[i] = stringOf(l.Get(i + 2))
	}
	_ = m.store().RunHolding(func() error { // the handler is the user's
		m.store().Logger().Log(m.watchdog.Context, logLevels[level], strings.Join(words, " "), "script", m.job.name)
		return nil
	})
	return 0
}

// numberOf returns a number, or a string that holds one, as an integer.
func numberOf(v lua.LValue) (int64, bool) {
	f, err := strconv.ParseFloat(stringOf(v), 64)
	return luavm.Truncate(f), err == nil
}

func (m *machine) setRESP(l *lua.LState) int {
	if l.GetTop() != 1 {
		return raise(l, "ERR redis.setresp() requires one argument.")
	}
	version, _ := numberOf(l.Get(1))
	if version != 2 && version != 3 {
		return raise(l, "ERR RESP version must be 2 or 3.")
	}
	m.call.Reply.RESP3 = version == 3
	return 0
}

// checkCommand allows every command that exists, as there is one user.
func (m *machine) checkCommand(l *lua.LState) int {
	args, err := m.commandWords(l)
	if err != nil {
		return raise(l, err.Error())
	} else if m.host.table.Named(args) == nil {
		return raise(l, "ERR Invalid command passed to redis.acl_check_cmd()")
	}
	return give(l, lua.LTrue)
}

// setReplication only checks its argument: the log gets every write.
func setReplication(l *lua.LState) int {
	if l.GetTop() != 1 {
		return raise(l, "ERR redis.set_repl() requires one argument.")
	}
	if bits, _ := numberOf(l.Get(1)); bits&^3 != 0 {
		return raise(l, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return 0
}

const errReplyArguments = "ERR wrong number or type of arguments"

func errorReply(l *lua.LState) int {
	arg, ok := l.Get(1).(lua.LString)
	if !ok || l.GetTop() != 1 {
		return give(l, errorTable(l, errReplyArguments))
	}
	text := strings.TrimPrefix(command.CString(string(arg)), "-")
	code, message, coded := strings.Cut(text, " ")
	if !coded {
		code, message = "ERR", text
	}
	return give(l, errorTable(l, code+" "+strings.Trim(message, "\r\n")))
}

func statusReply(l *lua.LState) int {
	if l.GetTop() != 1 || l.Get(1).Type() != lua.LTString {
		return give(l, errorTable(l, errReplyArguments))
	}
	return give(l, wrapped(l, "ok", l.Get(1)))
}

func sha1hex(l *lua.LState) int {
	if l.GetTop() != 1 {
		return raise(l, "ERR wrong number of arguments")
	}
	return give(l, lua.LString(digest(stringOf(l.Get(1)))))
}
