package command_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/redistest"
)

// entries returns the table's commands and subcommands.
func entries() (all []command.Command) {
	for _, c := range command.NewTable().Commands() {
		all = append(append(all, c), c.Subcommands...)
	}
	return all
}

func TestEveryCommandHasOneGenerator(t *testing.T) {
	var commands, generators []string
	for _, c := range entries() {
		if len(c.Subcommands) == 0 {
			commands = append(commands, c.Name)
		}
	}
	for _, f := range families() {
		for _, g := range f.generators {
			generators = append(generators, g.name)
		}
	}
	assert.ElementsMatch(t, commands, slices.Compact(slices.Sorted(slices.Values(generators))))
}

// eachServer calls test with each server, and the generators of the commands for which it is the reference.
func eachServer(t *testing.T, test func(t *testing.T, redis *redistest.Client, own []choice)) {
	for name, start := range map[string]func(testing.TB) string{"7.2": redistest.Start, "newer": redistest.StartNewer} {
		t.Run(name, func(t *testing.T) {
			test(t, redistest.Dial(t, start(t), 2), choices(func(c choice) bool { return c.newer == (name == "newer") }))
		})
	}
}

func TestEntriesAreAsInCommandInfo(t *testing.T) {
	flags := map[string]command.Flags{
		"write": command.Write, "readonly": command.ReadOnly, "denyoom": command.DenyOOM,
		"fast": command.Fast, "blocking": command.Blocking, "pubsub": command.PubSub,
	}
	eachServer(t, func(t *testing.T, redis *redistest.Client, own []choice) {
		for _, c := range entries() {
			if !slices.ContainsFunc(own, func(g choice) bool { return g.name == c.Name || strings.HasPrefix(g.name, c.Name+"|") }) {
				continue
			}
			info := redis.Do("COMMAND", "INFO", c.Name).Elems[0].Elems
			require.NotEmpty(t, info, c.Name)
			for name, flag := range flags {
				assert.Equal(t, slices.Contains(info[2].Strings(), name), c.Flags&flag != 0, "%s of %s", name, c.Name)
			}
			if c.Flags&command.PubSub == 0 { // a shard channel has a key's position, but is not one
				assert.Equal(t, slices.Contains(info[2].Strings(), "movablekeys"), c.FindKeys != nil, "FindKeys of %s", c.Name)
			}
			assert.EqualValues(t, info[1].Int(), c.Arity, "arity of %s", c.Name)
			keys := command.KeyRange{First: int(info[3].Int()), Last: int(info[4].Int()), Step: int(info[5].Int())}
			assert.Equal(t, keys, c.Keys, "keys of %s", c.Name)
		}
	})
}

func TestKeysAreAsInCommandGetKeys(t *testing.T) {
	table := command.NewTable()
	eachServer(t, func(t *testing.T, redis *redistest.Client, own []choice) {
		db := newDirect(t, open(t, seawall.Options{}).Commands, 2)
		for _, s := range sequence(table, 1, 10*len(own), own, own) {
			c, err := table.Find(s.args)
			if err != nil {
				continue
			}
			keys := c.KeysOf(s.args) // whatever the arguments, it must not panic
			if c.Name == "pfmerge" && len(keys) == 1 {
				continue // Redis runs it without sources, but then finds no keys
			}
			if c.Flags&command.PubSub == 0 && !failed(db.Do(s.args...)) {
				want := redis.Do(append([]string{"COMMAND", "GETKEYS"}, s.args...)...)
				require.ElementsMatch(t, array(append([]value{}, want.Elems...)...).Strings(), keys, "%v", s)
			}
		}
	})
}

func TestUnknownCommandsAndWrongArityGetRedisErrors(t *testing.T) {
	long := strings.Repeat("x", 200)
	eachServer(t, func(t *testing.T, redis *redistest.Client, own []choice) {
		var calls [][]string
		for _, g := range own {
			name := strings.Split(g.name, "|")
			for n := range 8 {
				calls = append(calls, append(slices.Clip(name), slices.Repeat([]string{"1"}, n)...))
			}
			if len(name) > 1 {
				calls = append(calls, name[:1], []string{name[0], "a\nb"}, []string{name[0], long})
			}
			if g.name == "get" {
				calls = append(calls, []string{""}, []string{"gett", "a\r\nb", "c\x00d"}, []string{long, "a", long, "b"})
			}
		}
		db := newDirect(t, open(t, seawall.Options{}).Commands, 2)
		for _, args := range calls {
			if _, err := db.table.Find(args); err != nil {
				assert.Equal(t, redis.Do(args...), db.Do(args...), "%q", args)
			}
		}
	})
}

func TestExtraCommandsJoinTheTable(t *testing.T) {
	table := command.NewTable(command.Command{Name: "half", Arity: 1, Run: func(c *command.Call) error {
		c.Reply.Array(2)
		c.Reply.Verbatim("one")
		return command.Error("BUSY no\r\nsecond")
	}})
	call := command.Call{Reply: command.Reply{Buf: []byte("+earlier\r\n")}}
	assert.Error(t, table.Do(&call, []string{"HaLf"}))
	assert.Equal(t, "+earlier\r\n-BUSY no  second\r\n", string(call.Reply.Buf), "an error replaces half a reply")
}

func TestVerbatimIsABulkStringInRESP2(t *testing.T) {
	var r command.Reply
	r.Verbatim("a")
	r.RESP3 = true
	r.Verbatim("a")
	assert.Equal(t, "$1\r\na\r\n=5\r\ntxt:a\r\n", string(r.Buf))
}

func TestReadingAStringDoesNotAllocate(t *testing.T) {
	table, call := command.NewTable(), command.Call{DB: open(t, seawall.Options{}).Commands}
	require.NoError(t, call.DB.Set("key", "value", 0))
	for _, args := range [][]string{{"GeT", "key"}, {"GET", "missing"}} {
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			call.Reply.Buf = call.Reply.Buf[:0]
			_ = table.Do(&call, args)
		}))
	}
}

func BenchmarkDo(b *testing.B) {
	table, call := command.NewTable(), command.Call{DB: open(b, seawall.Options{}).Commands}
	for _, line := range []string{"SET key value", "SET key value EX 100", "GET key", "INCR counter"} {
		b.Run(line, func(b *testing.B) {
			args := strings.Fields(line)
			for b.Loop() {
				call.Reply.Buf = call.Reply.Buf[:0]
				if err := table.Do(&call, args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOnlyLettersMatchInEitherCase(t *testing.T) {
	table := command.NewTable()
	assert.Equal(t, "georadiusbymember_ro", table.Lookup("GeoRadiusByMember_RO").Name)
	for _, name := range []string{"", "\x00get", "sort\x7fro", "xeoradiusbymember_ro", "ember_ro"} {
		assert.Nil(t, table.Lookup(name), "%q", name)
	}
}
