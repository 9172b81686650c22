package soak

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/seawall/seawall/types"
)

// add gives each name the item, and returns how many were new.
func (v *value) add(names []string, it item) int {
	before := len(v.items)
	for _, name := range names {
		v.items[name] = it
	}
	return len(v.items) - before
}

func remove(name, key string, names []string, call func(types.Commands, string, ...string) (int64, error)) command {
	return command{name, names,
		func(db types.Commands) string { return reply(call(db, key, names...)) },
		func(v *value) expectation {
			before := len(v.items)
			for _, name := range names {
				delete(v.items, name)
			}
			return want(before - len(v.items))
		}}
}

func wholeHash(key string) command {
	return command{"HGETALL", nil,
		func(db types.Commands) string { return reply(db.HGetAll(key)) },
		func(v *value) expectation {
			fields := map[string]string{}
			for name, it := range v.items {
				fields[name] = it.text
			}
			return want(fields)
		}}
}

func fieldDeadlines(key string, names []string) command {
	return command{"HPEXPIRETIME", append([]string{"FIELDS", itoa(len(names))}, names...),
		func(db types.Commands) string {
			times, err := db.HExpireTime(key, names...)
			deadlines := make([]int64, len(times))
			for i, at := range times {
				deadlines[i] = fieldDeadline(at.OK, max(at.Value.UnixMilli(), 0))
			}
			return reply(deadlines, err)
		},
		func(v *value) expectation {
			deadlines := make([]int64, len(names))
			for i, name := range names {
				it, found := v.items[name]
				deadlines[i] = fieldDeadline(found, it.deadline)
			}
			return want(deadlines)
		}}
}

func fieldDeadline(found bool, deadline int64) int64 {
	if !found {
		return -2
	}
	return cmp.Or(deadline, -1)
}

func hashCommand(d draw, s *slot) command {
	names := d.members(s)
	switch d.IntN(8) {
	case 0:
		return remove("HDEL", s.key, names, types.Commands.HDel)
	case 1:
		return fieldDeadlines(s.key, names)
	case 2:
		return command{"HGET", names[:1],
			func(db types.Commands) string { return reply(db.HGet(s.key, names[0])) },
			func(v *value) expectation {
				it, found := v.items[names[0]]
				return wantIf(found, it.text)
			}}
	case 3:
		deadline := d.deadline()
		return command{"HPEXPIREAT", append([]string{itoa(deadline), "FIELDS", itoa(len(names))}, names...),
			func(db types.Commands) string { return reply(db.HExpireAt(s.key, time.UnixMilli(deadline), names...)) },
			func(v *value) expectation {
				statuses := make([]int, len(names))
				for i, name := range names {
					switch it, found := v.items[name]; {
					case !found:
						statuses[i] = -2
					case due(deadline, v.now):
						statuses[i] = 2
						delete(v.items, name)
					default:
						statuses[i], v.items[name] = 1, item{text: it.text, deadline: deadline}
					}
				}
				return want(statuses)
			}}
	}
	text := d.text(40)
	var args []string
	var fields []types.HashField
	for _, name := range names {
		args, fields = append(args, name, text), append(fields, types.HashField{Name: name, Value: text})
	}
	return command{"HSET", args,
		func(db types.Commands) string { return reply(db.HSetFields(s.key, fields...)) },
		func(v *value) expectation { return want(v.add(names, item{text: text})) }}
}

func wholeSet(key string) command {
	return command{"SMEMBERS", nil,
		func(db types.Commands) string {
			members, err := db.SMembers(key)
			slices.Sort(members)
			return reply(members, err)
		},
		func(v *value) expectation { return want(v.names()) }}
}

func setCommand(d draw, s *slot) command {
	names := d.members(s)
	switch d.IntN(4) {
	case 0:
		return remove("SREM", s.key, names, types.Commands.SRem)
	case 1:
		return command{"SISMEMBER", names[:1],
			func(db types.Commands) string { return reply(db.SIsMember(s.key, names[0])) },
			func(v *value) expectation {
				_, found := v.items[names[0]]
				return want(found)
			}}
	}
	return command{"SADD", names,
		func(db types.Commands) string { return reply(db.SAdd(s.key, names...)) },
		func(v *value) expectation { return want(v.add(names, item{})) }}
}

func (v *value) ranked() []types.Z {
	var members []types.Z
	for name, it := range v.items {
		members = append(members, types.Z{Member: name, Score: float64(it.n)})
	}
	slices.SortFunc(members, func(a, b types.Z) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
	})
	return members
}

func wholeZSet(key string) command {
	return command{"ZRANGE", nil,
		func(db types.Commands) string { return reply(db.ZRangeWithScores(key, types.ByRank(0, -1))) },
		func(v *value) expectation { return want(v.ranked()) }}
}

func zsetCommand(d draw, s *slot) command {
	names, n := d.members(s), d.Int64N(1000)
	switch d.IntN(8) {
	case 0:
		return remove("ZREM", s.key, names, types.Commands.ZRem)
	case 1:
		return command{"ZINCRBY", []string{itoa(n), names[0]},
			func(db types.Commands) string { return reply(db.ZIncrBy(s.key, float64(n), names[0])) },
			func(v *value) expectation {
				v.add(names[:1], item{n: v.items[names[0]].n + n})
				return want(v.items[names[0]].n)
			}}
	case 2:
		return command{"ZRANK", names[:1],
			func(db types.Commands) string { return reply(db.ZRank(s.key, names[0])) },
			func(v *value) expectation {
				rank := slices.IndexFunc(v.ranked(), func(z types.Z) bool { return z.Member == names[0] })
				return wantIf(rank >= 0, rank)
			}}
	case 3:
		return command{"ZPOPMIN", nil,
			func(db types.Commands) string { return reply(db.ZPopMin(s.key, int64(len(names)))) },
			func(v *value) expectation {
				popped := v.ranked()[:min(len(names), len(v.items))]
				for _, z := range popped {
					delete(v.items, z.Member)
				}
				return want(popped)
			}}
	}
	var args []string
	var members []types.Z
	for _, name := range names {
		args, members = append(args, itoa(n), name), append(members, types.Z{Member: name, Score: float64(n)})
	}
	return command{"ZADD", args,
		func(db types.Commands) string { return reply(db.ZAdd(s.key, members...)) },
		func(v *value) expectation { return want(v.add(names, item{n: n})) }}
}

// Places are whole degrees in a square of this side at the equator. Those within 275 km of one are then those within
// the square root of six degrees, and none is near that edge.
const side = 16

func search(key string, lon, lat int64, km float64, squaredDegrees int64) command {
	query := types.GeoSearchQuery{From: types.FromLonLat(float64(lon), float64(lat)), By: types.ByRadius(km*1000, types.Meters)}
	return command{"GEOSEARCH", nil,
		func(db types.Commands) string {
			results, err := db.GeoSearch(key, query)
			places := map[string]int64{}
			for _, r := range results {
				places[r.Member] = int64(math.Round(r.Longitude)*side + math.Round(r.Latitude))
			}
			return reply(fmt.Sprint(len(results), places), err)
		},
		func(v *value) expectation {
			places := map[string]int64{}
			for name, it := range v.items {
				if x, y := it.n/side-lon, it.n%side-lat; x*x+y*y <= squaredDegrees {
					places[name] = it.n
				}
			}
			return want(fmt.Sprint(len(places), places))
		}}
}

func wholeGeo(key string) command { return search(key, 0, 0, 5000, 2*side*side) }

func geoCommand(d draw, s *slot) command {
	names, lon, lat := d.members(s), d.Int64N(side), d.Int64N(side)
	switch d.IntN(4) {
	case 0:
		return remove("ZREM", s.key, names, types.Commands.ZRem)
	case 1:
		return search(s.key, lon, lat, 275, 6)
	}
	var args []string
	var places []types.GeoLocation
	for _, name := range names {
		args = append(args, itoa(lon), itoa(lat), name)
		places = append(places, types.GeoLocation{Member: name, Longitude: float64(lon), Latitude: float64(lat)})
	}
	return command{"GEOADD", args,
		func(db types.Commands) string { return reply(db.GeoAdd(s.key, places...)) },
		func(v *value) expectation { return want(v.add(names, item{n: lon*side + lat})) }}
}
