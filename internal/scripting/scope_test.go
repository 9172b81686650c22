package scripting_test

import (
	"fmt"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/scripting"
)

// sometimes counts its runs in its key, and runs body if it has an argument.
func sometimes(body string) string {
	return "local n = redis.call('incr', KEYS[1]) if ARGV[1] then " + body + " end return n"
}

// keyApart returns a key that can be written while key's shard is held.
func keyApart(cache *seawall.Cache, key string) (other string) {
	_ = cache.Update([]string{key}, func(*seawall.Tx) error {
		for i := 0; other == ""; i++ {
			if _, err := cache.Del("other" + strconv.Itoa(i)); err == nil {
				other = "other" + strconv.Itoa(i)
			}
		}
		return nil
	})
	return other
}

func TestAScriptThatKeepsToItsKeysDoesNotWaitForOthers(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	c, count := connect(cache, scripting.Options{}), eval(sometimes(""), "1", keyApart(cache, "held"))
	c.do(count...)
	assert.NoError(t, cache.Update([]string{"held"}, func(*seawall.Tx) error {
		assert.EqualValues(t, 2, c.do(count...).Int())
		return nil
	}))
}

func TestAScriptThatStraysLateHasEachEffectOnce(t *testing.T) {
	for body, calls := range map[string]int{
		"redis.call('incr', 'other')":                                      1,
		"redis.pcall('mset', KEYS[1], n, 'other', 1)":                      1,
		"assert(pcall(redis.call, 'incr', 'other'))":                       1,
		"xpcall(function() redis.call('incr', 'other') end, error)":        1,
		"coroutine.wrap(function() redis.call('incr', 'other') end)()":     1,
		"KEYS[1] = 'other' redis.call('incr', KEYS[1])":                    1,
		"redis.call('set', 'other', redis.call('dbsize'))":                 2,
		"redis.call('publish', 'c', 'm') redis.call('incr', 'other')":      2,
		"redis.log(redis.LOG_WARNING, 'once') redis.call('incr', 'other')": 1,
		"for i = 1, 2000 do redis.call('get', KEYS[1]) end " +
			"redis.call('incr', 'other')": 2001,
	} {
		var lines strings.Builder
		options := seawall.Options{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(&lines, nil))}
		cache := cachetest.Open(t, options)
		c, heard := connect(cache, scripting.Options{}), 0
		c.Observe(func(*command.Command, []string, time.Duration, error) { heard++ })
		c.do(eval(sometimes(body), "1", "n")...)
		c.do(eval(sometimes(body), "1", "n")...)
		assert.EqualValues(t, 3, c.do(eval(sometimes(body), "1", "n", "stray")...).Int(), body)
		assert.Equal(t, 3+calls, heard, body)
		assert.NoError(t, cache.Close())
		assert.Equal(t, strings.Count(body, "once"), strings.Count(lines.String(), "once"), body)

		reopened := connect(cachetest.Open(t, options), scripting.Options{})
		assert.Equal(t, []string{"3", "1"}, reopened.do("MGET", "n", "other").Strings(), body)
	}
}

func TestScriptsStayAtomicWhileSomeStray(t *testing.T) {
	const clients, rounds = 4, 200
	c := open(t, scripting.Options{})
	var running sync.WaitGroup
	for id := range clients {
		running.Go(func() {
			c := c.another()
			for i := range rounds {
				// Each script has ten runs in which to be confined, and the last of them strays.
				source := fmt.Sprintf("for _, key in ipairs{KEYS[1], ARGV[1]} do redis.call('set', key, (redis.call('get', key) or 0) + 1) end -- %d", i/10)
				own, second := "k"+strconv.Itoa(id%2), "k"+strconv.Itoa((id+i%10/9)%2)
				c.do(eval(source, "1", own, second)...)
			}
		})
	}
	running.Wait()
	assert.Equal(t, []string{"800", "800"}, c.do("MGET", "k0", "k1").Strings())
}

func TestSlowScriptsOnDifferentKeysAreKilledInTurn(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	c, source := connect(cache, scripting.Options{Timeout: time.Minute}), sometimes("while true do end")
	c.SetBusyThreshold(time.Millisecond)
	keys, replies := []string{"a", keyApart(cache, "a")}, make(chan string)
	c.do(eval(source, "1", "warm")...)
	for _, key := range keys {
		runner := c.another()
		go func() { replies <- runner.do(eval(source, "1", key, "loop")...).Text }()
	}
	for range keys {
		for c.Busy() == nil {
			runtime.Gosched()
		}
		assert.Equal(t, "OK", c.do("SCRIPT", "KILL").Text)
		assert.Contains(t, <-replies, "killed by user")
	}
	assert.Zero(t, c.do("EXISTS", keys[0], keys[1]).Int())
}

func TestChangesToKEYSAndARGVLastForOneRun(t *testing.T) {
	c := open(t, scripting.Options{})
	const source = "local seen = {#KEYS, #ARGV, ARGV.x or 0, ARGV[3] or 0} KEYS[2], ARGV.x = 1, 1 " +
		"setmetatable(ARGV, {__index = function() return 1 end}) return table.concat(seen, ' ')"
	assert.Equal(t, "1 3 0 c", c.do(eval(source, "1", "k", "a", "b", "c")...).Text)
	assert.Equal(t, "0 1 0 0", c.do(eval(source, "0", "a")...).Text)
}

// The script's own command does the killing, so it falls exactly there. The clock is checked after every other command.
func TestAKillThatWasAcceptedStopsTheScript(t *testing.T) {
	const slow = "repeat until redis.call('when', 'known') == 1 "
	for name, body := range map[string]string{
		"as it ends":                    slow + "redis.call('when', 'kill')",
		"as it ends, a command later":   slow + "redis.call('get', KEYS[1]) redis.call('when', 'kill')",
		"as it strays, a command later": slow + "redis.call('get', KEYS[1]) redis.call('when', 'kill') redis.call('incr', 'other')",
		"as it strays":                  slow + "redis.call('when', 'kill') redis.call('incr', 'other')",
		"as it is rerun":                "if redis.call('when', 'again') == 1 then redis.call('when', 'kill') end " + slow + "redis.call('incr', 'other')",
	} {
		c, runs, answer := open(t, scripting.Options{Timeout: time.Minute}), 0, ""
		c.SetBusyThreshold(0)
		c.table = command.NewTable(append(c.Commands(), command.Command{Name: "when", Arity: 2, Run: func(call *command.Call) error {
			if call.Args[1] == "again" {
				runs++
				call.Reply.Bool(runs == 2)
				return nil
			} else if call.Args[1] == "kill" && answer == "" {
				answer = c.another().do("SCRIPT", "KILL").Text
			}
			call.Reply.Bool(answer != "" || c.Busy() != nil)
			return nil
		}})...)
		c.table.Lookup("when").Flags = 0 // it uses no key
		c.Use(c.table)

		c.do(eval(sometimes(body), "1", "n")...)
		assert.Contains(t, c.do(eval(sometimes(body), "1", "n", "slow")...).Text, "killed by user", name)
		assert.Equal(t, "OK", answer, name)
		assert.Equal(t, "1", c.do("GET", "n").Text, name)
		assert.Zero(t, c.do("EXISTS", "other").Int(), name)
		assert.NoError(t, c.Busy(), name)
	}
}

func TestChangesToAnOKReplyLastForOneRun(t *testing.T) {
	c := open(t, scripting.Options{})
	const source = "local a, b = redis.call('set', 'k', 1), redis.call('set', 'k', 2) local seen = cjson.encode{a, b, a == b, a.x or 0} "
	for _, change := range []string{"", "a.ok = 'no'", "b.ok = nil", "b.x = 1", "b[1] = 1", "setmetatable(b, {__index = {x = 1}})"} {
		for range 2 {
			assert.JSONEq(t, `[{"ok":"OK"},{"ok":"OK"},false,0]`, c.do(eval(source+change+" return seen")...).Text, change)
		}
	}
}

func TestAFunctionCanKeepItsArgumentsAndReplies(t *testing.T) {
	c := open(t, scripting.Options{})
	c.do(load("local first redis.register_function('f', function(keys, args) " +
		"first = first or {keys, args, redis.call('mget', 'k'), redis.call('set', 'k', 1)} redis.call('set', 'k', 2).ok = 'no' return first end)")...)
	c.do("SET", "k", "old")
	args := words("FCALL f 1 k a")
	c.do(args...)
	args[3], args[4] = "other", "b"
	assert.Equal(t, words("k a old OK"), c.do(args...).Strings())
}

func TestAConfinedRunKeepsNoArgumentsOfCallsThatWereRefused(t *testing.T) {
	c := open(t, scripting.Options{Timeout: time.Minute})
	c.Observe(func(*command.Command, []string, time.Duration, error) {})
	source := sometimes("for i = 1, 2000 do redis.pcall('get'" + strings.Repeat(", 'k'", 150) + ") end")
	c.do(eval(source, "1", "n")...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Equal(t, int64(2), c.do(eval(source, "1", "n", "refused")...).Int())
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(12<<20))
}
