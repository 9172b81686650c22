package command_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/redistest"
)

var geoGenerators = []generator{
	{name: "geoadd", weight: 4, args: func(g *gen) {
		g.add(g.key())
		g.options([]string{g.pick("NX", "xx", "ch")}, []string{g.pick("CH", "ch", "XX")})
		g.repeat(1, 4, func() { g.add(append(g.place(), g.member())...) })
		if g.oneIn(8) {
			g.repeat(20, 140, func() { g.add(append(g.plainPlace(), g.between(0, 500))...) })
		}
	}},
	{name: "geopos", args: geoMembers},
	{name: "geohash", args: geoMembers},
	{name: "geodist", args: func(g *gen) {
		g.add(g.key(), g.member(), g.member())
		g.maybe(g.lengthUnit())
	}},
	{name: "geosearch", weight: 3, compare: geoSearched(1), args: func(g *gen) { g.geoSearch(g.geoDetail()) }},
	{name: "geosearchstore", compare: geoSearched(2), args: func(g *gen) {
		g.add(g.geoDestination())
		g.geoSearch([]string{g.pick("STOREDIST", "storedist", "WITHDIST")})
	}},
	{name: "georadius", compare: geoSearched(1), args: func(g *gen) { g.geoRadius(g.place()...) }},
	{name: "georadius_ro", compare: geoSearched(1), args: func(g *gen) { g.geoRadius(g.place()...) }},
	{name: "georadiusbymember", compare: geoSearched(1), args: func(g *gen) { g.geoRadius(g.member()) }},
	{name: "georadiusbymember_ro", compare: geoSearched(1), args: func(g *gen) { g.geoRadius(g.member()) }},
}

func geoMembers(g *gen) {
	g.add(g.key())
	g.repeat(0, 4, func() { g.add(g.member()) })
}

// plainPlace returns a longitude and a latitude near one of a few spots, of which one is on the date line.
func (g *gen) plainPlace() []string {
	spot := [...][2]float64{{0, 0}, {13.4, 38.1}, {13.4, 38.1}, {-70, -55}, {180, 20}}[g.IntN(5)]
	spread := [...]float64{0.01, 1, 5}[g.IntN(3)]
	lon, lat := spot[0]+spread*(2*g.Float64()-1), spot[1]+spread*(2*g.Float64()-1)
	if lon > 180 {
		lon -= 360
	}
	return []string{strconv.FormatFloat(lon, 'f', -1, 64), strconv.FormatFloat(lat, 'f', -1, 64)}
}

func (g *gen) place() []string {
	if g.oneIn(60) {
		return []string{g.pick(g.float(), "180", "-180", "180.001"), g.pick(g.float(), "85.05112878", "-85.05112878", "85.06")}
	}
	return g.plainPlace()
}

func (g *gen) lengthUnit() string { return g.pick("m", "km", "km", "KM", "mi", "ft") }

func (g *gen) length() string {
	if g.oneIn(15) {
		return g.float()
	}
	return g.between(0, 1<<g.IntN(12))
}

func (g *gen) geoDetail() []string { return []string{g.pick("WITHDIST", "withhash", "WITHCOORD")} }

// geoDestination is seldom a key that is searched, so that those keep their members.
func (g *gen) geoDestination() string { return g.pick(g.key(), g.keyOf("zset"), "found", "found") }

func (g *gen) geoOptions(more ...[]string) {
	count := []string{"COUNT", g.pick(g.int(), g.between(1, 4), g.between(1, 40)), "ANY"}[:2+g.IntN(2)]
	g.options(append(more, count, []string{g.pick("ASC", "desc")})...)
}

func (g *gen) geoSearch(option []string) {
	g.add(g.key())
	if g.oneIn(2) {
		g.add("FROMMEMBER", g.member())
	} else {
		g.add(append([]string{"FROMLONLAT"}, g.place()...)...)
	}
	if g.oneIn(2) {
		g.add("BYRADIUS", g.length(), g.lengthUnit())
	} else {
		g.add("BYBOX", g.length(), g.length(), g.lengthUnit())
	}
	g.geoOptions(option, option)
}

func (g *gen) geoRadius(center ...string) {
	g.add(g.key())
	g.add(center...)
	g.add(g.length(), g.lengthUnit())
	g.geoOptions(g.geoDetail(), g.geoDetail(), []string{g.pick("STORE", "STOREDIST"), g.geoDestination()})
}

// geoSearched compares a search of the key that is an argument. Stored distances need only agree to nine digits, as
// sines differ in their last bit. Where the key has a score that is not a geohash away from the edges of the map, at
// which Redis misses members and orders ties as it likes, only errors are compared.
func geoSearched(source int) comparison {
	return func(p pair, args []string) (got, want value) {
		plain := p.ours.Do("ZCOUNT", args[source], "1e12", "4.5e15").Equal(p.ours.Do("ZCARD", args[source]))
		if got, want = p.both(args...); failed(got, want) {
			return got, want
		}
		if dst, stores := geoStoredAt(args, source); stores && want.Kind == redistest.Int {
			got, want = array(got, roundedScores(p.ours, dst)), array(want, roundedScores(p.redis, dst))
			if !plain || slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "storedist") }) {
				p.both("DEL", dst)
			}
		}
		if !plain {
			return value{Kind: got.Kind}, value{Kind: want.Kind}
		}
		return got, want
	}
}

func geoStoredAt(args []string, source int) (key string, stores bool) {
	if source == 2 {
		return args[1], true
	}
	for i := 5; i+1 < len(args); i++ {
		if strings.EqualFold(args[i], "store") || strings.EqualFold(args[i], "storedist") {
			i++
			key, stores = args[i], true
		}
	}
	return key, stores
}

func roundedScores(db target, key string) (v value) {
	all := db.Do("ZRANGE", key, "0", "-1", "WITHSCORES")
	if failed(all) {
		return all
	}
	for pair := range slices.Chunk(all.Strings(), 2) {
		score, _ := strconv.ParseFloat(pair[1], 64)
		v.Elems = append(v.Elems, value{Kind: redistest.Bulk, Text: pair[0] + " " + strconv.FormatFloat(score, 'g', 9, 64)})
	}
	return array(v.Elems...)
}
