package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/lock"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/persist/disk"
	"github.com/seawall/seawall/types"
)

const dumpHelp = `Prints a line of JSON for each key, lock and map entry that has not expired. It changes nothing.

  namespace  "db:0" to "db:15", "functions" (the Lua libraries), "locks", or "map:" and the map's name
  key        the key, or the lock's name
  type       string, hash, list, set, zset, stream, lock, fence (the last fencing number) or entry (of a map)
  expires    the deadline, if there is one
  value      the whole contents; for a lock, its owner's token

Times are Unix milliseconds. A string that is not UTF-8 is {"base64": "..."}. A map's key or value that JSON has no
shape for is {"encoded": its stored bytes}.

`

// A line is one line of a dump.
type line struct {
	Namespace text           `json:"namespace"`
	Key       json.Marshaler `json:"key"`
	Type      string         `json:"type"`
	Expires   *int64         `json:"expires,omitempty"`
	Value     any            `json:"value"`
}

func dumpCommand() command {
	return command{"dump", "[-raw] DIR", "print the contents as JSON lines", dumpHelp, func(flags *flag.FlagSet) func([]string, io.Writer) error {
		raw := flags.Bool("raw", false, "print maps' values as their stored bytes; without it, what a map's own Codec wrote can be mistaken for CBOR")
		return func(args []string, stdout io.Writer) error {
			return withContents(args, disk.Check, func(c contents, _ disk.Report) error {
				buffered := bufio.NewWriter(stdout)
				out := json.NewEncoder(buffered)
				if err := dumpAll(out, c, *raw); err != nil {
					return err
				}
				return buffered.Flush()
			})
		}
	}}
}

func dumpAll(out *json.Encoder, c contents, raw bool) error {
	spaces, databasesErr := c.databases()
	functions, functionsErr := c.Keys.OpenFunctions()
	if err := cmp.Or(databasesErr, functionsErr); err != nil {
		return err
	}
	for _, h := range append(spaces, functions) {
		if err := dumpSpace(out, h, nil); err != nil {
			return err
		}
	}
	for _, h := range c.State.Keyspaces() {
		if h == c.Keys {
			continue
		}
		if err := dumpSpace(out, h, func(l *line, key, value string) { l.interpret(key, value, raw) }); err != nil {
			return err
		}
	}
	return nil
}

// dumpSpace prints a namespace. interpret is for one whose strings stand for something else, and may be nil.
func dumpSpace(out *json.Encoder, h keyspace.Handle, interpret func(l *line, key, value string)) error {
	commands := types.Commands(h)
	keys, err := commands.Keys("*")
	if err != nil {
		return err
	}
	slices.Sort(keys)
	for _, key := range keys {
		kind, typeErr := commands.Type(key)
		deadline, deadlineErr := commands.ExpireTime(key)
		value, valueErr := valueOf(commands, key, kind)
		if err := cmp.Or(typeErr, deadlineErr, valueErr); err != nil {
			return err
		}
		l := line{text(h.Label()), text(key), kind, millis(deadline), value}
		if s, ok := value.(text); ok && interpret != nil {
			interpret(&l, key, string(s))
		}
		if err := out.Encode(l); err != nil {
			return err
		}
	}
	return nil
}

// interpret turns the line of a string into that of a map's entry, a lock or the fencing number.
func (l *line) interpret(key, value string, raw bool) {
	if strings.HasPrefix(string(l.Namespace), state.MapPrefix) {
		if l.Key, l.Type, l.Value = mapKey(key), "entry", mapValue(value); raw {
			l.Value = opaque{text(value)}
		}
	} else if name, ok := lock.NameOf(key); ok {
		l.Key, l.Type = text(name), "lock"
	} else {
		l.Type, l.Value = "fence", lock.FenceOf(value)
	}
}
