package command_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

var bitmapGenerators = []generator{
	{name: "setbit", weight: 3, skip: bitmapTooLong, args: func(g *gen) {
		g.add(g.key(), g.bitOffset(), g.pick("0", "1", "1", "1", g.int()))
	}},
	{name: "getbit", args: func(g *gen) { g.add(g.key(), g.pick(g.bitOffset(), g.bitOffset(), "4294967295")) }},
	{name: "bitcount", weight: 2, args: func(g *gen) {
		g.add(g.key())
		g.bitRange()
	}},
	{name: "bitpos", weight: 3, args: func(g *gen) {
		g.add(g.key(), g.pick("0", "1", "0", "1", g.int()))
		g.bitRange()
	}},
	{name: "bitop", weight: 2, args: func(g *gen) {
		g.add(g.pick("AND", "or", "XOR", "NOT", "not"), g.key())
		g.repeat(1, 1+g.IntN(4), func() { g.add(g.key()) })
	}},
	{name: "bitfield", weight: 4, skip: bitFieldSkipped, args: func(g *gen) { g.bitFieldOps("GET", "SET", "incrby", "OVERFLOW") }},
	{name: "bitfield_ro", args: func(g *gen) { g.bitFieldOps("GET", "get", "GET", g.pick("GET", "SET", "INCRBY", "OVERFLOW")) }},
}

// bitOffset returns offsets on both sides of the lengths at which a string changes its form.
func (g *gen) bitOffset() string {
	switch g.IntN(40) {
	case 0, 1:
		return g.pick(g.extreme(), "-1", "4294967296")
	case 2, 3:
		return g.between(1000, 1050)
	case 4:
		return g.pick(g.between(0, 9000), g.between(0, 9000), g.between(524_260, 524_300))
	}
	return g.between(0, 100)
}

func (g *gen) bitRange() {
	index := func() string { return g.pick(g.int(), g.between(-20, 20), g.between(-1100, 1100)) }
	g.add([]string{index(), index(), g.pick("BIT", "bit", "BYTE")}[:g.IntN(4)]...)
}

func (g *gen) bitFieldOps(actions ...string) {
	g.add(g.key())
	g.repeat(0, 5, func() {
		action := g.pick(actions...)
		if action == "OVERFLOW" {
			g.add(action, g.pick("WRAP", "sat", "SAT", "FAIL"))
			return
		}
		bits := g.pick(g.between(1, 9), g.between(1, 64), g.between(62, 64))
		if g.oneIn(40) {
			bits = g.pick("0", "65", "", "08")
		}
		g.add(action, g.pick("i", "u")+bits, g.pick(g.bitOffset(), "#"+g.between(0, 5)))
		if !strings.EqualFold(action, "get") {
			g.add(g.pick(g.int(), g.between(-300, 300), strconv.FormatInt(int64(g.Uint64())>>g.IntN(64), 10)))
		}
	})
}

// bitmapTooLong is for a command that would make a string of megabytes.
func bitmapTooLong(args []string) bool {
	offset, _ := strconv.ParseInt(args[2], 10, 64)
	return offset > 1<<20 && offset < 1<<32
}

// bitFieldSkipped also leaves out setting a signed field to a number near -2^63, which Redis takes for too great.
func bitFieldSkipped(args []string) bool {
	for i := 2; i+3 < len(args); i++ {
		value, _ := strconv.ParseInt(args[i+3], 10, 64)
		saturates := slices.ContainsFunc(args[:i], func(arg string) bool { return strings.EqualFold(arg, "sat") })
		if bitmapTooLong(args[i:]) || args[i] == "SET" && saturates && strings.HasPrefix(args[i+1], "i") && value <= math.MinInt64/2 {
			return true
		}
	}
	return false
}
