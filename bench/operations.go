package main

import (
	"github.com/alicebob/miniredis/v2"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// An element is the random argument of one operation.
type element struct {
	name, other string // two members
	number      int64  // below n, and not related to them
	n           int64  // the size of the collection
}

// A class is a line of targets.
type class struct {
	overRedis, overMiniredis float64
	bulk                     bool // it reads whole collections, and is given two
}

var (
	point   = class{overRedis: 5, overMiniredis: 2}
	ordered = class{overRedis: 3}
	bulk    = class{overRedis: 1, bulk: true}
)

// An operation is a row's work. It leaves the collection's size as it was, and reports whether its result was right.
type operation struct {
	name string
	class
	on *kind
	// redis is one command or several with "; " between them. See [operation.commands] for its placeholders.
	redis   string
	seawall func(c *seawall.Cache, e *element) bool
	mini    func(m *miniredis.Miniredis, e *element) bool // nil if its direct API has no such call
	growth  complexity                                    // none if there is no row for growth
}

func operations() []operation {
	type (
		cache = *seawall.Cache
		mini  = *miniredis.Miniredis
	)
	none, one, miniOne, isValue := gave[int64](0), gave[int64](1), gave(1), gave(elementValue)
	both := []string{"k0", "k1"}
	return []operation{
		{"Incr", point, counters, "INCR m:#",
			func(c cache, e *element) bool { return succeeded(c.Incr(e.name)) },
			func(m mini, e *element) bool { return succeeded(m.Incr(e.name, 1)) }, complexity{}},
		{"HGet", point, hashes, "HGET k0 m:#",
			func(c cache, e *element) bool { return isValue(c.HGet("k0", e.name)) },
			func(m mini, e *element) bool { return m.HGet("k0", e.name) == elementValue }, constant},
		{"HSet", point, hashes, "HSET k0 m:# m:#",
			func(c cache, e *element) bool { return none(c.HSet("k0", e.name, e.other)) },
			func(m mini, e *element) bool { m.HSet("k0", e.name, e.other); return true }, complexity{}},
		{"SIsMember", point, sets, "SISMEMBER k0 m:#",
			func(c cache, e *element) bool { return yes(c.SIsMember("k0", e.name)) },
			func(m mini, e *element) bool { return yes(m.SIsMember("k0", e.name)) }, complexity{}},
		{"SRem and SAdd", point, sets, "SREM k0 m:#; SADD k0 m:#",
			func(c cache, e *element) bool { return one(c.SRem("k0", e.name)) && one(c.SAdd("k0", e.name)) },
			func(m mini, e *element) bool { return miniOne(m.SRem("k0", e.name)) && miniOne(m.SAdd("k0", e.name)) }, constant},
		{"RPush and LPop", point, lists, "RPUSH k0 m:#; LPOP k0",
			func(c cache, e *element) bool { return succeeded(c.RPush("k0", e.name)) && succeeded(c.LPop("k0")) },
			func(m mini, e *element) bool { return succeeded(m.RPush("k0", e.name)) && succeeded(m.Lpop("k0")) }, constant},
		{"LIndex of the middle", point, lists, "LINDEX k0 {n/2}",
			func(c cache, e *element) bool { return succeeded(c.LIndex("k0", e.n/2)) }, nil, complexity{}},
		{"GetBit", point, bitmaps, "GETBIT k0 {n}",
			func(c cache, e *element) bool { return succeeded(c.GetBit("k0", e.n)) }, nil, complexity{}},
		{"SetBit on and off", point, bitmaps, "SETBIT k0 {n} 1; SETBIT k0 {n} 0",
			func(c cache, e *element) bool {
				return succeeded(c.SetBit("k0", e.n, true)) && yes(c.SetBit("k0", e.n, false))
			},
			nil, constant},
		{"XAdd with MaxLen", point, streams, "XADD k0 MAXLEN ~ {n} * f m:#",
			func(c cache, e *element) bool {
				return succeeded(c.XAddArgs("k0", types.XAddArgs{Trim: types.XTrimArgs{MaxLen: e.n, Approx: true}}, "f", e.name))
			},
			func(m mini, e *element) bool { return succeeded(m.XAdd("k0", "*", []string{"f", e.name})) }, complexity{}},
		{"XRange of 1", point, streams, "XRANGE k0 # + COUNT 1",
			func(c cache, e *element) bool {
				return asList(c.XRange("k0", types.XRangeArgs{Start: types.XID{Ms: uint64(e.number)}.Inclusive(), Count: 1})) == 1
			}, nil, logarithmic},

		{"ZAdd", ordered, sortedSets, "ZADD k0 # m:#",
			func(c cache, e *element) bool {
				return none(c.ZAdd("k0", types.Z{Member: e.name, Score: float64(e.number)}))
			},
			func(m mini, e *element) bool { return succeeded(m.ZAdd("k0", float64(e.number), e.name)) }, logarithmic},
		{"ZIncrBy", ordered, sortedSets, "ZINCRBY k0 # m:#",
			func(c cache, e *element) bool { return succeeded(c.ZIncrBy("k0", float64(e.number), e.name)) }, nil, complexity{}},
		{"ZRank", ordered, sortedSets, "ZRANK k0 m:#",
			func(c cache, e *element) bool { return succeeded(c.ZRank("k0", e.name)) }, nil, logarithmic},
		{"ZRange of 10", ordered, sortedSets, "ZRANGE k0 {n/2-5} {n/2+4}",
			func(c cache, e *element) bool { return asList(c.ZRange("k0", types.ByRank(e.n/2-5, e.n/2+4))) == 10 }, nil, complexity{}},
		{"GeoSearch", ordered, places, "GEOSEARCH k0 FROMMEMBER m:# BYRADIUS 200 m ASC",
			func(c cache, e *element) bool {
				q := types.GeoSearchQuery{From: types.FromMember(e.name), By: types.ByRadius(200, types.Meters), Sort: types.NearestFirst}
				return asList(c.GeoSearch("k0", q)) > 1
			}, nil, logarithmic},
		{"PFAdd", ordered, hyperLogLogs, "PFADD k0 m:#",
			func(c cache, e *element) bool { return succeeded(c.PFAdd("k0", e.name)) },
			func(m mini, e *element) bool { return succeeded(m.PfAdd("k0", e.name)) }, complexity{}},

		{"SInter", bulk, sets, "SINTER k0 k1",
			func(c cache, e *element) bool { return asList(c.SInter(both...)) == e.n-e.n/2 }, nil, linear},
		{"ZUnionStore", bulk, sortedSets, "ZUNIONSTORE out 2 k0 k1",
			func(c cache, e *element) bool {
				return gave(e.n + e.n/2)(c.ZUnionStore("out", types.ZStore{Keys: both}))
			}, nil, sorting},
		{"BitCount", bulk, bitmaps, "BITCOUNT k0",
			func(c cache, e *element) bool { return gave(e.n)(c.BitCount("k0")) }, nil, complexity{}},
		{"BitOpXor", bulk, bitmaps, "BITOP XOR out k0 k1",
			func(c cache, e *element) bool { return gave(e.n + e.n/2)(c.BitOpXor("out", both...)) }, nil, linear},
		{"PFCount of two", bulk, hyperLogLogs, "PFCOUNT k0 k1",
			func(c cache, e *element) bool { n, err := c.PFCount(both...); return n > e.n && err == nil }, nil, complexity{}},

		{"Two-key Update", class{overRedis: 5}, counters, "MULTI; INCRBY m:# -1; INCRBY m:@ 1; EXEC",
			func(c cache, e *element) bool {
				return c.Update([]string{e.name, e.other}, func(tx *seawall.Tx) error {
					if _, err := tx.IncrBy(e.name, -1); err != nil {
						return err
					}
					return second(tx.IncrBy(e.other, 1))
				}) == nil
			}, nil, complexity{}},
	}
}
