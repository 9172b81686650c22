package command_test

import (
	"slices"
	"strconv"
)

var stringGenerators = []generator{
	{name: "get", args: oneKey},
	{name: "getdel", args: oneKey},
	{name: "getex", skip: hasLastMillisecond, weight: 2, args: func(g *gen) {
		g.add(g.key())
		g.lifetimeOptions("PERSIST")
	}},
	{name: "mget", args: someKeys},

	{name: "set", skip: hasLastMillisecond, weight: 5, args: func(g *gen) {
		keyAndValue(g)
		g.options([]string{g.pick("NX", "XX", "nx")}, []string{"GET"})
		g.lifetimeOptions("KEEPTTL")
		g.maybe(g.pick("NX", "XX", "get"))
	}},
	{name: "setex", args: func(g *gen) { g.add(g.key(), g.lifetime(1000), g.value()) }},
	{name: "psetex", args: func(g *gen) { g.add(g.key(), g.lifetime(1), g.value()) }},
	{name: "setnx", args: keyAndValue},
	{name: "getset", args: keyAndValue},
	{name: "mset", args: keysAndValues},
	{name: "msetnx", args: keysAndValues},

	{name: "incr", args: oneKey},
	{name: "decr", args: oneKey},
	{name: "incrby", args: func(g *gen) { g.add(g.key(), g.pick(g.int(), g.extreme())) }},
	{name: "decrby", args: func(g *gen) { g.add(g.key(), g.pick(g.int(), g.extreme())) }},
	{name: "incrbyfloat", weight: 2, args: func(g *gen) { g.add(g.key(), g.float()) }},

	{name: "strlen", args: oneKey},
	{name: "append", weight: 2, args: keyAndValue},
	{name: "getrange", args: keyAndRange},
	{name: "substr", args: keyAndRange},
	{name: "setrange", weight: 2, skip: hasCostlyOffset, args: func(g *gen) {
		g.add(g.key(), g.pick(g.int(), g.int(), g.between(0, 5000), "536870912"), g.value())
	}},
	{name: "lcs", weight: 2, args: func(g *gen) {
		g.add(g.key(), g.key())
		g.options([]string{"LEN"}, []string{"IDX"}, []string{"idx"}, []string{"WITHMATCHLEN"}, []string{"MINMATCHLEN", g.int()})
	}},
}

func oneKey(g *gen)        { g.add(g.key()) }
func someKeys(g *gen)      { g.repeat(1, 4, func() { oneKey(g) }) }
func keyAndValue(g *gen)   { g.add(g.key(), g.value()) }
func keysAndValues(g *gen) { g.repeat(1, 3, func() { keyAndValue(g) }) }
func keyAndRange(g *gen)   { g.add(g.key(), g.int(), g.int()) }

// lifetimeOptions appends up to two of a command's flag and the four ways to give a time.
func (g *gen) lifetimeOptions(flag string) {
	for range []int{0, 0, 1, 1, 1, 2}[g.IntN(6)] {
		g.add([][]string{
			{flag}, {"EX", g.lifetime(1000)}, {"PX", g.lifetime(1)}, {"EXAT", g.deadline(1000)}, {"pxat", g.deadline(1)},
		}[g.IntN(5)]...)
	}
}

// hasLastMillisecond finds the one deadline that Seawall does not keep exactly.
func hasLastMillisecond(args []string) bool { return slices.Contains(args, "9223372036854775807") }

// hasCostlyOffset finds offsets that make a huge string.
func hasCostlyOffset(args []string) bool {
	offset, _ := strconv.ParseInt(args[2], 10, 64)
	return offset > 1<<20 && offset < 1<<29
}
