package command_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/redistest"
)

// differential compares Seawall with Redis for each family in turn, and for all of them mixed.
func differential(t *testing.T, via route) {
	older := choices(func(c choice) bool { return !c.newer })
	for _, f := range families() {
		if own := choices(func(c choice) bool { return c.family == f.name && !c.newer }); len(own) > 0 {
			t.Run(f.name, func(t *testing.T) { suite{via: via, focus: own, rest: older}.run(t, redistest.Start) })
		}
		if !slices.ContainsFunc(f.generators, func(g generator) bool { return g.newer }) {
			continue
		}
		t.Run("newer-"+f.name, func(t *testing.T) {
			own := choices(func(c choice) bool { return c.family == f.name })
			// Few other commands take part, since the versions differ in their corners.
			rest := choices(func(c choice) bool {
				return c.newer || slices.Contains([]string{"del", "rename", "renamenx", "persist", "pexpire", "type", "mset"}, c.name)
			})
			suite{via: via, focus: own, rest: rest, fieldTTLs: true}.run(t, redistest.StartNewer)
		})
	}
	t.Run("mixed", func(t *testing.T) { suite{via: via, focus: older, rest: older}.run(t, redistest.Start) })
}

type suite struct {
	via         route
	focus, rest []choice
	fieldTTLs   bool
}

// run is parallel, since half of its time is a wait for its Redis.
func (s suite) run(t *testing.T, start func(testing.TB) (addr string)) {
	const length = 500
	t.Parallel()
	table, addr := command.NewTable(), start(t)
	for _, protocol := range []int{2, 3} {
		clock := expire.NewManual(time.Now().Add(-time.Minute))
		p := pair{
			ours:  s.via(t, open(t, seawall.Options{Clock: clock}), protocol),
			redis: reference{redistest.Dial(t, addr, protocol), clock},
		}
		for _, seed := range seeds(t, 5) {
			check(t, seed, sequence(table, 2*seed+uint64(protocol), length, s.focus, s.rest), func(steps []step) (int, error) {
				played, err := s.play(p, steps)
				if err != nil {
					err = fmt.Errorf("RESP%d: %w", protocol, err)
				}
				return played, err
			})
		}
	}
}

func (s suite) play(p pair, steps []step) (played int, err error) {
	p.both("FLUSHALL")
	for i, step := range steps {
		var got, want value
		if step.compare != nil {
			got, want = step.compare(p, step.args)
		} else {
			got, want = p.both(step.args...)
		}
		if !got.Equal(want) {
			return i + 1, difference("the last reply", got, want)
		}
		if len(step.args) > 1 && s.expiresSoon(p.ours, step.args[1]) {
			p.both("DEL", step.args[1])
		}
	}
	want := stateOf(p.redis, s.fieldTTLs)
	got := stateOf(p.ours, s.fieldTTLs)
	if keys := changedKeys(got, want); len(keys) > 0 {
		return len(steps), difference(fmt.Sprintf("the final state of %q", keys[0]), got[keys[0]], want[keys[0]])
	}
	return len(steps), nil
}

func (s suite) expiresSoon(db target, key string) bool {
	left := []value{db.Do("PTTL", key)}
	if s.fieldTTLs {
		left = append(left, askFields(db, "HPTTL", key).Elems...)
	}
	return slices.ContainsFunc(left, func(v value) bool { return v.Int() > 0 && v.Int() < time.Hour.Milliseconds() })
}

// difference describes two values, and narrows long ones down to the first element that differs.
func difference(what string, got, want value) error {
	if len(got.String()) > 200 && got.Kind == want.Kind && len(got.Elems) == len(want.Elems) {
		for i := range got.Elems {
			if !got.Elems[i].Equal(want.Elems[i]) {
				return difference(fmt.Sprintf("%s [%d]", what, i), got.Elems[i], want.Elems[i])
			}
		}
	}
	return fmt.Errorf("%s differs\nSeawall: %s\nRedis:   %s", what, abridged(got.String()), abridged(want.String()))
}
