package command_test

import (
	"strconv"
	"strings"
)

var listGenerators = []generator{
	{name: "lpush", args: listPushArgs, weight: 4},
	{name: "rpush", args: listPushArgs, weight: 4},
	{name: "lpushx", args: listPushArgs},
	{name: "rpushx", args: listPushArgs},
	{name: "llen", args: func(g *gen) { g.add(g.key()) }},
	{name: "lindex", args: func(g *gen) { g.add(g.key(), g.listIndex()) }, weight: 2},
	{name: "lrange", args: listRangeArgs, weight: 2},
	{name: "ltrim", args: listRangeArgs},
	{name: "lset", args: func(g *gen) { g.add(g.key(), g.listIndex(), g.listElement()) }, weight: 2, skip: listIndexWraps},
	{name: "lrem", args: func(g *gen) { g.add(g.key(), g.int(), g.listElement()) }, weight: 2},
	{name: "linsert", weight: 2, args: func(g *gen) {
		g.add(g.key(), g.pick("BEFORE", "after"), g.listElement(), g.listElement())
	}},
	{name: "lpos", weight: 3, args: func(g *gen) {
		g.add(g.key(), g.listElement())
		g.options([]string{"RANK", g.int()}, []string{"count", g.int()}, []string{"MAXLEN", g.listIndex()})
	}},
	{name: "lpop", args: listPopArgs},
	{name: "rpop", args: listPopArgs},
	{name: "lmpop", args: listMultiPopArgs},
	{name: "lmove", args: func(g *gen) { g.add(g.key(), g.key(), g.listEnd(), g.listEnd()) }},
	{name: "rpoplpush", args: func(g *gen) { g.add(g.key(), g.key()) }},
	{name: "blpop", args: listBlockingPopArgs},
	{name: "brpop", args: listBlockingPopArgs},
	{name: "blmpop", args: func(g *gen) {
		g.add(g.timeout())
		listMultiPopArgs(g)
	}},
	{name: "blmove", args: func(g *gen) { g.add(g.key(), g.key(), g.listEnd(), g.listEnd(), g.timeout()) }},
	{name: "brpoplpush", args: func(g *gen) { g.add(g.key(), g.key(), g.timeout()) }},
}

// listIndexWraps reports whether Redis would cut the index of an LSET to 32 bits, and so set another element.
func listIndexWraps(args []string) bool {
	i, err := strconv.ParseInt(args[2], 10, 64)
	return err == nil && i != int64(int32(i))
}

func (g *gen) listEnd() string { return g.pick("LEFT", "right") }

// listElement is sometimes on either side of the lengths at which an element, and a whole list, is stored differently.
func (g *gen) listElement() string {
	if g.oneIn(25) {
		return strings.Repeat("e", []int{254, 255, 256, 4000, 8190, 8193}[g.IntN(6)])
	}
	return g.member()
}

func (g *gen) listIndex() string {
	if g.oneIn(3) {
		return g.pick(g.between(-140, 140), g.between(-1500, 1500))
	}
	return g.int()
}

func listPushArgs(g *gen) {
	g.add(g.key())
	switch add := func() { g.add(g.listElement()) }; g.IntN(30) {
	case 0:
		g.repeat(900, 1200, func() { g.add(g.member()) })
	case 1, 2:
		g.repeat(120, 130, func() { g.add(g.member()) })
	default:
		g.repeat(1, 4, add)
	}
}

func listRangeArgs(g *gen) { g.add(g.key(), g.listIndex(), g.listIndex()) }

func listPopArgs(g *gen) {
	g.add(g.key())
	g.maybe(g.listIndex())
}

func listMultiPopArgs(g *gen) {
	g.add([][]string{{"1", g.key()}, {"2", g.key(), g.key()}, {"3", "missing", g.key(), g.key()}}[g.IntN(3)]...)
	g.add(g.listEnd())
	g.maybe("COUNT", g.listIndex())
}

func listBlockingPopArgs(g *gen) {
	g.repeat(1, 3, func() { g.add(g.key()) })
	g.add(g.timeout())
}
