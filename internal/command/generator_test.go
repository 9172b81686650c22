package command_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A generator makes random calls of one command.
type generator struct {
	name string       // as in the table, such as "get" or "xgroup|create"
	args func(g *gen) // adds the arguments that follow the name

	weight  int                      // how many times as often as others it is chosen; 0 is 1
	compare comparison               // nil if the replies must be the same; it also gets damaged arguments
	skip    func(args []string) bool // calls to leave out, such as those that take Redis a gigabyte; args have the arity
	newer   bool                     // Redis 7.2 lacks the command
}

type family struct {
	name       string
	generators []generator
}

func families() []family {
	return []family{
		{"string", stringGenerators}, {"key", keyGenerators}, {"hash", hashGenerators}, {"set", setGenerators},
		{"list", listGenerators}, {"sort", sortGenerators}, {"zset", zsetGenerators}, {"geo", geoGenerators},
		{"hll", hllGenerators}, {"bitmap", bitmapGenerators}, {"stream", streamGenerators}, {"pubsub", pubsubGenerators},
		{"connection", connectionGenerators}, {"dump", dumpGenerators},
	}
}

// A gen is the source of one call's arguments.
type gen struct {
	*rand.Rand
	args   []string // so far, with the name
	family string
}

// add appends arguments.
func (g *gen) add(args ...string) { g.args = append(g.args, args...) }

// maybe appends all of args, one time in three.
func (g *gen) maybe(args ...string) {
	if g.oneIn(3) {
		g.add(args...)
	}
}

// options appends each group of arguments one time in three, in any order.
func (g *gen) options(groups ...[]string) {
	for _, i := range g.Perm(len(groups)) {
		g.maybe(groups[i]...)
	}
}

// repeat calls f from least to most times.
func (g *gen) repeat(least, most int, f func()) {
	for range least + g.IntN(most-least+1) {
		f()
	}
}

func (g *gen) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *gen) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// between returns an integer from least to most.
func (g *gen) between(least, most int) string { return strconv.Itoa(least + g.IntN(most-least+1)) }

// key is keyOf the generator's own family.
func (g *gen) key() string { return g.keyOf(g.family) }

// keyOf mostly returns one of the three keys of a family, so that they hold its type, and sometimes anyKey.
func (g *gen) keyOf(family string) string {
	if g.oneIn(10) {
		return g.anyKey()
	}
	return family + g.between(0, 2)
}

func (g *gen) anyKey() string {
	if g.oneIn(8) {
		return g.pick("", "k\x00\xff\r\n", "missing")
	}
	return g.pick("string", "hash", "set", "list", "zset", "geo", "hll", "bitmap", "stream") + g.between(0, 2)
}

// member returns a field or an element, from so few that they meet again.
func (g *gen) member() string {
	switch g.IntN(10) {
	case 0:
		return g.pick("", "\x00", "a\x00b", "\xff\r\n", "A", strings.Repeat("m", 64), strings.Repeat("m", 65))
	case 1, 2:
		return g.between(-2, 5)
	}
	return g.pick("a", "b", "c", "d", "e", "f", "ab")
}

// value returns a string of any sort.
func (g *gen) value() string {
	switch g.IntN(8) {
	case 0, 1:
		return g.int()
	case 2:
		return g.float()
	case 3:
		return g.bytes(1<<g.IntN(13) + g.IntN(3) - 1)
	}
	return g.member()
}

func (g *gen) bytes(n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(g.Uint32())
	}
	return string(b)
}

// int returns an integer near zero, and sometimes an extreme or malformed one.
func (g *gen) int() string {
	if g.oneIn(8) {
		return g.extreme()
	}
	return g.between(-6, 10)
}

func (g *gen) extreme() string {
	return g.pick("9223372036854775807", "9223372036854775806", "-9223372036854775808", "-9223372036854775807",
		"9223372036854775808", "-9223372036854775809", "18446744073709551616", "+1", "01", "-0", " 1", "1 ", "1.0", "")
}

// float returns a plain number, and sometimes an extreme or malformed one.
func (g *gen) float() string {
	switch g.IntN(8) {
	case 0:
		return g.pick("inf", "-inf", "+inf", "Infinity", "nan", "1e308", "-1e308", "1e400", "1e-400", "5e-324", "1e17",
			"1e-7", "-0", "0x10", "0x1.8p1", ".5", "5.", "1e", "1_0", " 1", "1 ", "", "9007199254740993")
	case 1, 2, 3:
		return g.between(-5, 5) + g.pick(".5", ".25", ".1", "e2")
	}
	return g.between(-5, 10)
}

// timeout returns the seconds that a blocking command may wait.
func (g *gen) timeout() string {
	if g.oneIn(8) {
		return g.pick(g.float(), g.extreme(), "-0.0001", "9223372036854775")
	}
	return g.pick("0", "1", "0.01")
}

// lifetime returns a relative time in units of so many milliseconds.
func (g *gen) lifetime(unit int) string {
	if g.oneIn(5) {
		return g.pick(g.int(), g.extreme(), "9223372036854775", "9223372036854776", "-9223372036854776", "99999999999999")
	}
	return strconv.Itoa((2 + g.IntN(4)) * 3_600_000 / unit)
}

// deadline returns a Unix time in units of so many milliseconds.
func (g *gen) deadline(unit int) string {
	if g.oneIn(5) {
		return g.lifetime(unit)
	}
	const year2200 = 7_258_118_400_000
	return strconv.FormatInt((year2200+g.Int64N(5)*500)/int64(unit), 10)
}

// pattern returns a glob pattern for keys or members.
func (g *gen) pattern() string {
	return g.pick("*", "*", "", "a*", "?", "*1", "s*", "[a-c]*", "[^s]*", "*[0-1]", "\\a", "[", "**", "k\x00*", g.member())
}

// scanOptions appends the options of a scan.
func (g *gen) scanOptions() {
	g.options([]string{"MATCH", g.pattern()}, []string{"COUNT", g.pick(g.int(), "1", "100")})
}

// damage spoils the arguments after the first so many, which are the name.
func (g *gen) damage(name int) {
	junk := g.pick(g.extreme(), g.member(), g.anyKey(), g.between(-2, 3), g.args[g.IntN(len(g.args))])
	if len(g.args) == name {
		g.add(junk)
		return
	}
	i, j := name+g.IntN(len(g.args)-name), name+g.IntN(len(g.args)-name)
	switch g.IntN(7) {
	case 0:
		g.args = g.args[:i]
	case 1:
		g.args = slices.Delete(g.args, i, i+1)
	case 2:
		g.add(junk)
	case 3:
		g.args = slices.Insert(g.args, i, junk)
	case 4:
		g.args[i], g.args[j] = g.args[j], g.args[i]
	case 5:
		g.add(g.args[i:min(i+2, len(g.args))]...)
	default:
		g.args[i] = junk
	}
}
