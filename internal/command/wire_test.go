package command_test

import (
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/resp"
)

// wire is the target that calls a server over TCP. What could block goes in a transaction, where it does not.
type wire struct {
	client *redistest.Client
	table  *command.Table
}

func (w wire) Do(args ...string) value {
	if c, err := w.table.Find(args); err != nil || c.Flags&(command.Blocking|command.Sleeps) == 0 {
		return w.client.Do(args...)
	}
	return w.client.Pipeline([]string{"MULTI"}, args, []string{"EXEC"})[2].Elems[0]
}

// wired is a client each of Seawall's server and of Redis.
type wired struct {
	ours     wire
	redis    reference
	protocol int
}

// overTheWire plays a sequence for each family of commands, in each protocol. arrange says who plays, and may regroup
// the steps.
func overTheWire(t *testing.T, arrange func(wired, []step) (pair, []step)) {
	const length = 200
	redisAddr, table := redistest.Start(t), command.NewTable()
	clock := expire.NewManual(time.Now().Add(-time.Minute))
	addr := serve(t, open(t, seawall.Options{Clock: clock}))
	older := choices(func(c choice) bool { return !c.newer })
	for _, protocol := range []int{2, 3} {
		for i, f := range families() {
			t.Run(fmt.Sprintf("RESP%d/%s", protocol, f.name), func(t *testing.T) {
				w := wired{wire{redistest.Dial(t, addr, protocol), table}, reference{redistest.Dial(t, redisAddr, protocol), clock}, protocol}
				own := choices(func(c choice) bool { return c.family == f.name && !c.newer })
				for _, seed := range seeds(t, 1) {
					p, steps := arrange(w, sequence(table, seed<<16|uint64(i<<8|protocol), length, own, older))
					check(t, seed, steps, func(steps []step) (int, error) { return suite{}.play(p, steps) })
				}
			})
		}
	}
}

func serve(t *testing.T, cache *seawall.Cache) (addr string) {
	server, err := resp.New(cache, resp.Options{ScriptTimeout: time.Minute})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		assert.NoError(t, server.Close())
		assert.NoError(t, <-served)
	})
	return listener.Addr().String()
}

func TestWireAgreesWithRedis(t *testing.T) {
	overTheWire(t, func(w wired, steps []step) (pair, []step) { return pair{w.ours, w.redis}, steps })
}

// scripted is the target that has a script make each call, in the client's protocol.
type scripted struct {
	target
	protocol int
}

func (s scripted) Do(args ...string) value {
	source := fmt.Sprintf("redis.setresp(%d) return redis.pcall(unpack(ARGV))", s.protocol)
	return sortMaps(s.target.Do(append([]string{"EVAL", source, "0"}, args...)...))
}

// sortMaps orders every map in v, since Lua leaves the order of a table open.
func sortMaps(v value) value {
	for i, e := range v.Elems {
		v.Elems[i] = sortMaps(e)
	}
	if v.Kind == redistest.Map {
		return v.Sorted(2)
	}
	return v
}

func TestWireScriptsAgreeWithRedis(t *testing.T) {
	overTheWire(t, func(w wired, steps []step) (pair, []step) {
		return pair{scripted{w.ours, w.protocol}, scripted{w.redis, w.protocol}}, steps
	})
}

// Calls whose replies need a comparison of their own run between the transactions.
func TestWireTransactionsAgreeWithRedis(t *testing.T) {
	const longest = 6
	overTheWire(t, func(w wired, steps []step) (_ pair, grouped []step) {
		for chunk := range slices.Chunk(steps, longest) {
			var queue [][]string
			var shown []string
			for _, s := range chunk {
				if s.compare != nil {
					grouped = append(grouped, s)
				} else {
					queue, shown = append(queue, s.args), slices.Concat(shown, []string{";"}, s.args)
				}
			}
			grouped = append(grouped, step{append([]string{"MULTI"}, shown...), func(p pair, _ []string) (got, want value) {
				defer dropShortLived(p, queue)
				return w.transaction(queue)
			}})
		}
		return pair{w.ours, w.redis}, grouped
	})
}

// transaction returns each side's replies from MULTI to EXEC.
func (w wired) transaction(queue [][]string) (got, want value) {
	calls := slices.Concat([][]string{{"MULTI"}, {"TIME"}}, queue, [][]string{{"EXEC"}})
	want = array(w.redis.client.Pipeline(calls...)...)
	theirs := want.Elems[len(calls)-1].Elems
	if len(theirs) > 0 {
		w.redis.follow(theirs[0])
	}
	got = array(w.ours.client.Pipeline(calls...)...)
	if ours := got.Elems[len(calls)-1].Elems; len(ours) > 0 && len(theirs) > 0 {
		ours[0] = theirs[0] // the clock has no microseconds
	}
	return got, want
}

// dropShortLived deletes the keys that could expire on one side before the other.
func dropShortLived(p pair, queue [][]string) {
	for _, args := range queue {
		if len(args) > 1 && (suite{}).expiresSoon(p.ours, args[1]) {
			p.both("DEL", args[1])
		}
	}
}
