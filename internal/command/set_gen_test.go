package command_test

import (
	"slices"
	"strconv"

	"github.com/seawall/seawall/internal/redistest"
)

var setGenerators = []generator{
	{name: "sadd", args: keyAndMembers, weight: 8},
	{name: "srem", args: keyAndMembers, weight: 2},
	{name: "smismember", args: keyAndMembers},
	{name: "sismember", args: keyAndMember},
	{name: "scard", args: soleKey},
	{name: "smembers", args: soleKey, compare: unordered(1)},
	{name: "smove", args: func(g *gen) { g.add(g.key(), g.key(), g.member()) }, weight: 2},
	{name: "spop", args: keyAndCount, compare: setPopped},
	{name: "srandmember", args: keyAndCount, skip: endlessSample, compare: drawn("SMEMBERS", 1)},
	{name: "sscan", args: keyAndScan, compare: scanned(2, 1)},
	{name: "sinter", args: setKeys, compare: unordered(1)},
	{name: "sunion", args: setKeys, compare: unordered(1)},
	{name: "sdiff", args: setKeys, compare: unordered(1)},
	{name: "sinterstore", args: setKeys},
	{name: "sunionstore", args: setKeys},
	{name: "sdiffstore", args: setKeys},
	{name: "sintercard", args: func(g *gen) {
		g.add("")
		setKeys(g)
		g.args[1] = strconv.Itoa(len(g.args) - 2)
		g.maybe("LIMIT", g.int())
	}},
}

// members returns a few members, or a run of them that is about as long as a packed form allows.
func (g *gen) members() (members []string) {
	switch g.IntN(12) {
	case 0:
		prefix := g.pick("", "", "-", "m")
		for i := range []int{128, 512}[g.IntN(2)] + g.IntN(5) - 3 {
			members = append(members, prefix+strconv.Itoa(i+1))
		}
	case 1:
		g.repeat(1, 3, func() { members = append(members, g.value()) })
	case 2, 3, 4:
		g.repeat(1, 4, func() { members = append(members, strconv.FormatInt((g.Int64N(5)-2)<<(7*g.IntN(10)), 10)) })
	default:
		g.repeat(1, 4, func() { members = append(members, g.member()) })
	}
	return members
}

func soleKey(g *gen)       { g.add(g.key()) }
func keyAndMember(g *gen)  { g.add(g.key(), g.member()) }
func keyAndMembers(g *gen) { g.add(append([]string{g.key()}, g.members()...)...) }
func setKeys(g *gen)       { g.repeat(1, 5, func() { g.add(g.key()) }) }

func keyAndCount(g *gen) {
	if g.add(g.key()); !g.oneIn(3) {
		g.add(g.pick(g.int(), g.int(), g.between(-200, 200)))
	}
}

func keyAndScan(g *gen) {
	g.add(g.key(), g.pick("0", "0", "0", g.int()))
	g.scanOptions()
}

// endlessSample reports whether Redis would fill its memory with the reply.
func endlessSample(args []string) bool {
	if len(args) < 3 {
		return false
	}
	n, err := strconv.ParseInt(args[2], 10, 64)
	return err == nil && n < -1000 && -n > 0 && (len(args) == 3 || n > -1<<62)
}

// drawn compares random draws from a collection, which the command list gives in groups of so many strings. They must
// have the same shape, come from the collection, and repeat only if the count is negative.
func drawn(list string, group int) comparison {
	return func(p pair, args []string) (got, want value) {
		if got, want = p.both(args...); failed(got, want) {
			return got, want
		}
		values := map[string]string{}
		for element := range slices.Chunk(p.redis.Do(list, args[1]).Strings(), group) {
			values[element[0]] = element[group-1]
		}
		for pick := range slices.Chunk(leaves(got), max(1, len(args)-2)) {
			if v, ok := values[pick[0]]; !ok || len(pick) == 2 && pick[1] != v {
				return got, value{Kind: redistest.Error, Text: "not in the collection, or drawn twice: " + pick[0]}
			}
			if len(args) == 2 || args[2][0] != '-' {
				delete(values, pick[0])
			}
		}
		return shapeOf(got), shapeOf(want)
	}
}

// setPopped gives Redis back what it popped, and takes what Seawall did instead.
func setPopped(p pair, args []string) (got, want value) {
	got, want = p.both(args...)
	if key := args[1]; !failed(got, want) && len(leaves(got)) > 0 && len(leaves(want)) > 0 {
		p.redis.Do(append([]string{"SADD", key}, leaves(want)...)...)
		if removed := p.redis.Do(append([]string{"SREM", key}, leaves(got)...)...); removed.Int() != int64(len(leaves(got))) {
			return got, removed
		}
		return shapeOf(got), shapeOf(want)
	}
	return got, want
}

// leaves returns the strings in a reply.
func leaves(v value) (all []string) {
	if v.Kind == redistest.Bulk {
		return []string{v.Text}
	}
	for _, e := range v.Elems {
		all = append(all, leaves(e)...)
	}
	return all
}

func shapeOf(v value) value {
	shape := value{Kind: v.Kind}
	for _, e := range v.Elems {
		shape.Elems = append(shape.Elems, shapeOf(e))
	}
	return shape
}
