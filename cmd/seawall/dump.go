package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/types"
)

const dumpHelp = `Prints a line of JSON for each key, lock and map entry that has not expired. It changes nothing.

  namespace  "db:0", "locks", or "map:" and the map's name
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
			return withContents(args, persist.Check, func(c contents, _ persist.Report) error {
				buffered := bufio.NewWriter(stdout)
				out := json.NewEncoder(buffered)
				if err := dumpKeys(out, c); err != nil {
					return err
				}
				if err := dumpOthers(out, c, *raw); err != nil {
					return err
				}
				return buffered.Flush()
			})
		}
	}}
}

func dumpKeys(out *json.Encoder, c contents) error {
	commands := types.Commands(c.keys)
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
		if err := out.Encode(line{text(c.keys.Label()), text(key), kind, millis(deadline), value}); err != nil {
			return err
		}
	}
	return nil
}

// A plainEntry is an entry of a namespace that has only strings: the locks, or a map.
type plainEntry struct {
	label, key, value string
	deadline          int64
}

func dumpOthers(out *json.Encoder, c contents, raw bool) error {
	var entries []plainEntry
	err := c.state.Snapshot(func() error { return nil }, func(payload []byte) error {
		var (
			r     record.Record
			label string
		)
		for records := record.NewReader(payload); records.More(); {
			switch err := records.Next(&r); {
			case err != nil:
				return err
			case r.Op == record.Space:
				label = strings.Clone(r.Key)
			case r.Op == record.String && label != c.keys.Label() && r.Deadline > c.keys.Now():
				entries = append(entries, plainEntry{label, strings.Clone(r.Key), strings.Clone(r.Value), r.Deadline})
			}
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b plainEntry) int { return cmp.Or(cmp.Compare(a.label, b.label), cmp.Compare(a.key, b.key)) })
	for i := 0; err == nil && i < len(entries); i++ {
		err = out.Encode(entries[i].line(raw))
	}
	return err
}

func (e plainEntry) line(raw bool) line {
	l := line{Namespace: text(e.label)}
	if e.deadline != expire.Never {
		l.Expires = &e.deadline
	}
	if strings.HasPrefix(e.label, state.MapPrefix) {
		if l.Key, l.Type, l.Value = mapKey(e.key), "entry", mapValue(e.value); raw {
			l.Value = opaque{text(e.value)}
		}
	} else if name, ok := strings.CutPrefix(e.key, "lock:"); ok {
		l.Key, l.Type, l.Value = text(name), "lock", text(e.value)
	} else {
		var fence [8]byte
		copy(fence[:], e.value)
		l.Key, l.Type, l.Value = text(e.key), "fence", binary.BigEndian.Uint64(fence[:])
	}
	return l
}
