package command_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/internal/set"
)

var dumpGenerators = []generator{
	{name: "dump", weight: 3, args: anyKeys(1, 1), compare: func(p pair, args []string) (got, want value) {
		return exchange(p, args[1], false)
	}},
	{name: "restore", args: func(g *gen) {
		members := rdb.Value{Kind: cell.Set, Cell: *set.Build([]string{g.member(), "other"})}
		payload := g.pick(rdb.Encode(rdb.Value{Kind: cell.String, String: g.value()}), rdb.Encode(members))
		g.add(g.anyKey(), g.pick("0", "0", g.lifetime(1), g.deadline(1)), g.pick(payload, payload, payload[2:], ""))
		g.options([]string{"REPLACE"}, []string{"ABSTTL"}, []string{"IDLETIME", g.int()}, []string{"FREQ", g.pick(g.int(), "256")})
	}, skip: func(args []string) bool {
		ttl, _ := strconv.ParseInt(args[2], 10, 64)
		return ttl > 1<<62 // Redis lets the deadline overflow
	}},
}

// exchange gives each side the other's dump of a key, and returns what Seawall made of it and what it was, or else the
// same for Redis.
func exchange(p pair, key string, fieldTTLs bool) (got, want value) {
	ours, theirs := p.both("DUMP", key)
	if ours.Kind != redistest.Bulk || theirs.Kind != redistest.Bulk {
		return ours, theirs
	}
	defer p.both("DEL", "restored")
	for _, side := range []struct {
		target
		payload string
	}{{p.redis, ours.Text}, {p.ours, theirs.Text}} {
		if reply := side.Do("RESTORE", "restored", "0", side.payload); failed(reply) {
			return reply, value{}
		}
		state := stateOfKeys(side, []string{key, "restored"}, fieldTTLs)
		got, want = state["restored"], state[key]
		if got.Elems[1] = want.Elems[1]; !got.Equal(want) { // a dump lacks the key's deadline
			break
		}
	}
	return got, want
}

// samples returns commands that fill a key of each type with so many elements, of every form that Redis stores.
func samples(n int) (commands [][]string) {
	for i := range n {
		number := strconv.FormatInt(int64(1-i%2*2)*(1<<(i%63)+int64(i/63)), 10)
		text := []string{number, "m" + number, strings.Repeat("ab", i%40), fmt.Sprint(i, "\x00\xff")}[i%4]
		id := fmt.Sprintf("%d-%d", 1+i*i*i, i%3*5000)
		commands = append(commands,
			[]string{"SET", "number", number}, []string{"APPEND", "string", text}, []string{"RPUSH", "list", text, number},
			[]string{"SADD", "integers", number}, []string{"SADD", "set", text}, []string{"HSET", "hash", text, number},
			[]string{"ZADD", "zset", []string{number, "0.1", "-inf", "1e300"}[i%4], text},
			[]string{"XADD", "stream", id, []string{"f", "f", "7"}[i%3], text},
		)
		if i%7 == 3 {
			commands = append(commands, []string{"XDEL", "stream", id})
		}
	}
	for _, size := range []int{125, 126, 4095, 4096, 16377, 16379, 70_000}[:n/100] { // where a listpack's sizes grow
		long := strings.Repeat("x", size)
		commands = append(commands, []string{"RPUSH", "list", long}, []string{"XADD", "stream", "99999999999-*", "f", long})
	}
	return append(commands,
		strings.Fields("XGROUP CREATE stream readers 0"), strings.Fields("XGROUP CREATE stream idle $"),
		strings.Fields("XGROUP CREATECONSUMER stream idle nobody"), strings.Fields("XGROUP CREATE empty readers 5 MKSTREAM"),
		strings.Fields("XREADGROUP GROUP readers first COUNT 2 STREAMS stream >"),
		strings.Fields("XREADGROUP GROUP readers second COUNT 70 STREAMS stream >"),
		strings.Fields("XCLAIM stream readers second 0 1-0"),
	)
}

func TestDumpsTravelBothWays(t *testing.T) {
	eachServer(t, func(t *testing.T, redis *redistest.Client, own []choice) {
		clock, newer := expire.NewManual(time.Now().Add(-time.Minute)), own[0].newer
		p := pair{directRoute(t, open(t, seawall.Options{Clock: clock}), 2), reference{redis, clock}}
		for _, n := range []int{1, 2, 20, 30, 64, 700} {
			p.both("FLUSHALL")
			for _, args := range samples(n) {
				p.both(args...)
			}
			// Redis 7.2 and 8.8 store an element of this size differently, and only Seawall reads both.
			odd := strings.Repeat("x", 16378)
			if p.both("RPUSH", "list", odd, "last"); !newer {
				p.both("XADD", "stream", "99999999999-*", "f", odd)
			} else {
				p.both("COPY", "hash", "expiring")
				p.both("HSET", "expiring", "a", "1", "b", "2")
				p.both("HEXPIRE", "expiring", "5000", "FIELDS", "1", "a")
				p.both("HEXPIRE", "expiring", "4000", "FIELDS", "1", "b")
			}
			for _, key := range p.redis.Do("KEYS", "*").Strings() {
				if got, want := exchange(p, key, newer); !got.Equal(want) {
					require.NoError(t, difference(key, got, want), "%d elements", n)
				}
			}
		}
	})
}
