package command_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/redistest"
)

var keyGenerators = []generator{
	{name: "del", weight: 2, args: anyKeys(1, 3)},
	{name: "unlink", args: anyKeys(1, 3)},
	{name: "exists", args: anyKeys(1, 4)},
	{name: "touch", args: anyKeys(1, 4)},
	{name: "type", args: anyKeys(1, 1)},
	{name: "rename", args: anyKeys(2, 2)},
	{name: "renamenx", args: anyKeys(2, 2)},
	{name: "copy", weight: 4, compare: inEveryDatabase, args: func(g *gen) {
		g.add(g.anyKey(), g.anyKey())
		g.options([]string{"REPLACE"}, []string{"replace"}, []string{"DB", g.database()})
	}},
	{name: "move", compare: inEveryDatabase, args: func(g *gen) { g.add(g.anyKey(), g.database()) }},

	// The two have different limits for their small forms, and Seawall tracks no use of a key.
	{name: "object|encoding", compare: sameKind, args: anyKeys(1, 1)},
	{name: "object|refcount", compare: sameKind, args: anyKeys(1, 1)},
	{name: "object|idletime", compare: sameKind, args: anyKeys(1, 1)},
	{name: "object|freq", compare: sameKind, args: anyKeys(1, 1)},
	{name: "object|help", compare: sameKind, args: anyKeys(0, 0)},

	{name: "expire", weight: 2, args: expiring((*gen).lifetime, 1000)},
	{name: "pexpire", weight: 2, args: expiring((*gen).lifetime, 1)},
	{name: "expireat", weight: 2, args: expiring((*gen).deadline, 1000)},
	{name: "pexpireat", weight: 2, args: expiring((*gen).deadline, 1), skip: hasLastMillisecond},
	{name: "ttl", args: anyKeys(1, 1)},
	{name: "pttl", args: anyKeys(1, 1)},
	{name: "expiretime", args: anyKeys(1, 1)},
	{name: "pexpiretime", args: anyKeys(1, 1)},
	{name: "persist", args: anyKeys(1, 1)},

	{name: "keys", compare: unordered(1), args: func(g *gen) { g.add(g.pattern()) }},
	{name: "scan", weight: 2, compare: scanned(1, 1), args: func(g *gen) {
		g.add(g.pick("0", "0", g.int()))
		g.scanOptions()
		g.maybe("TYPE", g.pick("string", "HASH", "list", "set", "zset", "stream", "none", ""))
	}},
	{name: "randomkey", compare: compareRandomKey, args: anyKeys(0, 0)},
	{name: "dbsize", compare: compareDBSize, args: anyKeys(0, 0)},
	{name: "flushall", compare: inEveryDatabase, args: flushing},
	{name: "flushdb", compare: inEveryDatabase, args: flushing},
	{name: "swapdb", compare: inEveryDatabase, args: func(g *gen) { g.add(g.database(), g.database()) }},
}

func sameKind(p pair, args []string) (got, want value) {
	got, want = p.both(args...)
	return value{Kind: got.Kind}, value{Kind: want.Kind}
}

func anyKeys(least, most int) func(*gen) {
	return func(g *gen) { g.repeat(least, most, func() { g.add(g.anyKey()) }) }
}

func expiring(time func(g *gen, unit int) string, unit int) func(*gen) {
	return func(g *gen) {
		g.add(g.anyKey(), time(g, unit))
		g.options([]string{g.pick("NX", "XX", "xx")}, []string{g.pick("GT", "LT")}, []string{g.pick("XX", "gt", "lt")})
	}
}

// flushing mostly makes a call that fails, or the data would never grow.
func flushing(g *gen) {
	if g.oneIn(2) {
		g.add(g.pick("SYNC", "async"))
	}
	if !g.oneIn(20) {
		g.add(strings.Fields(g.pick("SYNC ASYNC", "now", "sync 1"))...)
	}
}

func compareRandomKey(p pair, args []string) (got, want value) {
	got, want = p.both(args...)
	if got.Kind == want.Kind && slices.Contains(p.redis.Do("KEYS", "*").Strings(), got.Text) {
		want.Text = got.Text
	}
	return got, want
}

// compareDBSize counts Redis's keys, since its own figure includes those that have expired unnoticed.
func compareDBSize(p pair, args []string) (got, want value) {
	want = value{Kind: redistest.Int, Text: strconv.Itoa(len(p.redis.Do("KEYS", "*").Elems))}
	return p.ours.Do(args...), want
}
