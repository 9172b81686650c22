package command_test

import (
	"bufio"
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/types"
)

type value = redistest.Value

// A target answers commands, and never blocks.
type target interface {
	Do(args ...string) value
}

// A route is a way for commands to reach a cache.
type route func(t *testing.T, cache *seawall.Cache, protocol int) target

// direct is the target that calls the table.
type direct struct {
	t      *testing.T
	table  *command.Table
	call   command.Call
	reader bufio.Reader
}

func newDirect(t *testing.T, db types.Commands, protocol int) *direct {
	return &direct{t: t, table: command.NewTable(), call: command.Call{DB: db, Reply: command.Reply{RESP3: protocol == 3}}}
}

func directRoute(t *testing.T, cache *seawall.Cache, protocol int) target {
	d := newDirect(t, cache.Commands, protocol)
	if protocol == 3 {
		return impatient{d, cache.Blocking}
	}
	return d
}

// impatient runs blocking commands in their waiting form, and times them out as soon as they would sleep. In RESP3,
// which has one null, the replies are then those of a transaction.
type impatient struct {
	*direct
	blocking types.Blocking
}

func (i impatient) Do(args ...string) value {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	i.call.Waiter = &command.Waiter{Context: ctx, Blocking: i.blocking, BeforeWait: func() { cancel(seawall.ErrNotFound) }}
	return i.direct.Do(args...)
}

func (d *direct) Do(args ...string) value {
	d.call.Reply.Buf = d.call.Reply.Buf[:0]
	given, takeBack := d.lend(args)
	defer takeBack()
	failure := d.table.Do(&d.call, given)
	source := bytes.NewReader(d.call.Reply.Buf)
	d.reader.Reset(source)
	v, err := redistest.Read(&d.reader)
	if err != nil || d.reader.Buffered()+source.Len() > 0 {
		d.t.Fatalf("%v: not one reply: %.500q", step{args: args}, d.call.Reply.Buf)
	}
	if !slices.Equal(args, given) || (failure != nil) != (v.Kind == redistest.Error) {
		d.t.Fatalf("%v: changed its arguments, or replied %v and returned %v", step{args: args}, v, failure)
	}
	return v
}

// lend returns a copy of args, and a function that overwrites its bytes, as a server may.
func (d *direct) lend(args []string) (lent []string, takeBack func()) {
	lent = slices.Clone(args)
	if c, err := d.table.Find(args); err != nil || c.MayKeepArgs() || keyspace.Handle(d.call.DB).InTx() {
		return lent, func() {}
	}
	buf := []byte(strings.Join(args, ""))
	rest := unsafe.String(&buf[0], len(buf))
	for i, arg := range args {
		lent[i], rest = rest[:len(arg)], rest[len(arg):]
	}
	return lent, func() { clear(buf) }
}

func open(t testing.TB, options seawall.Options) *seawall.Cache {
	cache, err := seawall.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cache.Close()) })
	return cache
}

// stateOf returns the type, deadline and contents of every key. With fieldTTLs it has the deadlines of fields too.
func stateOf(db target, fieldTTLs bool) map[string]value {
	return stateOfKeys(db, db.Do("KEYS", "*").Strings(), fieldTTLs)
}

func stateOfKeys(db target, keys []string, fieldTTLs bool) map[string]value {
	state := map[string]value{}
	for _, key := range keys {
		kind := db.Do("TYPE", key)
		parts := []value{kind, db.Do("PEXPIRETIME", key)}
		switch kind.Text {
		case "string":
			parts = append(parts, db.Do("GET", key))
		case "hash":
			parts = append(parts, db.Do("HGETALL", key).Sorted(2))
			if fieldTTLs {
				parts = append(parts, askFields(db, "HPEXPIRETIME", key))
			}
		case "list":
			parts = append(parts, db.Do("LRANGE", key, "0", "-1"))
		case "set":
			parts = append(parts, db.Do("SMEMBERS", key).Sorted(1))
		case "zset":
			parts = append(parts, db.Do("ZRANGE", key, "0", "-1", "WITHSCORES"))
		case "stream":
			parts = append(parts, without(db.Do("XINFO", "STREAM", key, "FULL", "COUNT", "0"), "radix-tree-keys", "radix-tree-nodes"))
		}
		state[key] = array(parts...)
	}
	return state
}

// askFields sends a command of the HTTL family for all of a hash's fields, in order.
func askFields(db target, name, key string) value {
	fields := db.Do("HKEYS", key).Sorted(1).Strings()
	return db.Do(append([]string{name, key, "FIELDS", strconv.Itoa(len(fields))}, fields...)...)
}

// changedKeys returns the keys in which two states differ, in order.
func changedKeys(a, b map[string]value) (keys []string) {
	for _, state := range []map[string]value{a, b} {
		for key := range state {
			if !a[key].Equal(b[key]) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
