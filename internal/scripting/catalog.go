package scripting

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// The truth about libraries is in two keys of the cache's keyspace for functions, which are logged and rolled back like
// any others. An engine compares the version before each use, so it also follows what other engines change.
const (
	sourcesKey = "libraries" // a hash, from name to source
	versionKey = "version"   // new with each change, and missing while there are no libraries
)

// A catalog is one version of the libraries. Once it is an engine's, it does not change.
type catalog struct {
	version   string
	libraries map[string]*library
	functions map[string]*function // by name in lower case
}

func (c *catalog) clone() *catalog {
	next := &catalog{libraries: map[string]*library{}, functions: map[string]*function{}}
	maps.Copy(next.libraries, c.libraries)
	maps.Copy(next.functions, c.functions)
	return next
}

// add needs the library's name to be free.
func (c *catalog) add(lib *library) error {
	for _, f := range lib.functions {
		key := strings.ToLower(f.name)
		if c.functions[key] != nil {
			return command.Errorf("ERR Function %s already exists", f.name)
		}
		c.functions[key] = f
	}
	c.libraries[lib.name] = lib
	return nil
}

// remove reports whether there was such a library.
func (c *catalog) remove(name string) bool {
	lib := c.libraries[name]
	if lib == nil {
		return false
	}
	for _, f := range lib.functions {
		delete(c.functions, strings.ToLower(f.name))
	}
	delete(c.libraries, name)
	return true
}

func (c *catalog) find(name string) *function {
	if f := c.functions[name]; f != nil {
		return f
	}
	return c.functions[strings.ToLower(name)]
}

func (c *catalog) sorted() []*library {
	return slices.SortedFunc(maps.Values(c.libraries), func(a, b *library) int { return cmp.Compare(a.name, b.name) })
}

func (e *Engine) loader() *librarian {
	if e.librarian == nil {
		e.librarian = newLibrarian()
	}
	return e.librarian
}

// current returns the stored libraries, and loads those that this engine has not seen.
func (e *Engine) current(db keyspace.Handle) (*catalog, error) {
	known := e.catalog.Load()
	if !db.HasFunctions() {
		return known, nil
	}
	stored, err := db.OpenFunctions()
	if err != nil {
		return nil, err
	}
	version, err := stored.Get(versionKey)
	if err != nil && !errors.Is(err, errs.ErrNotFound) {
		return nil, err
	} else if version == known.version {
		return known, nil
	}
	sources, err := types.Commands(stored).HGetAll(sourcesKey)
	if err != nil {
		return nil, err
	}
	next := new(catalog).clone()
	for name, source := range sources {
		lib := known.libraries[name]
		if lib == nil || lib.source != source {
			if lib, err = e.loader().load(db, source, max(e.host.timeout, DefaultTimeout)); err != nil {
				return nil, err
			}
		}
		if err := next.add(lib); err != nil {
			return nil, err
		}
	}
	next.version = version
	e.catalog.Store(next)
	return next, nil
}

// read calls fn with the libraries.
func (e *Engine) read(c *command.Call, fn func(*catalog)) error {
	return transact(c, func(db keyspace.Handle) (_, abort error) {
		libraries, err := e.current(db)
		if err == nil {
			fn(libraries)
		}
		return nil, err
	})
}

// change lets fn edit a copy of the libraries, or with fresh an empty catalog, and stores that unless fn fails.
func (e *Engine) change(c *command.Call, fresh bool, fn func(db keyspace.Handle, next *catalog) error) error {
	return transact(c, func(db keyspace.Handle) (_, err error) {
		old := new(catalog)
		if !fresh {
			if old, err = e.current(db); err != nil {
				return nil, err
			}
		}
		next := old.clone()
		if err = fn(db, next); err == nil && (len(next.libraries) > 0 || db.HasFunctions()) {
			err = next.save(db, old)
		}
		if err == nil {
			e.catalog.Store(next)
		}
		return nil, err
	})
}

// save writes how the catalog differs from old. If that is empty, it replaces whatever is stored.
func (c *catalog) save(db keyspace.Handle, old *catalog) error {
	handle, err := db.OpenFunctions()
	if err != nil {
		return err
	}
	stored := types.Commands(handle)
	if len(old.libraries) == 0 || len(c.libraries) == 0 {
		if _, err := stored.Del(sourcesKey, versionKey); err != nil || len(c.libraries) == 0 {
			return err
		}
	}
	for name := range old.libraries {
		if c.libraries[name] == nil {
			if _, err := stored.HDel(sourcesKey, name); err != nil {
				return err
			}
		}
	}
	for name, lib := range c.libraries {
		if lib != old.libraries[name] {
			if _, err := stored.HSet(sourcesKey, name, lib.source); err != nil {
				return err
			}
		}
	}
	c.version = rand.Text()
	return stored.Set(versionKey, c.version, 0)
}
