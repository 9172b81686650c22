package main

import (
	"fmt"
	"log"
	"net"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/resp"
	"github.com/seawall/seawall/seawalltest"
)

const protocolLegend = `redis-benchmark -c 8 over loopback, with -P 128 where pipelined, 16-byte keys chosen evenly and 64-byte values. Seawall is
the server of seawall serve with its defaults, in the entrant's process. The script adds to a counter and compares it with a
limit: Seawall runs it from Go, and the peers get pipelined EVALSHA. Result is Seawall's ratio to Redis, or for the test
server, which listens on loopback, to miniredis.`

const randomKey = "key:__rand_int__"

func protocolTable(s settings) table {
	value := strings.Repeat("v", 64)
	var rows []row
	for _, args := range [][]string{
		{"GET", randomKey},
		{"SET", randomKey, value},
		{"INCR", randomKey},
		{"HSET", "hash", randomKey, value},
		{"ZADD", "zset", "__rand_int__", randomKey},
	} {
		load := func(server redisServer) ([]string, error) {
			commands := [][]string{{"FLUSHALL"}} // miniredis has no SYNC
			if args[0] == "GET" {
				for _, key := range benchmarkKeys(s.FewKeys) {
					commands = append(commands, []string{"SET", key, value})
				}
			}
			return args, server.send(commands...)
		}
		rows = append(rows,
			row{"Protocol, " + args[0], wireEntrants(s, 1, load), "%.3fM/s", timesFaster(1, redisName)},
			row{"Protocol, pipelined " + args[0], wireEntrants(s, redisPipeline, load), "%.3fM/s", timesFaster(1.5, redisName).and(timesFaster(5, miniredisName))})
	}
	return table{title: "Protocol", legend: protocolLegend, rows: append(rows, luaRow(s), testServerRow())}
}

// benchmarkKeys returns what redis-benchmark makes of randomKey.
func benchmarkKeys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf("key:%012d", i)
	}
	return keys
}

// wireEntrants returns Seawall, Redis and miniredis under redis-benchmark. load prepares a server and gives the command.
func wireEntrants(s settings, pipeline int, load func(redisServer) ([]string, error)) []entrant {
	served := func(name string, start func() (redisServer, error)) entrant {
		return entrant{name: name, drive: func() (func() (float64, error), error) {
			server, err := start()
			if err != nil {
				return nil, err
			}
			args, err := load(server)
			if err != nil {
				return nil, err
			}
			return server.benchmark(args, s.FewKeys, pipeline, s.Slice)
		}}
	}
	return []entrant{
		served(seawallName, serveSeawall),
		served(redisName, func() (redisServer, error) { return s.Redis, nil }),
		served(miniredisName, serveMiniredis),
	}
}

// serveSeawall serves until the process ends, as does serveMiniredis.
func serveSeawall() (redisServer, error) {
	cache, err := seawall.Open(seawall.Options{})
	if err != nil {
		return "", err
	}
	server, err := resp.New(cache, resp.Options{})
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	go func() { log.Fatal(server.Serve(listener)) }()
	return redisServer(listener.Addr().String()), nil
}

func serveMiniredis() (redisServer, error) {
	m, err := miniredis.Run()
	if err != nil {
		return "", err
	}
	return redisServer(m.Addr()), nil
}

// A briefTest is as much of a test as opening a test server needs.
type briefTest struct {
	testing.TB
	cleanups []func()
}

func (*briefTest) Helper()                           {}
func (*briefTest) Errorf(format string, args ...any) { log.Fatalf(format, args...) }
func (*briefTest) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (t *briefTest) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func testServerRow() row {
	opening := func(name string, open func(testing.TB) (addr string)) entrant {
		return entrant{name: name, prepare: func() ([]step, error) {
			return []step{func() tally {
				var test briefTest
				t := tally{Ops: 1}
				t.check(open(&test) != "")
				for _, cleanup := range test.cleanups {
					cleanup()
				}
				return t
			}}, nil
		}}
	}
	return row{"Protocol, opening and closing a test server", []entrant{
		opening(seawallName, func(t testing.TB) string { return seawalltest.New(t).Addr() }),
		opening(miniredisName, func(t testing.TB) string { return miniredis.RunT(t).Addr() }),
	}, "%.4fM/s", timesFaster(1, miniredisName)}
}
