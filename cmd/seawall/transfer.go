package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/persist/disk"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/types"
)

const (
	exportHelp = `Copies the keys of one database of the directory, with their TTLs, to Redis or Valkey. It does not change the directory.
`
	importHelp = `Copies the keys of one database of Redis or Valkey, with their TTLs, into the directory, which it creates if need be.
`
	transferHelp = `Maps, locks and Lua libraries are not keys, and are not copied. A key that the destination already has is kept, unless
-replace is given. Progress, and each key that is left out, go to stderr. Running it again is safe.

  redis://USER:PASSWORD@HOST:PORT/DB                   one server; rediss:// is TLS
  redis://HOST:PORT?addr=HOST:PORT                     a Cluster; with a single address, give -cluster
  redis://HOST:PORT/DB?master_name=NAME&password=...   Sentinels; more of them with &addr=HOST:PORT

` + redisPasswordVariable + ` gives the password without showing it to other users.

`
)

// A job is one run of export or import.
type job struct {
	dir     string
	client  redis.UniversalClient
	options remote.TransferOptions
	stderr  io.Writer
	result  remote.TransferResult
}

func exportCommand(stderr io.Writer) command {
	return command{"export", "DIR URL", "copy the keys to Redis", exportHelp + transferHelp, transferSetup(stderr, (*job).export)}
}

func importCommand(stderr io.Writer) command {
	return command{"import", "DIR URL", "copy the keys of Redis into the directory", importHelp + transferHelp, transferSetup(stderr, (*job).importKeys)}
}

func transferSetup(stderr io.Writer, do func(*job, context.Context) error) func(*flag.FlagSet) func([]string, io.Writer) error {
	return func(flags *flag.FlagSet) func([]string, io.Writer) error {
		j := &job{stderr: stderr}
		flags.StringVar(&j.options.Match, "match", "*", "copy only the keys that match this glob `pattern`")
		flags.BoolVar(&j.options.Replace, "replace", false, "overwrite the keys that the destination already has")
		flags.IntVar(&j.options.DB, "db", 0, "the `number` of the directory's database; the URL gives Redis's")
		cluster := flags.Bool("cluster", false, "the URL is a node of a Cluster")
		return func(args []string, stdout io.Writer) (err error) {
			switch {
			case len(args) != 2:
				err = fmt.Errorf("expected a directory and a URL, but got %d arguments", len(args))
			case strings.Contains(args[0], "://"):
				err = errors.New("the directory comes before the URL")
			case j.options.DB < 0 || j.options.DB >= keyspace.Databases:
				err = fmt.Errorf("-db must be from 0 to %d", keyspace.Databases-1)
			default:
				j.dir = args[0]
				j.client, err = clientFor(args[1], *cluster)
			}
			if err != nil {
				return exitError{exitUsage, err}
			}
			defer j.client.Close()
			ctx, restore := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
			defer restore()
			context.AfterFunc(ctx, restore) // a second signal ends the process at once
			j.options.Progress = j.progress()
			return j.conclude(stdout, do(j, ctx))
		}
	}
}

func (j *job) export(ctx context.Context) error {
	return withContents([]string{j.dir}, disk.Check, func(c contents, _ disk.Report) (err error) {
		if clock, ok := c.Keys.Store().Clock().(*expire.Manual); ok { // or the time that loading took would be added to the TTLs
			clock.Advance(max(0, time.Since(time.UnixMilli(c.Keys.Now()))))
		}
		if err := j.noteWhatStays(c); err != nil {
			return err
		}
		j.result, err = remote.Export(ctx, &seawall.Cache{Commands: types.Commands(c.Keys)}, j.client, j.options)
		return err
	})
}

func (j *job) noteWhatStays(c contents) error {
	databases, err := c.databases()
	if err != nil {
		return err
	}
	for _, h := range databases {
		if n, err := h.Len(); err != nil {
			return err
		} else if n > 0 && h.DB() != j.options.DB {
			fmt.Fprintf(j.stderr, "database %d has %d keys, which only -db %[1]d exports\n", h.DB(), n)
		}
	}
	for _, h := range c.State.Keyspaces() {
		if name, ok := strings.CutPrefix(h.Label(), state.MapPrefix); ok {
			fmt.Fprintf(j.stderr, "the map %q is not exported\n", name)
		}
	}
	return nil
}

func (j *job) importKeys(ctx context.Context) error {
	if info, err := os.Stat(j.dir); err == nil && !info.IsDir() {
		return exitError{exitNoDirectory, fmt.Errorf("%s is a file", j.dir)}
	}
	if err := j.client.Ping(ctx).Err(); err != nil { // first, so that a wrong URL creates no directory
		return fmt.Errorf("connecting to Redis: %w", err)
	}
	cache, err := seawall.Open(seawall.Options{Dir: j.dir})
	if err != nil {
		return explain(j.dir, err)
	}
	j.result, err = remote.Import(ctx, cache, j.client, j.options)
	if closeErr := cache.Close(); closeErr != nil {
		return closeErr
	}
	return err
}

func tally(r remote.TransferResult) string {
	return fmt.Sprintf("%d copied, %d already there, %d gone meanwhile, %d failed", r.Copied, len(r.Existing), r.Gone, len(r.Failed))
}

// progress prints after the first batch, and then at most once a second.
func (j *job) progress() func(remote.TransferResult) {
	var last time.Time
	return func(r remote.TransferResult) {
		if time.Since(last) >= time.Second {
			last = time.Now()
			fmt.Fprintln(j.stderr, "so far:", tally(r))
		}
	}
}

// conclude names the keys that were left out, and gives err its exit status.
func (j *job) conclude(stdout io.Writer, err error) error {
	for _, key := range j.result.Existing {
		fmt.Fprintf(j.stderr, "key %.200q: the destination already has it\n", key)
	}
	for _, failure := range j.result.Failed {
		fmt.Fprintln(j.stderr, failure)
	}
	if err != nil && !errors.Is(err, remote.ErrIncomplete) {
		return err
	}
	fmt.Fprintln(stdout, tally(j.result))
	if err == nil && len(j.result.Existing) > 0 {
		err = errors.New("the destination kept its own value of some keys; -replace overwrites them")
	}
	if err != nil {
		return exitError{exitIncomplete, err}
	}
	return nil
}
