package command_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
)

var connectionGenerators = []generator{
	{name: "ping", args: func(g *gen) { g.maybe(g.value()) }},
	{name: "echo", args: func(g *gen) { g.add(g.value()) }},
	{name: "time", args: func(*gen) {}, compare: normalized(func(_ []string, v value) value {
		return array(v.Elems[0], value{Kind: v.Elems[1].Kind, Text: strconv.FormatInt(v.Elems[1].Int()/1000, 10)})
	})},
	// A sequence stays in database 0; inEveryDatabase visits the others.
	{name: "select", args: func(g *gen) { g.add(g.database()) }, skip: func(args []string) bool {
		n, _ := strconv.Atoi(args[1])
		return n > 0 && n < 16
	}},
	{name: "wait", args: func(g *gen) { g.add(g.int(), g.pick("1", g.extreme(), "-1")) }, skip: func(args []string) bool {
		n, _ := strconv.ParseInt(args[2], 10, 64)
		return n == 0 || n > 1 && n < 1<<62
	}},
}

func (g *gen) database() string {
	if g.oneIn(5) {
		return g.pick("-1", "16", "2147483647", "2147483648", "-2147483649", g.extreme())
	}
	return g.pick("0", "1", "1", "15")
}

// inEveryDatabase compares the replies, and then the contents of the other databases that generators name.
func inEveryDatabase(p pair, args []string) (got, want value) {
	if got, want = p.both(args...); !got.Equal(want) {
		return got, want
	}
	defer p.both("SELECT", "0")
	for _, db := range []string{"1", "15"} {
		p.both("SELECT", db)
		theirs := stateOf(p.redis, false)
		ours := stateOf(p.ours, false)
		if keys := changedKeys(ours, theirs); len(keys) > 0 {
			return ours[keys[0]], theirs[keys[0]]
		}
	}
	return got, want
}

func TestABlockingCommandWaitsInTheSelectedDatabase(t *testing.T) {
	cache := open(t, seawall.Options{})
	other, err := cache.Select(3)
	require.NoError(t, err)
	db := newDirect(t, cache.Commands, 2)
	db.call.Waiter = &command.Waiter{Context: t.Context(), Blocking: cache.Blocking, BeforeWait: func() {
		_, err := other.RPush("jobs", "a")
		assert.NoError(t, err)
	}}
	db.Do("SELECT", "3")
	assert.Equal(t, []string{"jobs", "a"}, db.Do("BLPOP", "jobs", "30").Strings())
}

func TestWaitingForAReplicaTakesTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, start := newDirect(t, open(t, seawall.Options{}).Commands, 2), time.Now()
		db.call.Waiter = &command.Waiter{Context: context.Background()}
		assert.Equal(t, "0", db.Do("WAIT", "0", "0").Text)
		assert.Equal(t, "0", db.Do("WAIT", "1", "250").Text)
		assert.Equal(t, 250*time.Millisecond, time.Since(start))
	})
}
