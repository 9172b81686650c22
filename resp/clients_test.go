package resp_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/seawalltest"
)

const addScript = "return redis.call('INCRBY', KEYS[1], ARGV[1])"

// awaitBlocked waits until INFO shows a blocked client.
func awaitBlocked(t *testing.T, info func() string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(info(), "blocked_clients:1\r\n") }, time.Minute, time.Millisecond)
}

// runTool runs one of Redis's programs against a cache, and returns all that it prints.
func runTool(t *testing.T, cache *seawalltest.Cache, name, input string, args ...string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(cache.Addr())
	require.NoError(t, err)
	tool := exec.CommandContext(t.Context(), redistest.Tool(t, name), append([]string{"-h", host, "-p", port}, args...)...)
	tool.Stdin = strings.NewReader(input)
	out, err := tool.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestRedisCLIWorks(t *testing.T) {
	cache := seawalltest.New(t)
	cli := func(input string, args ...string) string { return runTool(t, cache, "redis-cli", input, args...) }
	assert.Equal(t, "OK\nQUEUED\n1\n", cli("MULTI\nHSET h f \"a b\"\nEXEC\n"))
	assert.Equal(t, "1# \"f\" => \"a b\"\n", cli("", "-3", "--no-raw", "HGETALL", "h"))
	assert.Equal(t, "0\n", cli("", "-n", "1", "DBSIZE"))
	assert.Equal(t, "h\n", cli("", "--scan"))
	assert.Contains(t, cli(strings.Repeat("INCR n\r\n", 1000), "--pipe"), "errors: 0, replies: 1000")
	assert.Contains(t, cli("", "--bigkeys"), "1 hashs with 1 fields")
	assert.Contains(t, cli("", "--memkeys"), "Sampled 2 keys")
}

func TestRedisBenchmarkWorks(t *testing.T) {
	cache := seawalltest.New(t)
	out := runTool(t, cache, "redis-benchmark", "", "-n", "200", "-c", "4", "-P", "5", "--csv")
	assert.Contains(t, out, `"MSET (10 keys)"`)
	assert.NotRegexp(t, "(?i)warning|error", out)
	assert.Equal(t, "200", cachetest.Must(cache.Get("counter:__rand_int__")))
}

func TestACacheAndItsGuardCompileNoRedisClientOrLua(t *testing.T) {
	const module = "github.com/seawall/seawall"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module, module+"/guard").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module+"/internal/store\n")
	assert.NotRegexp(t, `(?m)redis|valkey|lua|/script|/resp$`, string(out))
}
