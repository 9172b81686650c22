package command_test

import (
	"slices"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/redistest"
)

// A pair is Seawall and Redis with the same data.
type pair struct{ ours, redis target }

// A comparison runs a call that has the command's arity, and returns two values that must be equal. It leaves both
// sides with the same data: after a random pop, say, it removes from Redis what Seawall chose.
type comparison func(p pair, args []string) (got, want value)

// both sends a call to each side. Redis goes first, since it sets the time.
func (p pair) both(args ...string) (got, want value) {
	want = p.redis.Do(args...)
	return p.ours.Do(args...), want
}

// normalized compares what normalize makes of replies that are not errors.
func normalized(normalize func(args []string, v value) value) comparison {
	return func(p pair, args []string) (got, want value) {
		if got, want = p.both(args...); failed(got, want) {
			return got, want
		}
		return normalize(args, got), normalize(args, want)
	}
}

// unordered compares aggregates whose elements come in any order, in groups of so many.
func unordered(group int) comparison {
	return normalized(func(_ []string, v value) value { return v.Sorted(group) })
}

// scanned compares whole walks of a scan whose cursor is argument at, and whose results come in groups of so many.
// From a cursor other than 0, only errors can be compared.
func scanned(at, group int) comparison {
	walk := func(db target, args []string) value {
		args = slices.Clone(args)
		var found []value
		for args[at] = "0"; ; {
			v := db.Do(args...)
			if len(v.Elems) != 2 {
				return v
			}
			found = append(found, v.Elems[1].Elems...)
			if args[at] = v.Elems[0].Text; args[at] == "0" {
				groups := slices.Collect(slices.Chunk(array(found...).Sorted(group).Elems, group))
				groups = slices.CompactFunc(groups, func(a, b []value) bool { return a[0].Equal(b[0]) })
				return array(v.Elems[0], value{Kind: v.Elems[1].Kind, Elems: slices.Concat(groups...)})
			}
		}
	}
	return func(p pair, args []string) (got, want value) {
		if got, want = p.both(args...); failed(got, want) {
			return got, want
		}
		want = walk(p.redis, args)
		return walk(p.ours, args), want
	}
}

// failed reports whether any of the replies is an error.
func failed(replies ...value) bool {
	return slices.ContainsFunc(replies, func(v value) bool { return v.Kind == redistest.Error })
}

func array(elems ...value) value { return value{Kind: redistest.Array, Elems: elems} }

// without returns a map, or its flat form, with the values of some of its keys blanked.
func without(v value, names ...string) value {
	v.Elems = slices.Clone(v.Elems)
	for i := 0; i+1 < len(v.Elems); i += 2 {
		if slices.Contains(names, v.Elems[i].Text) {
			v.Elems[i+1] = value{Kind: v.Elems[i+1].Kind}
		}
	}
	return v
}

// reference is the target that calls Redis, and moves a clock to the instant of each call.
type reference struct {
	client *redistest.Client
	clock  *expire.Manual
}

func (r reference) Do(args ...string) value {
	replies := r.client.Pipeline([]string{"MULTI"}, []string{"TIME"}, args, []string{"EXEC"})
	queued, results := replies[2], replies[3].Elems
	if failed(queued) {
		return queued
	}
	r.follow(results[0])
	return results[1]
}

// follow moves the clock to a reply of TIME.
func (r reference) follow(now value) {
	seconds, micros := now.Elems[0].Int(), now.Elems[1].Int()
	r.clock.Advance(max(0, time.UnixMilli(1000*seconds+micros/1000).Sub(r.clock.Now())))
}
