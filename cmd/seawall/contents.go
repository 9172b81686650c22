package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/spaces"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

// contents is what a directory holds, in a store with no limits whose clock stands still.
type contents spaces.Spaces

// databases returns the numbered databases that may have keys.
func (c contents) databases() (all []keyspace.Handle, err error) {
	for db := range c.Keys.Opened {
		h, err := c.Keys.Select(db)
		if err != nil {
			return nil, err
		}
		all = append(all, h)
	}
	return all, nil
}

// withContents reads the directory that args name with disk.Check or disk.Salvage, and calls use.
func withContents(args []string, read func(string, disk.State) (disk.Report, error), use func(contents, disk.Report) error) error {
	if len(args) != 1 {
		return exitError{exitUsage, fmt.Errorf("expected one directory, but got %d arguments", len(args))}
	}
	dir := args[0]
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return exitError{exitNoDirectory, fmt.Errorf("%s: no such directory", dir)}
	case err != nil:
		return err
	case !info.IsDir():
		return exitError{exitNoDirectory, fmt.Errorf("%s is a file; give the directory that the cache has as Options.Dir", dir)}
	}
	s := store.New(store.Config{Clock: expire.NewManual(time.Now()), Logger: slog.Default()})
	defer s.Close()
	s.Pause()
	opened, err := spaces.Open(s, nil)
	if err != nil {
		return err
	}
	report, err := read(dir, opened.State)
	if err != nil {
		return explain(dir, err)
	}
	s.Resume(nil)
	return use(contents(opened), report)
}

// explain gives an error of package persist its exit status.
func explain(dir string, err error) error {
	switch _, damaged := errors.AsType[*persist.DamageError](err); {
	case damaged:
		return exitError{exitDamaged, err}
	case errors.Is(err, errs.ErrLocked):
		return exitError{exitLocked, fmt.Errorf("%s is locked by a running cache; stop that first, or work on a backup", dir)}
	case errors.Is(err, fs.ErrNotExist):
		return exitError{exitNoDirectory, fmt.Errorf("%s is not a Seawall directory: it has no snapshot and no log", dir)}
	}
	return err
}
