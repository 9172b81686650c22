package command_test

import (
	"slices"
	"strconv"
	"strings"
)

var hashGenerators = []generator{
	{name: "hset", args: hashPairs, weight: 5},
	{name: "hmset", args: hashPairs},
	{name: "hsetnx", args: func(g *gen) { g.add(g.key(), g.member(), g.value()) }},
	{name: "hdel", args: keyAndMembers, weight: 2},
	{name: "hmget", args: keyAndMembers},
	{name: "hget", args: keyAndMember},
	{name: "hexists", args: keyAndMember},
	{name: "hstrlen", args: keyAndMember},
	{name: "hlen", args: soleKey},
	{name: "hgetall", args: soleKey, compare: unordered(2)},
	{name: "hkeys", args: soleKey, compare: unordered(1)},
	{name: "hvals", args: soleKey, compare: unordered(1)},
	{name: "hincrby", args: func(g *gen) { g.add(g.key(), g.member(), g.int()) }, weight: 2},
	{name: "hincrbyfloat", args: func(g *gen) { g.add(g.key(), g.member(), g.float()) }, weight: 2},
	{name: "hscan", args: keyAndScan, compare: scanned(2, 2), skip: func(args []string) bool {
		return strings.ContainsAny(args[2], "- \x00") || args[2] == "" // Redis 7.2 and 8 differ on such cursors; SSCAN has them
	}},
	{name: "hrandfield", skip: endlessSample, compare: drawn("HGETALL", 2), weight: 2, args: func(g *gen) {
		if keyAndCount(g); len(g.args) > 2 {
			g.maybe("WITHVALUES")
		}
	}},

	{name: "hexpire", args: hashExpiry((*gen).lifetime, 1000), newer: true},
	{name: "hpexpire", args: hashExpiry((*gen).lifetime, 1), newer: true},
	{name: "hexpireat", args: hashExpiry((*gen).deadline, 1000), newer: true, weight: 2},
	{name: "hpexpireat", args: hashExpiry((*gen).deadline, 1), newer: true, weight: 2},
	{name: "httl", args: keyAndFields, newer: true},
	{name: "hpttl", args: keyAndFields, newer: true},
	{name: "hexpiretime", args: keyAndFields, newer: true},
	{name: "hpexpiretime", args: keyAndFields, newer: true},
	{name: "hpersist", args: keyAndFields, newer: true},
}

func hashPairs(g *gen) {
	g.add(g.key())
	for _, field := range g.members() {
		g.add(field, g.value())
	}
}

func hashExpiry(when func(*gen, int) string, unit int) func(*gen) {
	return func(g *gen) {
		g.add(g.key(), g.pick(when(g, unit), when(g, unit), when(g, unit), strconv.FormatInt(1<<46/int64(unit)-g.Int64N(2), 10)))
		g.maybe(g.pick("NX", "xx", "GT", "lt"))
		if hashFields(g); g.oneIn(8) {
			g.add(g.pick("NX", "XX", "FIELDS"))
		}
	}
}

func keyAndFields(g *gen) {
	g.add(g.key())
	hashFields(g)
}

func hashFields(g *gen) {
	fields := g.members()
	g.add(slices.Concat([]string{"FIELDS", strconv.Itoa(len(fields))}, fields)...)
}
