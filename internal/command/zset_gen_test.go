package command_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/redistest"
)

var zsetGenerators = []generator{
	{name: "zadd", args: zaddArgs, weight: 14, compare: zpackedAlike},
	{name: "zincrby", args: func(g *gen) { g.add(g.key(), g.float(), zmember(g)) }, weight: 3, compare: zpackedAlike},
	{name: "zrem", args: zkeyAndMembers},
	{name: "zmscore", args: zkeyAndMembers},
	{name: "zcard", args: oneKey},
	{name: "zscore", args: func(g *gen) { g.add(g.key(), zmember(g)) }},
	{name: "zrank", args: zrankArgs},
	{name: "zrevrank", args: zrankArgs},
	{name: "zrandmember", args: zrandmemberArgs, compare: zdrawn, skip: endlessSample},
	{name: "zscan", args: keyAndScan, compare: zscanned},

	{name: "zrange", args: zrangeArgs, weight: 4, compare: zifSpecified(1)},
	{name: "zrangestore", args: func(g *gen) { g.add(g.key()); zrangeArgs(g) }, weight: 2, compare: zrangeStored},
	{name: "zrevrange", args: zwithOptions(zrankRange)},
	{name: "zrangebyscore", args: zwithOptions(zscoreRange)},
	{name: "zrevrangebyscore", args: zwithOptions(zscoreRange)},
	{name: "zrangebylex", args: zwithOptions(zlexRange), compare: zifSpecified(1)},
	{name: "zrevrangebylex", args: zwithOptions(zlexRange), compare: zifSpecified(1)},
	{name: "zcount", args: zscoreRange},
	{name: "zlexcount", args: zlexRange, compare: zifSpecified(1)},
	{name: "zremrangebyrank", args: zrankRange},
	{name: "zremrangebyscore", args: zscoreRange},
	{name: "zremrangebylex", args: zlexRange, compare: zifSpecified(1)},

	{name: "zpopmin", args: zpopArgs},
	{name: "zpopmax", args: zpopArgs},
	{name: "bzpopmin", args: bzpopArgs},
	{name: "bzpopmax", args: bzpopArgs},
	{name: "zmpop", args: zmpopArgs},
	{name: "bzmpop", args: func(g *gen) { g.add(g.timeout()); zmpopArgs(g) }},

	{name: "zunion", args: zcombineArgs},
	{name: "zinter", args: zcombineArgs},
	{name: "zdiff", args: func(g *gen) { zinputKeys(g); g.maybe("WITHSCORES") }},
	{name: "zintercard", args: func(g *gen) { zinputKeys(g); g.maybe("LIMIT", g.int()) }},
	{name: "zunionstore", args: func(g *gen) { g.add(g.key()); zcombineArgs(g) }, weight: 2, compare: zpackedAlike},
	{name: "zinterstore", args: func(g *gen) { g.add(g.key()); zcombineArgs(g) }, compare: zpackedAlike},
	{name: "zdiffstore", args: func(g *gen) { g.add(g.key()); zinputKeys(g) }, compare: zpackedAlike},
}

// zlexKey holds members that all have one score.
const zlexKey = "zsetlex"

func zmember(g *gen) string {
	if g.oneIn(3) {
		return "b" + g.between(0, 300)
	}
	return g.member()
}

func zaddArgs(g *gen) {
	key, score := g.key(), g.float
	if g.oneIn(5) {
		key, score = zlexKey, func() string { return "0" }
	}
	g.add(key)
	switch g.IntN(30) {
	case 0, 1, 2:
		first, spread := g.IntN(50), g.IntN(40)
		for i := range []int{120, 127, 128, 129, 300}[g.IntN(5)] {
			if key == zlexKey {
				spread = 0
			}
			g.add(g.between(0, spread), "b"+strconv.Itoa(first+i))
		}
	case 3:
		g.add(score(), g.bytes(8192+g.IntN(3)))
	default:
		for g.oneIn(3) {
			g.add(g.pick("NX", "XX", "GT", "lt", "CH", "CH", "INCR"))
		}
		g.repeat(1, 1+g.IntN(5), func() { g.add(score(), zmember(g)) })
	}
}

func zkeyAndMembers(g *gen) {
	g.add(g.key())
	g.repeat(1, 4, func() { g.add(zmember(g)) })
}

func zrankArgs(g *gen) {
	g.add(g.key(), zmember(g))
	g.maybe("WITHSCORE")
}

func zrankRange(g *gen) { g.add(g.key(), g.int(), g.pick(g.int(), "-1", g.between(-200, 200))) }

func zscoreRange(g *gen) {
	g.add(g.key())
	g.repeat(2, 2, func() { g.add(g.pick("", "", "(") + g.pick(g.float(), g.float(), "-inf", "+inf", g.between(0, 40))) })
}

func zlexRange(g *gen) {
	g.add(g.pick(zlexKey, zlexKey, zlexKey, g.key()))
	g.repeat(2, 2, func() {
		g.add(g.pick("-", "+", "["+zmember(g), "["+zmember(g), "("+zmember(g), "("+zmember(g), g.pick("", "a", "+a", "-\x00")))
	})
}

func zwithOptions(bounds func(*gen)) func(*gen) {
	return func(g *gen) {
		bounds(g)
		g.options([]string{"WITHSCORES"}, []string{"LIMIT", g.int(), g.int()})
	}
}

func zrangeArgs(g *gen) {
	switch g.IntN(3) {
	case 0:
		zwithOptions(zrankRange)(g)
	case 1:
		zwithOptions(zscoreRange)(g)
		g.add("BYSCORE")
	default:
		zwithOptions(zlexRange)(g)
		g.add("BYLEX")
	}
	g.maybe("REV")
}

// zpackedAlike has Redis pack members about as long as Seawall does, since only the large form keeps a score of -0.
func zpackedAlike(p pair, args []string) (got, want value) {
	p.redis.Do("CONFIG", "SET", "zset-max-listpack-value", "8000")
	return p.both(args...)
}

// zifSpecified leaves out lex ranges of a key, argument at, whose scores differ.
func zifSpecified(at int) comparison {
	return func(p pair, args []string) (got, want value) {
		lex := func(arg string) bool { return strings.EqualFold(arg, "bylex") }
		if strings.Contains(strings.ToLower(args[0]), "lex") || slices.ContainsFunc(args, lex) {
			if len(slices.Compact(zscoresOf(p.redis, args[at]))) > 1 {
				return got, want
			}
		}
		return p.both(args...)
	}
}

// zrangeStored leaves out a source with a score of -0. Redis's copy of that depends on its place in the result.
func zrangeStored(p pair, args []string) (got, want value) {
	if slices.Contains(zscoresOf(p.redis, args[2]), "-0") {
		return got, want
	}
	return zifSpecified(2)(p, args)
}

// zflat returns the texts of a reply's elements, whether or not they come in pairs.
func zflat(v value) (texts []string) {
	for _, e := range v.Elems {
		if len(e.Elems) == 0 {
			texts = append(texts, e.Text)
		}
		texts = append(texts, zflat(e)...)
	}
	return texts
}

func zscoresOf(db target, key string) (scores []string) {
	for pair := range slices.Chunk(zflat(db.Do("ZRANGE", key, "0", "-1", "WITHSCORES")), 2) {
		scores = append(scores, pair[1])
	}
	return scores
}

func zrandmemberArgs(g *gen) {
	if g.add(g.key()); !g.oneIn(4) {
		g.add(g.pick(g.int(), g.between(-200, 200)))
		g.maybe("WITHSCORES")
	}
}

// zdrawn blanks each draw that the key could have given, so that the replies' shapes and any others are compared.
func zdrawn(p pair, args []string) (got, want value) {
	return normalized(func(args []string, v value) value {
		if len(args) == 2 {
			if p.redis.Do("ZRANK", args[1], v.Text).Kind == redistest.Int {
				v.Text = ""
			}
			return v
		}
		seen := map[string]bool{}
		for draw := range slices.Chunk(zflat(v), len(args)-2) {
			rank := p.redis.Do("ZRANK", args[1], draw[0], "WITHSCORE")
			if len(rank.Elems) == 0 || len(draw) == 2 && draw[1] != rank.Elems[1].Text || seen[draw[0]] && args[2][0] != '-' {
				return v
			}
			seen[draw[0]] = true
		}
		return shapeOf(v)
	})(p, args)
}

// zscanned compares scores as numbers, since ZSCAN alone prints those of a large set with 17 digits.
func zscanned(p pair, args []string) (got, want value) {
	got, want = scanned(2, 2)(p, args)
	for _, v := range []value{got, want} {
		for i := 1; len(v.Elems) == 2 && i < len(v.Elems[1].Elems); i += 2 {
			score := &v.Elems[1].Elems[i].Text
			if f, err := strconv.ParseFloat(*score, 64); err == nil {
				*score = strconv.FormatFloat(f, 'g', -1, 64)
			}
		}
	}
	return got, want
}

func zpopArgs(g *gen) {
	g.add(g.key())
	g.maybe(g.pick(g.int(), g.int(), "70"))
}

func bzpopArgs(g *gen) {
	g.repeat(1, 3, func() { g.add(g.key()) })
	g.add(g.timeout())
}

func zmpopArgs(g *gen) {
	n := 1 + g.IntN(3)
	g.add(strconv.Itoa(n))
	g.repeat(n, n, func() { g.add(g.key()) })
	g.add(g.pick("MIN", "max"))
	g.maybe("COUNT", g.int())
}

func zinputKeys(g *gen) (n int) {
	n = 1 + g.IntN(3)
	g.add(strconv.Itoa(n))
	g.repeat(n, n, func() { g.add(g.pick(g.key(), g.key(), g.key(), g.keyOf("set"), zlexKey)) })
	return n
}

func zcombineArgs(g *gen) {
	weights := []string{"WEIGHTS"}
	for range zinputKeys(g) {
		weights = append(weights, g.pick(g.float(), g.float(), g.float(), "0", "inf"))
	}
	g.options(weights, []string{"AGGREGATE", g.pick("SUM", "MIN", "max")}, []string{"WITHSCORES"})
}
