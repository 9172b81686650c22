package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

func must[T any](value T, err error) T { return cachetest.Must(value, err) }

func invoke(args ...string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = run(args, &out, &errOut)
	return status, out.String(), errOut.String()
}

func written(t *testing.T, write func(c *seawall.Cache)) (dir string) {
	dir = t.TempDir()
	c := cachetest.Open(t, seawall.Options{Dir: dir})
	write(c)
	require.NoError(t, c.Close())
	return dir
}

func filesOf(dir string) map[string]string {
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return files
}

func TestHelpIsEverywhere(t *testing.T) {
	for args, want := range map[string]string{
		"-h": "dump [-raw] DIR", "help": "check [-salvage] DIR", "help check": "-salvage", "check x --help": "-salvage", "dump -h": "base64",
	} {
		status, stdout, _ := invoke(strings.Fields(args)...)
		assert.Equal(t, exitOK, status, args)
		assert.Contains(t, stdout, want, args)
		assert.Contains(t, stdout, "Exit status", args)
	}
}

func TestMistakesAreNamedAndChangeNothing(t *testing.T) {
	empty, inUse := t.TempDir(), t.TempDir()
	cachetest.Open(t, seawall.Options{Dir: inUse})
	for _, test := range []struct {
		args   []string
		status int
		text   string
	}{
		{nil, exitUsage, "Usage"},
		{[]string{"mend"}, exitUsage, `no command "mend"`},
		{[]string{"check"}, exitUsage, "one directory"},
		{[]string{"dump", empty, empty}, exitUsage, "one directory"},
		{[]string{"dump", "-salvage", empty}, exitUsage, "-salvage"},
		{[]string{"check", filepath.Join(empty, "missing"), "-salvage"}, exitNoDirectory, "no such directory"},
		{[]string{"check", filepath.Join(inUse, "lock")}, exitNoDirectory, "is a file"},
		{[]string{"dump", empty}, exitNoDirectory, "not a Seawall directory"},
		{[]string{"check", "-salvage", empty}, exitNoDirectory, "not a Seawall directory"},
		{[]string{"dump", inUse}, exitLocked, "locked"},
		{[]string{"check", "-salvage", inUse}, exitLocked, "locked"},
	} {
		status, stdout, stderr := invoke(test.args...)
		assert.Equal(t, test.status, status, test.args)
		assert.Contains(t, stderr, test.text, test.args)
		assert.Empty(t, stdout, test.args)
	}
	assert.Empty(t, filesOf(empty))
}

func TestCheckFindsDamageAndSalvageKeepsTheRest(t *testing.T) {
	dir := written(t, func(c *seawall.Cache) {
		for _, key := range []string{"first", "second", "third"} {
			require.NoError(t, c.Set(key, "v", 0))
		}
	})
	status, stdout, _ := invoke("check", dir)
	assert.Equal(t, exitOK, status)
	assert.Contains(t, stdout, "keys: 3\nok\n")

	log := must(filepath.Glob(filepath.Join(dir, "*.log")))[0]
	require.NoError(t, os.WriteFile(log, []byte(strings.Replace(string(must(os.ReadFile(log))), "second", "sekond", 1)), 0o600))
	before := filesOf(dir)
	for _, name := range []string{"check", "dump"} {
		status, _, stderr := invoke(name, dir)
		assert.Equal(t, exitDamaged, status)
		assert.Contains(t, stderr, log+", offset")
		assert.Equal(t, before, filesOf(dir))
	}

	status, stdout, _ = invoke("check", dir, "-salvage")
	assert.Equal(t, exitDamaged, status)
	assert.Contains(t, stdout, "skipped")
	_, originals, _ := strings.Cut(strings.TrimSpace(stdout), "the old files are in ")
	assert.Equal(t, before[filepath.Base(log)], filesOf(originals)[filepath.Base(log)])
	assert.ElementsMatch(t, []string{"first", "third"}, must(cachetest.Open(t, seawall.Options{Dir: dir}).Keys("*")))
}

func writeEveryType(t *testing.T, c *seawall.Cache) (token string) {
	require.NoError(t, c.Set("\xff", "\x00\xfe", time.Hour))
	require.NoError(t, c.Set("expired", "v", time.Second))
	must(c.HSetMap("hash", map[string]string{"a": "1", "b": "2", "expired": "3"}))
	must(c.HExpire("hash", time.Hour, "b"))
	must(c.HExpire("hash", time.Second, "expired"))
	must(c.RPush("list", "b", "a"))
	require.NoError(t, c.Save())
	must(c.SAdd("set", "b", "a"))
	must(c.ZAdd("zset", types.Z{Member: "a", Score: 1.5}, types.Z{Member: "b", Score: math.Inf(-1)}))
	must(c.XAdd("stream", "f", "v"))
	require.NoError(t, c.XGroupCreate("stream", "g", types.XGroupStart{}))
	must(c.XReadGroup(types.XReadGroupArgs{Group: "g", Consumer: "c"}, types.XFrom{Key: "stream", New: true}))

	type user struct {
		Name  string
		Marks []float64
	}
	users := must(seawall.NewMap(c, seawall.MapConfig[int, user]{Name: "users"}))
	require.NoError(t, users.Set(1, user{"\xff", []float64{0.5}}, time.Hour))
	require.NoError(t, users.Set(2, user{}, time.Second))
	require.NoError(t, must(seawall.NewMap(c, seawall.MapConfig[string, float64]{Name: "ratios"})).Set("k", math.Inf(1), 0))
	return must(c.TryLock(t.Context(), "job", time.Hour)).Token()
}

func TestEveryNamespaceIsCountedAndDumped(t *testing.T) {
	long := strings.Repeat("x", 1<<17)
	dir := written(t, func(c *seawall.Cache) {
		require.NoError(t, c.Set("k", "zero", 0))
		require.NoError(t, must(c.Select(3)).Set("lock:k", "three", 0))
		must(must(c.Select(10)).RPush("list", "a"))
		must(types.Commands(must(keyspace.Handle(c.Commands).OpenFunctions())).HSetMap("libraries", map[string]string{"lib": "source"}))
		require.NoError(t, must(seawall.NewMap(c, seawall.MapConfig[int, string]{Name: "pages"})).Set(1, long, 0))
	})
	for _, args := range [][]string{{"check", dir}, {"check", "-salvage", dir}} {
		_, stdout, _ := invoke(args...)
		assert.Contains(t, stdout, "keys: 3\n")
		_, stdout, _ = invoke("dump", dir)
		assert.Equal(t, []string{
			`{"namespace":"db:0","key":"k","type":"string","value":"zero"}`,
			`{"namespace":"db:3","key":"lock:k","type":"string","value":"three"}`,
			`{"namespace":"db:10","key":"list","type":"list","value":["a"]}`,
			`{"namespace":"functions","key":"libraries","type":"hash","value":[{"field":"lib","value":"source"}]}`,
			`{"namespace":"map:pages","key":1,"type":"entry","value":"LONG"}`,
		}, strings.Fields(strings.Replace(stdout, long, "LONG", 1)))
	}
}

func TestDumpPrintsEveryTypeAndChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var token string
		dir := written(t, func(c *seawall.Cache) { token = writeEveryType(t, c) })
		want := fmt.Sprintf(`{"namespace":"db:0","key":"hash","type":"hash","value":[{"field":"a","value":"1"},{"field":"b","value":"2","expires":%[2]d}]}
{"namespace":"db:0","key":"list","type":"list","value":["b","a"]}
{"namespace":"db:0","key":"set","type":"set","value":["a","b"]}
{"namespace":"db:0","key":"stream","type":"stream","value":{"entries":[{"id":"%[1]d-0","fields":["f","v"]}],"last_id":"%[1]d-0","max_deleted_id":"0-0","entries_added":1,`+
			`"groups":[{"name":"g","last_delivered_id":"%[1]d-0","entries_read":1,`+
			`"consumers":[{"name":"c","seen":%[1]d,"active":%[1]d,"pending":[{"id":"%[1]d-0","delivered":%[1]d,"deliveries":1}]}]}]}}
{"namespace":"db:0","key":"zset","type":"zset","value":[{"member":"b","score":"-inf"},{"member":"a","score":1.5}]}
{"namespace":"db:0","key":{"base64":"/w=="},"type":"string","expires":%[2]d,"value":{"base64":"AP4="}}
{"namespace":"locks","key":"fence","type":"fence","value":%[1]d000}
{"namespace":"locks","key":"job","type":"lock","expires":%[2]d,"value":%[3]q}
{"namespace":"map:ratios","key":"k","type":"entry","value":{"encoded":{"base64":"+3/wAAAAAAAA"}}}
{"namespace":"map:users","key":1,"type":"entry","expires":%[2]d,"value":{"Marks":[0.5],"Name":{"base64":"/w=="}}}
`, time.Now().UnixMilli(), time.Now().Add(time.Hour).UnixMilli(), token)
		time.Sleep(time.Second)
		before := filesOf(dir)
		status, stdout, stderr := invoke("dump", dir)
		assert.Equal(t, exitOK, status, stderr)
		assert.Equal(t, want, stdout)
		_, stdout, _ = invoke("dump", dir, "-raw")
		assert.NotContains(t, stdout, `"Marks":`)
		assert.Equal(t, before, filesOf(dir))
	})
}
