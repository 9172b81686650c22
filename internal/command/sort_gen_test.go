package command_test

import (
	"slices"
	"strconv"
	"strings"
)

var sortGenerators = []generator{
	{name: "sort", args: sortArgs, compare: sortComparison, weight: 6},
	{name: "sort_ro", args: sortArgs, compare: sortComparison, weight: 2},

	// What there is to sort, and to sort by.
	{name: "rpush", weight: 2, args: func(g *gen) { g.sortFill("list", func() { g.add(g.sortElement()) }) }},
	{name: "sadd", weight: 2, args: func(g *gen) { g.sortFill("set", func() { g.add(g.sortElement()) }) }},
	{name: "zadd", weight: 2, args: func(g *gen) { g.sortFill("zset", func() { g.add(g.between(0, 9), g.sortElement()) }) }},
	{name: "set", weight: 2, args: func(g *gen) { g.add("w"+g.between(-2, 5)+g.pick("", "", "->"), g.sortElement()) }},
	{name: "hset", weight: 2, args: func(g *gen) { g.add(g.pick("h", "h", "w")+g.between(-2, 5), g.pick("f", "g"), g.sortElement()) }},
	{name: "del", args: func(g *gen) { g.add(g.sortKey()) }},
}

func (g *gen) sortKey() string { return g.keyOf(g.pick("list", "set", "zset")) }

func (g *gen) sortElement() string {
	if g.oneIn(12) {
		return g.pick(g.float(), g.int(), g.member(), "1\x00x")
	}
	return g.between(-2, 5)
}

func (g *gen) sortFill(family string, add func()) {
	g.add(g.keyOf(family))
	if g.repeat(1, 5, add); g.oneIn(15) { // in pairs, which suits every type
		g.repeat(120, 200, func() { g.add(slices.Repeat([]string{g.between(-500, 500)}, 2)...) })
	}
}

func (g *gen) sortPattern() string {
	return g.pick("w*", "w*", "h*->f", "h*->g", "#", "nosort", "", "w*->", "*", "w**", "h->f*")
}

func sortArgs(g *gen) {
	g.add(g.sortKey())
	g.options([]string{"BY", g.sortPattern()}, []string{"LIMIT", g.int(), g.int()}, []string{"GET", g.sortPattern()},
		[]string{"get", g.sortPattern()}, []string{g.pick("ASC", "DESC", "desc")}, []string{"ALPHA"}, []string{"STORE", g.keyOf("list")})
}

// keepZSetPacked returns a function that undoes a side effect of Redis's SORT: it turns a packed sorted set into the large
// form, which unlike the other tells -0 from 0.
func keepZSetPacked(redis target, key string) (undo func()) {
	isZSet := func() bool { return redis.Do("TYPE", key).Text == "zset" }
	if !isZSet() || redis.Do("OBJECT", "ENCODING", key).Text != "listpack" {
		return func() {}
	}
	return func() {
		if isZSet() {
			deadline := strconv.FormatInt(max(redis.Do("PEXPIRETIME", key).Int(), 0), 10)
			redis.Do("RESTORE", key, deadline, redis.Do("DUMP", key).Text, "REPLACE", "ABSTTL")
		}
	}
}

// sortComparison compares only the number of results where Redis leaves their order open: a set that is not sorted, and
// ties between the values of an ALPHA BY. So it does where an ALPHA meets a zero byte, at which Redis stops comparing.
func sortComparison(p pair, args []string) (got, want value) {
	var alpha, by, unsorted bool
	var stores []string
	for i := 2; i < len(args); i++ {
		switch word := strings.ToLower(args[i]); {
		case word == "alpha":
			alpha = true
		case i+1 == len(args):
		case word == "by":
			by, unsorted = true, unsorted || !strings.Contains(args[i+1], "*")
			i++
		case word == "store":
			stores = append(stores, args[i+1])
			i++
		case word == "get":
			i++
		}
	}
	defer keepZSetPacked(p.redis, args[1])()
	open := alpha && by && !unsorted
	if unsorted && stores == nil {
		open = p.redis.Do("TYPE", args[1]).Text == "set"
	} else if alpha && !by && stores == nil {
		open = strings.Contains(strings.Join(p.redis.Do("SORT", args[1], "ALPHA").Strings(), ""), "\x00")
	}
	// Redis's SORT takes a range error that an earlier command left in errno for its own. Reading a score clears it.
	p.redis.Do("ZADD", "no such key", "XX", "0.5", "member")
	if got, want = p.both(args...); !open || failed(got, want) {
		return got, want
	}
	if stores != nil {
		p.both("DEL", stores[len(stores)-1])
	}
	got.Elems, want.Elems = make([]value, len(got.Elems)), make([]value, len(want.Elems))
	return got, want
}
