package scripting

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/glob"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/types"
)

// loadTimeout is how long the code of a new library may take to register its functions.
const loadTimeout = 500 * time.Millisecond

func (e *Engine) fcall(c *command.Call, readOnly bool) error {
	return transact(c, func(db keyspace.Handle) (failure, abort error) {
		libraries, err := e.current(db)
		if err != nil {
			return nil, err
		}
		f := libraries.find(c.Args[1])
		if f == nil {
			return nil, command.Error("ERR Function not found")
		}
		keys, args, err := splitArgs(c.Args, command.Error("ERR Bad number of keys provided"))
		if err != nil {
			return nil, err
		} else if readOnly && f.flags&noWrites == 0 {
			return nil, errWriterAsRO
		}
		return e.librarian.fcall(&e.host, c, db, f, keys, args)
	})
}

// install loads libraries into a catalog. One that has the name of another replaces that, or else is an error.
func (e *Engine) install(db keyspace.Handle, into *catalog, sources []string, replace bool, errExists string) (last *library, err error) {
	libraries := make([]*library, len(sources))
	for i, source := range sources {
		name, _, err := libraryHeader(source)
		if err != nil {
			return nil, err
		} else if into.remove(name) && !replace {
			return nil, command.Errorf(errExists, name)
		}
		if libraries[i], err = e.loader().load(db, source, loadTimeout); err != nil {
			return nil, err
		}
	}
	for _, last = range libraries {
		if into.libraries[last.name] != nil {
			return nil, command.Errorf(errExists, last.name)
		} else if err := into.add(last); err != nil {
			return nil, err
		}
	}
	return last, nil
}

func (e *Engine) functionLoad(c *command.Call) error {
	options, source := c.Args[2:len(c.Args)-1], c.Args[len(c.Args)-1:]
	for _, option := range options {
		if !strings.EqualFold(option, "replace") {
			return command.Errorf("ERR Unknown option given: %s", option)
		}
	}
	return e.change(c, false, func(db keyspace.Handle, next *catalog) error {
		lib, err := e.install(db, next, source, len(options) > 0, "ERR Library '%s' already exists")
		if err == nil {
			c.Reply.Bulk(lib.name)
		}
		return err
	})
}

func (e *Engine) functionDelete(c *command.Call) error {
	c.Reply.OK()
	return e.change(c, false, func(_ keyspace.Handle, next *catalog) error {
		if !next.remove(c.Args[2]) {
			return command.Error("ERR Library not found")
		}
		return nil
	})
}

func (e *Engine) functionFlush(c *command.Call) error {
	if len(c.Args) > 3 {
		return command.ErrSubcommand(c.Args)
	} else if !validFlush(c.Args[2:]) {
		return command.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.Reply.OK()
	return e.change(c, true, func(keyspace.Handle, *catalog) error { return nil })
}

func (e *Engine) functionDump(c *command.Call) error {
	return e.read(c, func(libraries *catalog) {
		var sources []string
		for _, lib := range libraries.sorted() {
			sources = append(sources, lib.source)
		}
		c.Reply.Bulk(rdb.EncodeLibraries(sources))
	})
}

func (e *Engine) functionRestore(c *command.Call) error {
	policy := "append"
	if len(c.Args) > 4 {
		return command.ErrSubcommand(c.Args)
	} else if len(c.Args) == 4 {
		policy = strings.ToLower(c.Args[3])
	}
	if policy != "append" && policy != "replace" && policy != "flush" {
		return command.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	sources, err := rdb.DecodeLibraries(c.Args[2])
	if errors.Is(err, errs.ErrChecksum) {
		return command.Error("ERR DUMP payload version or checksum are wrong")
	} else if err != nil {
		return err
	}
	c.Reply.OK()
	return e.change(c, policy == "flush", func(db keyspace.Handle, next *catalog) error {
		_, err := e.install(db, next, sources, policy == "replace", "ERR Library %s already exists")
		return err
	})
}

func (e *Engine) functionList(c *command.Call) error {
	var (
		withCode bool
		pattern  types.Maybe[string]
	)
	for rest := c.Args[2:]; len(rest) > 0; rest = rest[1:] {
		switch {
		case !withCode && strings.EqualFold(rest[0], "withcode"):
			withCode = true
		case pattern.OK || !strings.EqualFold(rest[0], "libraryname"):
			return command.Errorf("ERR Unknown argument %s", rest[0])
		case len(rest) == 1:
			return command.Error("ERR library name argument was not given")
		default:
			rest = rest[1:]
			pattern = types.Maybe[string]{Value: strings.ToLower(rest[0]), OK: true}
		}
	}
	return e.read(c, func(libraries *catalog) {
		chosen := slices.DeleteFunc(libraries.sorted(), func(lib *library) bool {
			return pattern.OK && !glob.Match(pattern.Value, strings.ToLower(lib.name))
		})
		c.Reply.Array(len(chosen))
		for _, lib := range chosen {
			lib.describe(&c.Reply, withCode)
		}
	})
}

func (lib *library) describe(r *command.Reply, withCode bool) {
	if withCode {
		r.Map(4)
		defer r.Bulks("library_code", lib.source)
	} else {
		r.Map(3)
	}
	r.Bulks("library_name", lib.name, "engine", "LUA", "functions")
	r.Array(len(lib.functions))
	for _, f := range lib.functions {
		r.Map(3)
		if r.Bulks("name", f.name, "description"); f.description.OK {
			r.Bulk(f.description.Value)
		} else {
			r.Null()
		}
		r.Bulk("flags")
		names := f.flags.names()
		r.Set(len(names))
		for _, name := range names {
			r.Simple(name)
		}
	}
}

// functionStats does not wait for a slow function.
func (e *Engine) functionStats(c *command.Call) error {
	r, running := &c.Reply, e.status.slow.Load()
	r.Map(2)
	r.Bulk("running_script")
	if running == nil || running.kind != functionKind {
		if err := e.Busy(); err != nil {
			return err
		}
		r.Null()
		return e.read(c, func(libraries *catalog) { libraries.count(r) })
	}
	r.Map(3)
	r.Bulks("name", running.name, "command")
	r.Strings(running.command)
	r.Bulk("duration_ms")
	r.Int(running.elapsed().Milliseconds())
	e.catalog.Load().count(r)
	return nil
}

func (c *catalog) count(r *command.Reply) {
	r.Bulk("engines")
	r.Map(1)
	r.Bulk("LUA")
	r.Map(2)
	r.Bulk("libraries_count")
	r.Int(int64(len(c.libraries)))
	r.Bulk("functions_count")
	r.Int(int64(len(c.functions)))
}
