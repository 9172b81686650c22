package command_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/redistest"
)

const streamMax = "18446744073709551615"

// streamID returns an ID near those that the XADD generator gives.
func (g *gen) streamID() string {
	switch g.IntN(24) {
	case 0:
		return g.pick("0", "0-0", "-", "+", "$", ">", "*", "", "1-", "-1", "1--1", "1--01", "1-2-3", "1-*", " 1-+2", "01-01",
			"1-1\x00x", "(", "(1", streamMax+"-"+streamMax, streamMax+"0", strings.Repeat("0", 127)+"1")
	case 1:
		return g.between(0, 3)
	}
	return g.between(0, 2) + "-" + g.between(0, 6)
}

func (g *gen) streamIDs() { g.repeat(1, 5, func() { g.add(g.streamID()) }) }

// streamBound returns an end of an interval, which is often the open one.
func (g *gen) streamBound(open string) string {
	return g.pick(open, open, g.streamID(), "("+g.streamID())
}

func (g *gen) streamGroup() string {
	if g.oneIn(8) {
		return g.pick("h", "h", "", "g\x00\r\n")
	}
	return "g"
}

func (g *gen) streamConsumer() string { return g.pick("ann", "ann", "bo", "bo", "", "c\x00\xff") }

func (g *gen) streamIdle() string { return g.pick("0", "0", "0", "1", "5000", g.int()) }

func (g *gen) streamTrim() {
	mode := g.pick("", "", "=", "~")
	strategy, threshold := "MAXLEN", g.pick(g.int(), g.between(5, 30))
	if g.oneIn(2) {
		strategy, threshold = "MINID", g.streamID()
	}
	if g.add(strategy); mode != "" {
		g.add(mode)
	}
	if g.add(threshold); mode == "~" || g.oneIn(8) {
		g.maybe("LIMIT", g.int())
	}
}

func (g *gen) streamSources(fresh string) {
	var ids []string
	g.add("STREAMS")
	g.repeat(1, 1+g.IntN(3), func() {
		g.add(g.key())
		ids = append(ids, g.pick(fresh, fresh, "0", g.streamID()))
	})
	g.add(ids...)
}

func (g *gen) streamStart() { g.add(g.key(), g.streamGroup(), g.pick("0", "0", "$", g.streamID())) }

var (
	streamInfo = normalized(func(_ []string, v value) value { return without(v, "radix-tree-keys", "radix-tree-nodes") })
)

var streamGenerators = []generator{
	{name: "xadd", weight: 12, args: func(g *gen) {
		g.add(g.key())
		if g.oneIn(8) {
			g.add("NOMKSTREAM")
		}
		if g.oneIn(8) {
			g.streamTrim()
		}
		if g.oneIn(40) {
			g.add(g.pick("*", "*", "*", "1-"+streamMax, "9999999999999-"+streamMax, streamMax+"-"+streamMax))
		} else {
			g.add(g.pick("0-*", "1-*", "1-*", "1-*", "1-*", g.streamID()))
		}
		g.repeat(1, 2, func() { g.add(g.pick("f", "f", g.member()), g.pick(g.member(), g.member(), g.value())) })
	}},
	{name: "xtrim", args: func(g *gen) { g.add(g.key()); g.streamTrim() }},
	{name: "xdel", args: func(g *gen) { g.add(g.key()); g.streamIDs() }},
	{name: "xlen", args: func(g *gen) { g.add(g.key()) }},
	{name: "xsetid", args: func(g *gen) {
		// MAXDELETEDID is never lowered: IDs could then fall behind a deleted entry, at which Redis stops trimming.
		last := g.streamID()
		g.add(g.key(), last)
		g.options([]string{"ENTRIESADDED", g.pick("-1", "x", g.between(0, 30))}, []string{"MAXDELETEDID", g.pick(last, last, "0", "9", "+")})
	}},
	{name: "xrange", args: func(g *gen) { g.add(g.key(), g.streamBound("-"), g.streamBound("+")); g.maybe("COUNT", g.int()) }},
	{name: "xrevrange", args: func(g *gen) { g.add(g.key(), g.streamBound("+"), g.streamBound("-")); g.maybe("COUNT", g.int()) }},
	{name: "xread", args: func(g *gen) {
		g.options([]string{"COUNT", g.int()}, []string{"BLOCK", g.pick("0", "5", g.int())})
		if g.oneIn(10) {
			g.options([]string{"NOACK"}, []string{"GROUP", "g", "c"})
		}
		g.streamSources("$")
	}},
	{name: "xreadgroup", weight: 5, args: func(g *gen) {
		g.add("GROUP", g.streamGroup(), g.streamConsumer())
		g.options([]string{"COUNT", g.pick("1", "2", g.int())}, []string{"BLOCK", g.pick("0", "5", g.int())}, []string{"NOACK"})
		g.streamSources(">")
	}},
	{name: "xack", args: func(g *gen) { g.add(g.key(), g.streamGroup()); g.streamIDs() }},
	{name: "xpending", weight: 2, args: func(g *gen) {
		if g.add(g.key(), g.streamGroup()); !g.oneIn(4) {
			g.maybe("IDLE", g.streamIdle())
			g.add(g.streamBound("-"), g.streamBound("+"), g.int())
			g.maybe(g.streamConsumer())
		}
	}},
	{name: "xclaim", weight: 2, args: func(g *gen) {
		g.add(g.key(), g.streamGroup(), g.streamConsumer(), g.streamIdle())
		g.streamIDs()
		g.options([]string{"IDLE", g.pick("9000", g.int())}, []string{"TIME", g.pick(g.int(), g.deadline(1))},
			[]string{"RETRYCOUNT", g.pick("x", "-1", "0", "7")}, []string{"FORCE"}, []string{"JUSTID"}, []string{"LASTID", g.streamID()})
	}},
	{name: "xautoclaim", weight: 2, args: func(g *gen) {
		g.add(g.key(), g.streamGroup(), g.streamConsumer(), g.streamIdle(), g.streamBound("-"))
		g.options([]string{"COUNT", g.pick("1", g.int())}, []string{"JUSTID"})
	}},
	{name: "xgroup|create", weight: 3, args: func(g *gen) {
		g.streamStart()
		g.options([]string{"MKSTREAM"}, []string{"ENTRIESREAD", g.between(-2, 9)})
	}},
	{name: "xgroup|setid", args: func(g *gen) { g.streamStart(); g.maybe("ENTRIESREAD", g.between(-2, 9)) }},
	{name: "xgroup|destroy", args: func(g *gen) { g.add(g.key(), g.pick("h", g.streamGroup())) }},
	{name: "xgroup|createconsumer", args: func(g *gen) { g.add(g.key(), g.streamGroup(), g.streamConsumer()) }},
	{name: "xgroup|delconsumer", args: func(g *gen) { g.add(g.key(), g.streamGroup(), g.streamConsumer()) }},
	{name: "xgroup|help", args: func(*gen) {}, compare: sameKind},
	{name: "xinfo|stream", weight: 2, compare: streamInfo, args: func(g *gen) {
		if g.add(g.key()); g.oneIn(2) {
			g.add("FULL")
			g.maybe("COUNT", g.int())
		}
	}},
	{name: "xinfo|groups", weight: 2, args: func(g *gen) { g.add(g.key()) }},
	{name: "xinfo|consumers", args: func(g *gen) { g.add(g.key(), g.streamGroup()) }},
	{name: "xinfo|help", args: func(*gen) {}, compare: sameKind},
}

func TestApproximateTrimmingAgreesWithRedis(t *testing.T) {
	clock := expire.NewManual(time.Now().Add(-time.Minute))
	p := pair{directRoute(t, open(t, seawall.Options{Clock: clock}), 2), reference{redistest.Dial(t, redistest.Start(t), 2), clock}}
	g := gen{Rand: rand.New(rand.NewPCG(1, 1))}
	for i := 1; i <= 6000; i++ {
		args := []string{"XADD", "s", fmt.Sprintf("%d-%d", i*i, g.IntN(2)*g.IntN(5000)), g.pick("f", "f", "f", "12")}
		switch phase := i / 500 % 3; {
		case g.oneIn(100):
			args = []string{"XTRIM", "s", "MAXLEN", "~", g.between(100, 400), "LIMIT", g.between(0, 250)}
		case g.oneIn(150):
			args = []string{"XTRIM", "s", "MINID", g.pick("~", "="), fmt.Sprint(max(0, i-200) * (i - 200))}
		case g.oneIn(10):
			args = []string{"XDEL", "s", fmt.Sprint((i - 3) * (i - 3))}
		case phase == 0:
			args = append(args, g.int())
		case phase == 1:
			args = append(args, g.bytes(g.IntN(140)), "n", fmt.Sprint(g.Int64()>>g.IntN(64)))
		default:
			args = append(args, g.value())
		}
		got, want := p.both(args...)
		require.True(t, got.Equal(want), "step %d, %.40q: %v, not %v", i, args, got, want)
	}
}
