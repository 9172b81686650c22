package scripting

import (
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/luavm"
	"github.com/seawall/seawall/types"
)

// A library is the functions that one piece of code has registered. They belong to the machine that ran it.
type library struct {
	name, source string
	functions    []*function
}

type function struct {
	name        string
	description types.Maybe[string]
	flags       flags
	callback    *lua.LFunction
}

// A librarian is a machine for functions. Its libraries share one table of globals. That shows the machine's own,
// except while a library loads: then it has nothing but a redis table that can register functions and log.
type librarian struct {
	*machine
	globals, api *lua.LTable
	loading      *library
}

func newLibrarian() *librarian {
	m := &librarian{machine: newMachine(functionKind)}
	m.globals = m.vm.L.NewTable()
	m.api = m.vm.L.SetFuncs(m.baseAPI(), map[string]lua.LGFunction{"register_function": func(l *lua.LState) int {
		if m.loading == nil {
			return raise(l, "ERR redis.register_function can only be called on FUNCTION LOAD command")
		} else if problem := m.loading.register(l); problem != "" {
			return raise(l, problem)
		}
		return 0
	}})
	m.vm.Strict(m.api)
	m.vm.Freeze(m.globals)
	m.globals.Metatable = wrapped(m.vm.L, "__index", m.vm.L.G.Global)
	return m
}

// load runs a library's code.
func (m *librarian) load(db keyspace.Handle, source string, limit time.Duration) (*library, error) {
	source = strings.Clone(source)
	name, body, err := libraryHeader(source)
	if err != nil {
		return nil, err
	}
	proto, err := luavm.Compile("user_function", body)
	if err != nil {
		return nil, command.Errorf("ERR Error compiling function: %v", err)
	}
	chunk, lib, usual := m.vm.L.NewFunctionFromProto(proto), &library{name: name, source: source}, m.globals.Metatable
	chunk.Env, m.globals.Metatable = m.globals, m.api.Metatable
	m.globals.RawSetString("redis", m.api)
	m.loading, m.job, m.call.DB = lib, job{name: name}, types.Commands(db)
	m.watchdog.start(&m.job, limit, nil)
	_, raised := m.protected(chunk)
	m.globals.RawSetString("redis", lua.LNil)
	m.loading, m.globals.Metatable = nil, usual
	switch {
	case m.watchdog.stopped != nil:
		return nil, command.Error("ERR Error registering functions: ERR FUNCTION LOAD timeout")
	case raised != nil:
		return nil, command.Errorf("ERR Error registering functions: %s", textOf(raised.Value))
	case len(lib.functions) == 0:
		return nil, command.Error("ERR No functions registered")
	}
	return lib, nil
}

// register is redis.register_function. It returns the text of an error, or "".
func (lib *library) register(l *lua.LState) (problem string) {
	f := new(function)
	switch l.GetTop() {
	case 1:
		problem = f.readNamed(l.Get(1))
	case 2:
		f.name = stringOf(l.Get(1))
		if f.callback, _ = l.Get(2).(*lua.LFunction); !lua.LVCanConvToString(l.Get(1)) {
			problem = "ERR first argument to redis.register_function must be a string"
		} else if f.callback == nil {
			problem = "ERR second argument to redis.register_function must be a function"
		}
	default:
		problem = "ERR wrong number of arguments to redis.register_function"
	}
	switch {
	case problem != "":
		return problem
	case !validName(f.name):
		return errName
	case slices.ContainsFunc(lib.functions, func(other *function) bool { return other.name == f.name }):
		return "ERR Function already exists in the library"
	}
	lib.functions = append(lib.functions, f)
	return ""
}

// readNamed reads the table of named arguments.
func (f *function) readNamed(arg lua.LValue) (problem string) {
	t, ok := arg.(*lua.LTable)
	if !ok {
		return "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments)."
	}
	named := false
	for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
		if !lua.LVCanConvToString(key) {
			return "ERR named argument key given to redis.register_function is not a string"
		}
		switch strings.ToLower(stringOf(key)) {
		case "function_name":
			if f.name, named = stringOf(v), lua.LVCanConvToString(v); !named {
				return "ERR function_name argument given to redis.register_function must be a string"
			}
		case "description":
			if f.description = (types.Maybe[string]{Value: stringOf(v), OK: lua.LVCanConvToString(v)}); !f.description.OK {
				return "ERR description argument given to redis.register_function must be a string"
			}
		case "callback":
			if f.callback, ok = v.(*lua.LFunction); !ok {
				return "ERR callback argument given to redis.register_function must be a function"
			}
		case "flags":
			if problem = f.readFlags(v); problem != "" {
				return problem
			}
		default:
			return "ERR unknown argument given to redis.register_function"
		}
	}
	if !named {
		return "ERR redis.register_function must get a function name argument"
	} else if f.callback == nil {
		return "ERR redis.register_function must get a callback argument"
	}
	return ""
}

func (f *function) readFlags(arg lua.LValue) (problem string) {
	t, ok := arg.(*lua.LTable)
	if !ok {
		return "ERR flags argument to redis.register_function must be a table representing function flags"
	}
	for i := 1; t.RawGetInt(i) != lua.LNil; i++ {
		flag := flagNamed(strings.ToLower(stringOf(t.RawGetInt(i))))
		if flag == 0 {
			return "ERR unknown flag given"
		}
		f.flags |= flag
	}
	return ""
}
