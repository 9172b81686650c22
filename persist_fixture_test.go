package seawall_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/types"
)

// Every later version must open this directory, so it is never written again. A new format gets a new one beside it.
const fixtureDir = "testdata/format1"

var writeFixture = flag.Bool("write-fixture", false, "create "+fixtureDir+", which must not exist")

// fixtureScript runs once before the fixture's snapshot and once after it. @ is the part, and # each number from 1 to
// fixtureSize: what follows a | is repeated within the command, and otherwise the whole command is.
const (
	fixtureSize   = 600
	fixtureScript = `
		SET @string value
		SET @expiring value EX 7200
		SET @retimed value EX 1
		EXPIRE @retimed 10800
		SET @expired value EX 1
		SET @deleted value
		DEL @deleted
		APPEND @text #,
		SETRANGE @text 0 !
		SETBIT @bitmap 2000 1
		PFADD @hll a b c
		PFADD @densehll | a# b# c# d# e#
		GEOADD @geo 13.361389 38.115556 palermo

		HSET @hash a 1 b 2
		RPUSH @list a b
		SADD @set a b
		SADD @ints 1 -70000
		ZADD @zset -inf a 1.5 b

		HSET @largehash | f# #
		HDEL @largehash f1
		HEXPIRE @largehash 7200 FIELDS 1 f2
		HEXPIRE @largehash 1 FIELDS 1 f3
		RPUSH @unnamed | element-number-#
		RENAME @unnamed @largelist
		LPOP @largelist
		RPOP @largelist
		LPUSH @largelist first
		LSET @largelist 1 second
		LINSERT @largelist AFTER second third
		LREM @largelist 1 element-number-3
		SADD @largeset | m#
		SREM @largeset m1
		SADD @largeints | #
		ZADD @largezset | # m#
		ZREM @largezset m1

		XADD @stream #-1 n #
		XTRIM @stream MINID 251
		XDEL @stream 600-1
		XGROUP CREATE @stream gone 0
		XGROUP DESTROY @stream gone
		XGROUP CREATE @stream workers 0
		XGROUP CREATECONSUMER @stream workers gone
		XGROUP DELCONSUMER @stream workers gone
		XREADGROUP GROUP workers first COUNT 3 STREAMS @stream >
		XACK @stream workers 251-1
		XCLAIM @stream workers second 0 253-1
		XSETID @stream 700-7
		XGROUP CREATE @emptystream idle $ MKSTREAM`
)

var fixtureParts = []string{"snapshot:", "log:"}

type fixtureUser struct {
	Name  string
	Age   int
	Tags  []string
	Score float64
}

func fixtureMap(c *seawall.Cache, name string) *seawall.Map[int, fixtureUser] {
	return must(seawall.NewMap(c, seawall.MapConfig[int, fixtureUser]{Name: name}))
}

func createFixture(t *testing.T) {
	require.NoError(t, os.MkdirAll("testdata", 0o750))
	require.NoError(t, os.Mkdir(fixtureDir, 0o700))
	c := cachetest.Open(t, seawall.Options{Dir: fixtureDir, Clock: cachetest.Clock()})
	table, cleared := command.NewTable(), fixtureMap(c, "cleared")
	require.NoError(t, cleared.Set(1, fixtureUser{}, 0))
	for i, part := range fixtureParts {
		for line := range strings.Lines(strings.ReplaceAll(fixtureScript, "@", part)) {
			if head, tail, ok := strings.Cut(line, "|"); ok {
				line = head + strings.Join(numbered(strings.ReplaceAll(tail, "#", "%[1]d"), 1, fixtureSize), "")
			}
			for n := 1; strings.TrimSpace(line) != "" && (n == 1 || n <= fixtureSize && strings.Contains(line, "#")); n++ {
				args := strings.Fields(strings.ReplaceAll(line, "#", fmt.Sprint(n)))
				require.NoError(t, table.Do(&command.Call{DB: c.Commands}, args), line)
			}
		}
		require.NoError(t, c.Set(part+"\x00\xff", "", 0))
		must(c.TryLock(t.Context(), part+"lock", 2*time.Hour))
		users := fixtureMap(c, part+"users")
		require.NoError(t, users.Set(1, fixtureUser{"first", 30, []string{"a", "b"}, 1.5}, 0))
		require.NoError(t, users.Set(2, fixtureUser{Name: "expiring"}, 0))
		must(users.Expire(2, 2*time.Hour))
		require.NoError(t, users.Set(3, fixtureUser{Name: "deleted"}, 0))
		must(users.Delete(3))
		if i == 0 {
			require.NoError(t, c.Save())
		}
	}
	require.NoError(t, cleared.Clear())
	require.NoError(t, c.Close())
}

// series returns what f gives for each number from first to last.
func series[T any](first, last int, f func(n int) T) (all []T) {
	for n := first; n <= last; n++ {
		all = append(all, f(n))
	}
	return all
}

func numbered(format string, first, last int) []string {
	return series(first, last, func(n int) string { return fmt.Sprintf(format, n) })
}

func TestTheFirstFormatStillOpens(t *testing.T) {
	if *writeFixture {
		createFixture(t)
	}
	options := after(time.Hour)
	options.Dir = copyOf(t, fixtureDir)
	c := cachetest.Open(t, options)
	assert.EqualValues(t, 2*21, must(c.DBSize()))
	assert.Zero(t, must(fixtureMap(c, "cleared").Len()))
	for _, part := range fixtureParts {
		t.Run(part, func(t *testing.T) {
			checkFixtureStrings(t, c, part)
			checkFixtureCollections(t, c, part)
			checkFixtureStreams(t, c, part)

			_, err := c.TryLock(t.Context(), part+"lock", time.Second)
			require.ErrorIs(t, err, seawall.ErrLocked)
			users := fixtureMap(c, part+"users")
			assert.Equal(t, map[int]fixtureUser{1: {"first", 30, []string{"a", "b"}, 1.5}, 2: {Name: "expiring"}}, maps.Collect(users.All()))
			assert.Equal(t, time.Hour, must(users.TTL(2)))
		})
	}

	options = after(-time.Hour)
	options.Dir = copyOf(t, fixtureDir)
	lease := must(cachetest.Open(t, options).TryLock(t.Context(), "third", time.Second))
	assert.Equal(t, cachetest.Clock().Now().UnixMicro()+2, lease.Fence())
}

func checkFixtureStrings(t *testing.T, c *seawall.Cache, part string) {
	for key, ttl := range map[string]time.Duration{"string": 0, "expiring": time.Hour, "retimed": 2 * time.Hour} {
		assert.Equal(t, "value", must(c.Get(part+key)))
		assert.Equal(t, ttl, must(c.TTL(part+key)))
	}
	assert.Zero(t, must(c.Exists(part+"expired", part+"deleted", part+"unnamed")))
	assert.Empty(t, must(c.Get(part+"\x00\xff")))
	assert.Equal(t, "!,"+strings.Join(numbered("%d,", 2, fixtureSize), ""), must(c.Get(part+"text")))
	assert.Equal(t, strings.Repeat("\x00", 250)+"\x80", must(c.Get(part+"bitmap")))
	assert.EqualValues(t, 3, must(c.PFCount(part+"hll")))
	assert.InEpsilon(t, 5*fixtureSize, must(c.PFCount(part+"densehll")), 0.02)
}

func checkFixtureCollections(t *testing.T, c *seawall.Cache, part string) {
	scored := func(key string) []types.Z { return must(c.ZRangeWithScores(part+key, types.ByRank(0, -1))) }
	assert.Equal(t, map[string]string{"a": "1", "b": "2"}, must(c.HGetAll(part+"hash")))
	assert.Equal(t, []string{"a", "b"}, must(c.LRange(part+"list", 0, -1)))
	assert.ElementsMatch(t, []string{"a", "b"}, must(c.SMembers(part+"set")))
	assert.ElementsMatch(t, []string{"1", "-70000"}, must(c.SMembers(part+"ints")))
	assert.True(t, must(c.SIsMember(part+"ints", "-70000")))
	assert.Equal(t, []types.Z{{Member: "a", Score: math.Inf(-1)}, {Member: "b", Score: 1.5}}, scored("zset"))
	assert.Equal(t, "sqc8b49rny0", must(c.GeoHash(part+"geo", "palermo"))[0].Value)

	fields := map[string]string{"f2": "2"}
	for _, n := range numbered("%d", 4, fixtureSize) {
		fields["f"+n] = n
	}
	assert.Equal(t, fields, must(c.HGetAll(part+"largehash")))
	assert.Equal(t, time.Hour, must(c.HTTL(part+"largehash", "f2"))[0].Value)
	assert.Equal(t, append([]string{"first", "second", "third"}, numbered("element-number-%d", 4, fixtureSize-1)...), must(c.LRange(part+"largelist", 0, -1)))
	assert.ElementsMatch(t, numbered("m%d", 2, fixtureSize), must(c.SMembers(part+"largeset")))
	assert.ElementsMatch(t, numbered("%d", 1, fixtureSize), must(c.SMembers(part+"largeints")))
	assert.Equal(t, series(2, fixtureSize, func(n int) types.Z { return types.Z{Member: fmt.Sprint("m", n), Score: float64(n)} }), scored("largezset"))
}

func checkFixtureStreams(t *testing.T, c *seawall.Cache, part string) {
	id, stream := func(n int) types.XID { return types.XID{Ms: uint64(n), Seq: 1} }, part+"stream"
	entries := series(251, fixtureSize-1, func(n int) types.XEntry { return types.XEntry{ID: id(n), Fields: []string{"n", fmt.Sprint(n)}} })
	assert.Equal(t, entries, must(c.XRange(stream, types.XRangeArgs{})))
	var pending []string
	for _, p := range must(c.XPendingExt(stream, "workers", types.XPendingArgs{Count: 10})) {
		pending = append(pending, fmt.Sprintf("%v %s %v %d", p.ID, p.Consumer, p.Idle, p.Deliveries))
	}
	assert.Equal(t, []string{"252-1 first 1h0m0s 1", "253-1 second 1h0m0s 2"}, pending)
	assert.Len(t, must(c.XInfoGroups(stream)), 1)
	assert.Len(t, must(c.XInfoConsumers(stream, "workers")), 2)
	next := must(c.XReadGroup(types.XReadGroupArgs{Group: "workers", Consumer: "first", Count: 1}, types.XFrom{Key: stream, New: true}))
	assert.Equal(t, id(254), next[0].Entries[0].ID)
	assert.Equal(t, "700-8", must(c.XAddArgs(stream, types.XAddArgs{ID: types.XID{Ms: 700}, AutoSeq: true}, "n", "next")).String())
	assert.Equal(t, "idle", must(c.XInfoGroups(part + "emptystream"))[0].Name)
}
