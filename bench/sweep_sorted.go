package main

import (
	"context"
	"fmt"

	"github.com/seawall/seawall/types"
)

func (x *sweepSize) sortedData() []*sweepData {
	ctx, both := context.Background(), types.ZStore{Keys: []string{"k", "k2"}}
	first, mid, last := types.Z{Member: x.first}, types.Z{Member: x.mid, Score: float64(x.half)}, types.Z{Member: x.last, Score: float64(x.n - 1)}
	low, high, zero := types.Including(mid.Score), types.Including(mid.Score+9), types.Including(0.0)
	from, to := types.Including(x.mid), types.Including(x.tenth)
	ten, skewed := types.ByRank(x.half, x.half+9), types.ZStore{Keys: []string{"k", "few"}}
	near := types.GeoSearchQuery{From: types.FromLonLat(0.016, 0.004), By: types.ByRadius(250, types.Meters)}
	around := types.GeoSearchQuery{From: types.FromMember(x.mid), By: near.By}
	box := types.GeoSearchQuery{From: near.From, By: types.ByBox(500, 500, types.Meters), Sort: types.NearestFirst}
	return []*sweepData{{
		name: "scored",
		each: func(i int) string {
			return fmt.Sprintf("ZADD k %d %s; ZADD k2 %[1]d %[3]s", i, sweepMember(i), sweepMember(i+int(x.half)))
		},
		then: "ZADD few 1 $first 2 $mid 3 $last",
		rows: append(x.wholeKeyRows(), []sweepRow{
			{anySize, "ZCARD k", func(c sweepDB) int64 { return asInt(c.ZCard("k")) }},
			{anySize, "~ZSCORE k $mid", func(c sweepDB) int64 { return asAny(c.ZScore("k", x.mid)) }},
			{anySize, "ZMSCORE k $first $mid $last", func(c sweepDB) int64 { return asList(c.ZMScore("k", x.first, x.mid, x.last)) }},
			{anySize, "ZRANK k $mid", func(c sweepDB) int64 { return asInt(c.ZRank("k", x.mid)) }},
			{anySize, "ZREVRANK k $mid", func(c sweepDB) int64 { return asInt(c.ZRevRank("k", x.mid)) }},
			{anySize, "ZCOUNT k 0 $half9", func(c sweepDB) int64 { return asInt(c.ZCount("k", zero, high)) }},
			{anySize, "~ZRANDMEMBER k", func(c sweepDB) int64 { return asAny(c.ZRandMember("k")) }},
			{anySize, "ZRANDMEMBER k 10", func(c sweepDB) int64 { return asList(c.ZRandMemberN("k", 10)) }},
			{anySize, "~ZSCAN k 0 COUNT 10", func(c sweepDB) int64 { return asAny2(c.ZScan("k", 0, "", 10)) }},
			{anySize, "ZRANGE k $half $half9", func(c sweepDB) int64 { return asList(c.ZRange("k", ten)) }},
			{oneSize, "ZRANGE k 0 -1 WITHSCORES", func(c sweepDB) int64 { return 2 * asList(c.ZRangeWithScores("k", types.ByRank(0, -1))) }},
			{anySize, "ZREVRANGE k $half $half9", func(c sweepDB) int64 { return asList(c.ZRange("k", ten.Rev())) }},
			{anySize, "ZRANGEBYSCORE k $half $half9", func(c sweepDB) int64 { return asList(c.ZRange("k", types.ByScore(low, high))) }},
			{anySize, "ZREVRANGEBYSCORE k $half9 0 LIMIT 0 10", func(c sweepDB) int64 { return asList(c.ZRange("k", types.ByScore(zero, high).Rev().Limit(0, 10))) }},
			{oneSize, "ZUNION 2 k k2", func(c sweepDB) int64 { return asList(c.ZUnion(both)) }},
			{oneSize, "ZINTER 2 k k2", func(c sweepDB) int64 { return asList(c.ZInter(both)) }},
			{anySize, "ZINTER 2 k few", func(c sweepDB) int64 { return asList(c.ZInter(skewed)) }},
			{oneSize, "ZDIFF 2 k k2", func(c sweepDB) int64 { return asList(c.ZDiff("k", "k2")) }},
			{oneSize, "ZINTERCARD 2 k k2", func(c sweepDB) int64 { return asInt(c.ZInterCard(0, "k", "k2")) }},
			{oneSize, "ZUNIONSTORE d 2 k k2", func(c sweepDB) int64 { return asInt(c.ZUnionStore("d", both)) }},
			{oneSize, "ZINTERSTORE d 2 k k2", func(c sweepDB) int64 { return asInt(c.ZInterStore("d", both)) }},
			{oneSize, "ZDIFFSTORE d 2 k k2", func(c sweepDB) int64 { return asInt(c.ZDiffStore("d", "k", "k2")) }},
			{anySize, "ZRANGESTORE d k $half $half9", func(c sweepDB) int64 { return asInt(c.ZRangeStore("d", "k", ten)) }},
			{anySize, "ZADD k 0 $mid; ZADD k $half $mid", func(c sweepDB) int64 { return asInt(c.ZAdd("k", types.Z{Member: x.mid})) + asInt(c.ZAdd("k", mid)) }},
			{anySize, "~ZINCRBY k 70 $mid; ~ZINCRBY k -70 $mid", func(c sweepDB) int64 { return asAny(c.ZIncrBy("k", 70, x.mid)) + asAny(c.ZIncrBy("k", -70, x.mid)) }},
			{anySize, "ZREM k $mid; ZADD k $half $mid", func(c sweepDB) int64 { return asInt(c.ZRem("k", x.mid)) + asInt(c.ZAdd("k", mid)) }},
			{anySize, "ZREMRANGEBYRANK k $half $half; ZADD k $half $mid", func(c sweepDB) int64 {
				return asInt(c.ZRemRangeByRank("k", x.half, x.half)) + asInt(c.ZAdd("k", mid))
			}},
			{anySize, "ZREMRANGEBYSCORE k $half $half; ZADD k $half $mid", func(c sweepDB) int64 {
				return asInt(c.ZRemRangeByScore("k", low, low)) + asInt(c.ZAdd("k", mid))
			}},
			{anySize, "ZPOPMIN k; ZADD k 0 $first", func(c sweepDB) int64 { return 2*asList(c.ZPopMin("k", 1)) + asInt(c.ZAdd("k", first)) }},
			{anySize, "ZPOPMAX k; ZADD k $top $last", func(c sweepDB) int64 { return 2*asList(c.ZPopMax("k", 1)) + asInt(c.ZAdd("k", last)) }},
			{oneSize, "~ZMPOP 1 k MIN; ZADD k 0 $first", func(c sweepDB) int64 { return asAny2(c.ZMPop(types.ZMin, 1, "k")) + asInt(c.ZAdd("k", first)) }},
			{oneSize, "~BZPOPMIN k 0; ZADD k 0 $first", func(c sweepDB) int64 { return asAny2(types.Blocking(c).BZPopMin(ctx, "k")) + asInt(c.ZAdd("k", first)) }},
			{oneSize, "~BZPOPMAX k 0; ZADD k $top $last", func(c sweepDB) int64 { return asAny2(types.Blocking(c).BZPopMax(ctx, "k")) + asInt(c.ZAdd("k", last)) }},
			{oneSize, "~BZMPOP 0 1 k MIN; ZADD k 0 $first", func(c sweepDB) int64 {
				return asAny2(types.Blocking(c).BZMPop(ctx, types.ZMin, 1, "k")) + asInt(c.ZAdd("k", first))
			}},
		}...),
	}, {
		name: "of one score",
		each: func(i int) string { return "ZADD k 0 " + sweepMember(i) },
		rows: []sweepRow{
			{anySize, "ZLEXCOUNT k [$first [$tenth", func(c sweepDB) int64 { return asInt(c.ZLexCount("k", types.Including(x.first), to)) }},
			{anySize, "ZRANGEBYLEX k [$mid [$tenth", func(c sweepDB) int64 { return asList(c.ZRange("k", types.ByLex(from, to))) }},
			{anySize, "ZREVRANGEBYLEX k [$tenth [$mid", func(c sweepDB) int64 { return asList(c.ZRange("k", types.ByLex(from, to).Rev())) }},
			{anySize, "ZREMRANGEBYLEX k [$mid [$mid; ZADD k 0 $mid", func(c sweepDB) int64 {
				return asInt(c.ZRemRangeByLex("k", from, from)) + asInt(c.ZAdd("k", types.Z{Member: x.mid}))
			}},
		},
	}, {
		name: "places",
		each: func(i int) string { return fmt.Sprintf("GEOADD k %de-3 %de-3 %s", i%32, i/32, sweepMember(i)) },
		rows: []sweepRow{
			{anySize, "GEOPOS k $mid", func(c sweepDB) int64 { return asList(c.GeoPos("k", x.mid)) }},
			{oneSize, "GEOHASH k $mid", func(c sweepDB) int64 { return asList(c.GeoHash("k", x.mid)) }},
			{oneSize, "~GEODIST k $first $mid", func(c sweepDB) int64 { return asAny(c.GeoDist("k", x.first, x.mid, types.Meters)) }},
			{anySize, "GEOSEARCH k FROMLONLAT 0.016 0.004 BYBOX 500 500 m ASC", func(c sweepDB) int64 { return asList(c.GeoSearch("k", box)) }},
			{oneSize, "GEORADIUS_RO k 0.016 0.004 250 m", func(c sweepDB) int64 { return asList(c.GeoSearch("k", near)) }},
			{anySize, "GEORADIUSBYMEMBER_RO k $mid 250 m", func(c sweepDB) int64 { return asList(c.GeoSearch("k", around)) }},
			{oneSize, "GEORADIUS k 0.016 0.004 250 m", func(c sweepDB) int64 { return asList(c.GeoSearch("k", near)) }},
			{oneSize, "GEORADIUSBYMEMBER k $mid 250 m STORE d", func(c sweepDB) int64 { return asInt(c.GeoSearchStore("d", "k", around)) }},
			{anySize, "GEOSEARCHSTORE d k FROMLONLAT 0.016 0.004 BYRADIUS 250 m", func(c sweepDB) int64 { return asInt(c.GeoSearchStore("d", "k", near)) }},
			{anySize, "GEOADD k 0.016 0.004 $new; ZREM k $new", func(c sweepDB) int64 {
				return asInt(c.GeoAdd("k", types.GeoLocation{Member: x.new, Longitude: 0.016, Latitude: 0.004})) + asInt(c.ZRem("k", x.new))
			}},
		},
	}}
}
