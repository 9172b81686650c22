package scripting_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/internal/scripting"
)

func open(t testing.TB, options scripting.Options) *client {
	return connect(cachetest.Open(t, seawall.Options{}), options)
}

func TestALateScriptIsStoppedAndUndoneEvenUnderSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, scripting.Options{Timeout: 20 * time.Millisecond})
		c.do("SET", "k", "old")
		for _, loop := range []string{
			`while true do end`,
			`while true do pcall(function() while true do end end) end`,
			`return pcall(function() while true do redis.call('incr', 'n') end end)`,
			`coroutine.wrap(function() while true do end end)()`,
			`return coroutine.resume(coroutine.create(function() while true do end end))`,
		} {
			reply := c.do(eval("redis.call('flushall') redis.call('set', 'new', 1) " + loop)...)
			assert.Contains(t, reply.Text, "time limit", loop)
			assert.Equal(t, []string{"k"}, c.do("KEYS", "*").Strings(), loop)
		}
		assert.Equal(t, "old", c.do(eval("return redis.call('get', 'k')")...).Text)
	})
}

func TestALibraryThatNeverFinishesLoadingIsRefused(t *testing.T) {
	c := open(t, scripting.Options{})
	assert.Contains(t, c.do(load(oneF+" while true do end")...).Text, "FUNCTION LOAD timeout")
	assert.Empty(t, c.do("FUNCTION", "LIST").Elems)
}

func TestKillStopsAndUndoesOnlyItsOwnKind(t *testing.T) {
	const body = "redis.call('set', 'k', 1) while true do end"
	for own, test := range map[string]struct {
		other string
		args  []string
	}{"SCRIPT": {"FUNCTION", eval(body)}, "FUNCTION": {"SCRIPT", words("FCALL f 0")}} {
		c := open(t, scripting.Options{Timeout: time.Minute})
		c.SetBusyThreshold(time.Millisecond)
		c.do(load("redis.register_function('f', function() " + body + " end)")...)
		reply, runner := make(chan string), c.another()
		go func() { reply <- runner.do(test.args...).Text }()
		for c.Busy() == nil {
			runtime.Gosched()
		}
		assert.Contains(t, c.do(test.other, "KILL").Text, "only call "+own+" KILL")
		if stats := c.do("FUNCTION", "STATS"); own == "FUNCTION" {
			assert.Equal(t, words("running_script name f command FCALL f 0 duration_ms"), stats.Strings()[:8])
		} else {
			assert.Equal(t, c.Busy().Error(), stats.Text)
		}
		assert.Equal(t, "OK", c.do(own, "KILL").Text)
		assert.Contains(t, <-reply, "killed by user")
		assert.NoError(t, c.Busy())
		assert.Zero(t, c.do("EXISTS", "k").Int())
	}
}

func TestScriptsOfTwoEnginesNeverInterleave(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	var clients sync.WaitGroup
	for range 2 {
		engine := connect(cache, scripting.Options{})
		for range 2 {
			clients.Go(func() {
				for c, i := engine.another(), 0; i < 200; i++ {
					c.do(eval("redis.call('set', 'n', (redis.call('get', 'n') or 0) + 1)")...)
				}
			})
		}
	}
	clients.Wait()
	assert.Equal(t, "800", cachetest.Must(cache.Get("n")))
}

func TestAReplyWithoutEndIsCut(t *testing.T) {
	c := open(t, scripting.Options{})
	assert.Equal(t, []string{"ERR reached lua stack limit"}, c.do(eval("local a = {} a[1] = a return a")...).Strings())
	assert.Contains(t, c.do(eval("local a = {} for i = 1, 60 do a = {a, a} end return a")...).Text, "too large")
}

func TestAStringThatAScriptHasReadNeverChanges(t *testing.T) {
	c := open(t, scripting.Options{})
	const source = "redis.call('set', 'k', ARGV[1]) redis.call('append', 'k', '1') local before = redis.call('get', 'k') " +
		"redis.call('setrange', 'k', 0, '7') redis.call('set', 'k', ARGV[1] .. '2') return before"
	for _, size := range []int{1, 200, 100_000} {
		value := strings.Repeat("1", size)
		assert.Equal(t, value+"1", c.do(eval(source, "1", "k", value)...).Text)
	}
}

func TestARaisedTableWithoutTextIsAnError(t *testing.T) {
	assert.Contains(t, open(t, scripting.Options{}).do(eval("error({})")...).Text, "ERR unknown error")
}

func TestTheScriptCacheForgetsEvaluatedScriptsFirst(t *testing.T) {
	c := open(t, scripting.Options{})
	c.do("SCRIPT", "LOAD", "return 1")
	for i := range 10_050 {
		c.raw(eval("return -" + strconv.Itoa(i))...)
	}
	assert.Equal(t, 10_000, c.Stats().Scripts)
	for i := range 40 {
		require.EqualValues(t, i, c.do(eval(fmt.Sprintf("return %d%*s", i, 1<<19, ""))...).Int())
	}
	assert.LessOrEqual(t, c.Stats().ScriptBytes, 16<<20)
	assert.EqualValues(t, 1, c.do("EVALSHA", returnOne, "0").Int())
}

func TestTheObserverHearsOfEachCommand(t *testing.T) {
	c := open(t, scripting.Options{})
	var heard []string
	c.Observe(func(cmd *command.Command, args []string, _ time.Duration, err error) {
		heard = append(heard, fmt.Sprint(cmd.Name, args[1:], err != nil))
	})
	for range 2 { // the second run is confined, and tells at its end
		heard = nil
		c.do(eval("redis.call('SET', 'k', 'v') redis.pcall('INCR', 'k')", "1", "k")...)
		assert.Equal(t, []string{"set[k v] false", "incr[k] true"}, heard)
	}
}

func TestLibrariesBelongToTheCacheAndItsDirectory(t *testing.T) {
	options := seawall.Options{Dir: t.TempDir()}
	cache := cachetest.Open(t, options)
	first, second := connect(cache, scripting.Options{}), connect(cache, scripting.Options{})
	first.do(load(oneF)...)
	assert.EqualValues(t, 1, second.do("FCALL", "f", "0").Int())
	second.do(load(strings.Replace(oneF, "1", "2", 1))...)
	second.do("FLUSHALL")
	assert.EqualValues(t, 2, first.do("FCALL", "f", "0").Int())
	assert.Zero(t, first.do("DBSIZE").Int())

	reopen := func() *client {
		require.NoError(t, cache.Close())
		cache = cachetest.Open(t, options)
		return connect(cache, scripting.Options{})
	}
	assert.EqualValues(t, 2, reopen().do("FCALL", "f", "0").Int(), "from the log")
	require.NoError(t, cache.Save())
	assert.EqualValues(t, 2, reopen().do("FCALL", "f", "0").Int(), "from a snapshot")
	assert.Equal(t, "OK", reopen().do("FUNCTION", "FLUSH").Text)
	assert.Empty(t, reopen().do("FUNCTION", "LIST").Elems)
}

func TestScriptsAndLibrariesAreUndoneWithTheCallersTransaction(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	c := connect(cache, scripting.Options{})
	require.ErrorIs(t, cache.UpdateAll(func(tx *seawall.Tx) error {
		inside := c.another()
		inside.call.DB = tx.Commands
		inside.do(load("redis.register_function('f', function() return redis.call('incr', 'n') end)")...)
		assert.EqualValues(t, 1, inside.do("FCALL", "f", "0").Int())
		return assert.AnError
	}), assert.AnError)
	assert.Equal(t, redistest.Error, c.do("FCALL", "f", "0").Kind)
	assert.Zero(t, c.do("EXISTS", "n").Int())
}

func BenchmarkShortScript(b *testing.B) {
	const body = "return redis.call('incrby', KEYS[1], ARGV[1])"
	c := open(b, scripting.Options{})
	c.do(load("redis.register_function('f', function(KEYS, ARGV) " + body + " end)")...)
	for _, args := range [][]string{
		eval(body, "1", "k", "1"), {"EVALSHA", c.do("SCRIPT", "LOAD", body).Text, "1", "k", "1"}, words("FCALL f 1 k 1"),
	} {
		b.Run(args[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.raw(args...)
			}
		})
	}
}
