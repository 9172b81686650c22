package scripting_test

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/internal/scripting"
)

// A client is a connection to an engine, without the network.
type client struct {
	*scripting.Engine
	table *command.Table
	call  command.Call
}

func connect(cache *seawall.Cache, options scripting.Options) *client {
	engine := scripting.New(keyspace.Handle(cache.Commands), options)
	table := command.NewTable(engine.Commands()...)
	engine.Use(table)
	return &client{engine, table, command.Call{DB: cache.Commands}}
}

// another returns a second connection to the same engine.
func (c *client) another() *client { return &client{c.Engine, c.table, command.Call{DB: c.call.DB}} }

// raw returns the bytes of a reply.
func (c *client) raw(args ...string) []byte {
	c.call.Reply.Buf = c.call.Reply.Buf[:0]
	_ = c.table.Do(&c.call, args) // the reply has the error
	return c.call.Reply.Buf
}

func (c *client) do(args ...string) redistest.Value {
	return cachetest.Must(redistest.Read(bufio.NewReader(bytes.NewReader(c.raw(args...)))))
}

func eval(source string, rest ...string) []string {
	if rest == nil {
		rest = []string{"0"}
	}
	return append([]string{"EVAL", source}, rest...)
}

func load(body string) []string {
	return []string{"FUNCTION", "LOAD", "REPLACE", "#!lua name=lib\n" + body}
}

var words = strings.Fields

// bodies are run in order, each as a script and as a function.
var bodies = []string{
	// Results.
	`return`, `return nil`, `return 3.99`, `return -3.99`, `return 2^53`, `return 'a\0\r\nb'`, `return true`, `return false`,
	`return {1, 'two', {3, {}}, true, false, 6, nil, 8}`, `return function() end`, `return {KEYS, ARGV}`, `return 1, 2`,
	`KEYS.x, KEYS[2] = 1, 2 setmetatable(ARGV, {})`, `return {#KEYS, type(KEYS.x), type(getmetatable(ARGV))}`,
	`return {ok = 'fine\r\nthanks'}`, `return {ok = 1}`, `return {err = 'CODE words'}`, `return {err = 'word'}`, `return {err = ''}`,
	`return {err = '-dash'}`, `return {err = 'a\r\nb\r\n'}`, `return {err = 1}`, `return {1, {err = 'E inside'}, {ok = 'o'}}`,
	`return {err = 'e', ok = 'o'}`, `return {double = 3.5}`, `return {double = 1/0}`, `return {double = '1'}`,
	`return {big_number = '123\r\n456'}`, `return {verbatim_string = {format = 'md', string = 'text'}}`,
	`return {verbatim_string = {format = 'html', string = ''}}`, `return {verbatim_string = {format = 'txt'}}`,
	`return {map = {a = {map = {[1] = false}}}}`, `return {set = {a = 1}}`, `return {map = {}}`,
	`return setmetatable({}, {__index = function() return 1 end})`,
	`redis.setresp(3) return {true, false}`,

	// Replies.
	`return redis.call('set', KEYS[1], ARGV[1])`, `return redis.call('set', 'k', 'v').ok`, `return type(redis.call('get', 'none'))`,
	`redis.call('del', 'n') return type(redis.call('incr', 'n'))`, `return redis.call('mget', 'k', 'none', 'k')`,
	`redis.call('hset', 'h', 'f', 'v') redis.call('zadd', 'z', 1.5, 'm') redis.call('sadd', 's', 'x')`,
	`return {redis.call('hgetall', 'h'), redis.call('zscore', 'z', 'm'), redis.call('smembers', 's')}`,
	`redis.setresp(3) return {redis.call('hgetall', 'h'), redis.call('zscore', 'z', 'm'), redis.call('smembers', 's')}`,
	`redis.setresp(3) return {redis.call('hgetall', 'h').map.f, redis.call('smembers', 's').set.x, type(redis.call('get', 'none'))}`,
	`redis.setresp(3) return redis.call('zrange', 'z', 0, -1, 'withscores')`, `redis.setresp(3) return redis.call('mget', 'k', 'none', 'k')`,
	`local all = {} for i, n in ipairs{1, -0.1, 1e15, 2^53, 2^62, 1e20, 1e100, 1/3, 1e-7, 1/0} do all[i] = redis.call('echo', n) end return all`,

	// Commands.
	`return redis.call()`, `return redis.pcall()`, `return redis.call('nothing')`, `return redis.pcall('get')`, `return redis.call('get', {})`,
	`return redis.pcall('get', true)`, `return redis.call('xinfo', 'nothing')`, `return redis.call('xinfo')`, `return redis.call('xinfo', 'stream')`,
	`return redis.call('eval', 'return 1', 0)`, `return redis.pcall('script', 'flush')`, `return redis.call('lpush', 'k', 1)`,
	`return redis.pcall('lpush', 'k', 1)`, `return redis.pcall('incr', 'k').err`, `return {pcall(redis.call, 'incr', 'k')}`,
	"redis.call('set', 'kept', 1)\nlocal x = 1\nredis.call('incr', 'k')", `return redis.call('get', 'kept')`,
	`return {redis.call('blpop', 'none', 0), redis.call('bzpopmin', 'none', 0), redis.call('blmove', 'a', 'b', 'left', 'left', 0)}`,
	`return redis.pcall('XREAD', 'block', 0, 'streams', 'x', '$')`, `return redis.call('xread', 'streams', 'x', '$')`,
	`redis.call('sadd', 'set', 'b', 'c', 'aa', 'a') return redis.call('sort', 'set', 'by', '_', 'get', '#', 'get', 'no:*')`,
	`return redis.call('sort', 'set', 'by', 'nosort', 'desc', 'limit', 1, 2)`,
	`redis.call('select', 3) redis.call('set', 'k', 'three') return redis.call('get', 'k')`, `return redis.call('get', 'k')`,
	`return redis.pcall('select', 16)`, `return redis.call('publish', 'channel', 'm')`, `return redis.call('ping')`,

	// Errors.
	`error('plain')`, `error('bare', 0)`, `error({err = 'MINE own'})`, `error()`, `error(1.5)`, `error(true)`,
	`error(redis.error_reply('X y'))`, `return missing`, `fresh = 1`, `redis.call = nil`, `return (nil).x`, `return redis.nothing()`,

	// The rest of the redis table.
	`return redis.error_reply('CODE words')`, `return redis.error_reply('word')`, `return redis.error_reply('-CODE a\r\n').err`,
	`return redis.error_reply('')`, `return redis.error_reply(1)`, `return redis.error_reply()`, `return redis.status_reply('so')`,
	`return redis.status_reply('a', 'b')`, `return {redis.sha1hex(''), redis.sha1hex(1.5), redis.sha1hex({})}`, `return redis.sha1hex()`,
	`return redis.log(redis.LOG_DEBUG, 'a', 1)`, `redis.log(1)`, `redis.log('x', 'y')`, `redis.log(4, 'y')`, `redis.setresp()`,
	`redis.setresp(4)`, `return redis.set_repl(redis.REPL_ALL)`, `redis.set_repl()`, `redis.set_repl(4)`, `return type(redis.replicate_commands)`,
	`return redis.acl_check_cmd('set', 'k', 'v')`, `return redis.acl_check_cmd('get')`, `return redis.acl_check_cmd('nothing')`,
	`return redis.acl_check_cmd()`, `return {redis.LOG_VERBOSE, redis.LOG_NOTICE, redis.LOG_WARNING, redis.REPL_NONE, redis.REPL_AOF, redis.REPL_REPLICA}`,
	`return {redis.REDIS_VERSION:sub(1, 4), math.floor(redis.REDIS_VERSION_NUM / 256)}`,
}

const (
	returnOne = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db" // the digest of "return 1"
	oneF      = "redis.register_function('f', function() return 1 end)"
)

var commands = [][]string{
	words("SCRIPT FLUSH"), words("FUNCTION FLUSH"), words("EVALSHA " + returnOne + " 0"), words("EVALSHA short x"), words("EVALSHA " + returnOne + " x"),
	{"SCRIPT", "LOAD", "return 1"}, words("EVALSHA_RO " + strings.ToUpper(returnOne) + " 0"), words("SCRIPT EXISTS no " + returnOne),
	words("SCRIPT FLUSH now"), words("SCRIPT FLUSH sync async"), words("SCRIPT FLUSH ASYNC"), words("SCRIPT EXISTS " + returnOne),
	{"EVAL_RO", "return 1", "0"}, words("EVALSHA " + returnOne + " 0"), words("SCRIPT KILL"), words("FUNCTION KILL"), words("SCRIPT NOTHING"),
	eval("return 1", "-1"), eval("return 1", "2", "k"), eval("return 1", "one"), eval("return redis.replicate_commands()"),
	{"EVAL_RO", "return redis.call('del', 'k')", "0"}, {"EVAL_RO", "return redis.pcall('publish', 'c', 'm')", "0"},
	{"EVAL_RO", "return redis.pcall('pfcount', 'p')", "0"}, {"EVAL_RO", "return redis.call('get', 'k')", "0"},
	words("SELECT 3"), eval("return redis.call('get', 'k')"), eval("redis.call('select', 0) return redis.call('get', 'k')"), words("GET k"), words("SELECT 0"),

	eval("#!lua\nreturn 1"), eval("#!lua"), eval("#!js\nreturn 1"), eval("#!lua a=b\nreturn 1"), eval("#!lua flags=\nreturn 1"),
	eval("#!lua flags=allow-oom,what\nreturn 1"), eval("#!lua flags=no-writes,allow-stale\nreturn redis.call('del', 'k')"),
	{"EVAL_RO", "#!lua\nreturn 1", "0"}, {"EVAL_RO", "#!lua flags=no-writes\nreturn 1", "0"},

	words("FUNCTION LIST"), words("FUNCTION STATS"), words("FUNCTION DUMP"), words("FCALL f x"), words("FUNCTION DELETE lib"), load(oneF),
	words("FCALL F 0"), words("FCALL f x"), words("FCALL f 1"), words("FCALL f -1"), words("FCALL_RO f 0"), words("FUNCTION STATS"),
	{"FUNCTION", "LOAD", "#!lua name=lib\n" + oneF}, {"FUNCTION", "LOAD", "#!LUA NAME=other\n" + oneF}, words("FUNCTION LOAD now code"),
	words("FUNCTION LOAD code"), words("FUNCTION LOAD #!lua"), {"FUNCTION", "LOAD", "#!lua\n"}, {"FUNCTION", "LOAD", "#!lua name=a name=b\n"},
	{"FUNCTION", "LOAD", "#!lua name=a b\n"}, {"FUNCTION", "LOAD", "#!js name=a\n"}, {"FUNCTION", "LOAD", "#!lua name=a-b\n"},
	{"FUNCTION", "LOAD", "#! name=a\n"}, {"FUNCTION", "LOAD", "#!lua name=\"quoted\"\nredis.register_function('q', function() end)"},
	words("FUNCTION DELETE quoted"), load(""), load(oneF + oneF), load("error('no')"), load("return math.random()"), load("redis.call('ping')"),
	load("x = 1"), load("redis.setresp(3)"), load("redis.log(redis.LOG_DEBUG, redis.REDIS_VERSION)"), load("redis.register_function()"),
	load("redis.register_function('f')"), load("redis.register_function({}, 1)"), load("redis.register_function('f', 1)"),
	load("redis.register_function('a b', function() end)"), load("redis.register_function{1}"), load("redis.register_function{[true] = 1}"),
	load("redis.register_function{function_name = {}}"), load("redis.register_function{function_name = 'f'}"),
	load("redis.register_function{callback = function() end}"), load("redis.register_function{callback = 1}"),
	load("redis.register_function{description = {}}"), load("redis.register_function{flags = 1}"), load("redis.register_function{flags = {'what'}}"),
	load("redis.register_function{flags = {{}}}"), words("FCALL f 0"),
	load("local r, n = redis, 0 r.register_function('f', function(keys) n = n + 1 if keys[1] then r.register_function('g', 1) end return n end)"),
	words("FCALL f 0"), words("FCALL f 0"), words("FCALL f 1 k"), load("redis.register_function('f', function() return KEYS end)"), words("FCALL f 0"),
	load("redis.register_function{function_name = 'F', description = 'd', flags = {'no-cluster', 'no-writes'}, callback = function() return redis.call('del', 'k') end}"),
	words("FCALL_RO f 0"), words("FCALL f 0"), words("FLUSHALL"), words("FUNCTION LIST WITHCODE LIBRARYNAME L*"), words("FUNCTION LIST LIBRARYNAME x"),
	words("FUNCTION LIST LIBRARYNAME"), words("FUNCTION LIST withcode withcode"), words("FUNCTION RESTORE junk"), words("FUNCTION RESTORE junk how"),
	words("FUNCTION RESTORE a b c"), words("FUNCTION FLUSH now"), words("FUNCTION FLUSH a b"), words("FUNCTION DELETE LIB"),
	words("FUNCTION DELETE lib"), words("FUNCTION LIST"),
}

func TestRepliesAreThoseOfRedis(t *testing.T) {
	var all [][]string
	for _, body := range bodies {
		all = append(all, eval(body, "1", "key", "arg"),
			load("redis.register_function('f', function(KEYS, ARGV)\n"+body+"\nend)"), words("FCALL f 1 key arg"))
	}
	all = append(all, commands...)
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			redis := redistest.Dial(t, redistest.Start(t), protocol)
			c := connect(cachetest.Open(t, seawall.Options{}), scripting.Options{})
			c.call.Reply.RESP3 = protocol == 3
			for i, args := range all {
				if want, got := redis.Do(args...), c.do(args...); !got.Equal(want) {
					t.Errorf("%q, after %.120q\nwant %v\n got %v", args, all[max(i-1, 0)], want, got)
				}
			}
		})
	}
}

func TestLibrariesMoveToAndFromRedis(t *testing.T) {
	redis := redistest.Dial(t, redistest.Start(t), 2)
	c := connect(cachetest.Open(t, seawall.Options{}), scripting.Options{})
	require.Equal(t, "lib", redis.Do(load(oneF+strings.Repeat("-- a line that packs well\n", 1000))...).Text)
	dump := redis.Do("FUNCTION", "DUMP").Text
	require.Equal(t, "OK", c.do("FUNCTION", "RESTORE", dump).Text)
	assert.Equal(t, redis.Do("FUNCTION", "LIST", "WITHCODE"), c.do("FUNCTION", "LIST", "WITHCODE"))

	dump = c.do("FUNCTION", "DUMP").Text
	for _, args := range [][]string{
		{"FUNCTION", "RESTORE", dump}, {"FUNCTION", "RESTORE", dump, "REPLACE"}, words("FUNCTION DELETE lib"),
		{"FUNCTION", "LOAD", "#!lua name=other\n" + oneF}, {"FUNCTION", "RESTORE", dump, "REPLACE"}, {"FUNCTION", "RESTORE", dump, "FLUSH"},
		words("FUNCTION LIST WITHCODE"), words("FCALL f 0"),
	} {
		assert.Equal(t, redis.Do(args...), c.do(args...), "%.60q", args)
	}
}
