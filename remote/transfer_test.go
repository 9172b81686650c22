package remote_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/script"
)

func plainRedis(t testing.TB) *redis.Client {
	return newClient(t, &redis.Options{Addr: redistest.Start(t)})
}

func thereAndBack(t *testing.T, server redis.UniversalClient, fieldTTLs bool) {
	cache, source := servedCache(t)
	s := newSpecimens(t, source).small().large()
	if fieldTTLs {
		s.fieldTTLs()
	}
	want := remote.TransferResult{Copied: int64(len(s.keys))}
	var last remote.TransferResult
	result, err := remote.Export(t.Context(), cache, server, remote.TransferOptions{Progress: func(r remote.TransferResult) { last = r }})
	require.NoError(t, err)
	assert.Equal(t, want, result)
	assert.Equal(t, want, last)
	s.assertAlsoIn(server)

	cache, back := servedCache(t)
	result, err = remote.Import(t.Context(), cache, server, remote.TransferOptions{})
	require.NoError(t, err)
	assert.Equal(t, want, result)
	s.assertAlsoIn(back)
}

func TestTransferKeepsEveryTypeOnEveryServer(t *testing.T) {
	onTopologies(t)
	everywhere := func(e redistest.Engine, fieldTTLs bool) func(*testing.T) {
		return func(t *testing.T) {
			e.Topologies(t, func(t *testing.T, servers redistest.Topology) { thereAndBack(t, servers.NewClient(), fieldTTLs) })
		}
	}
	t.Run("Redis 7.2", func(t *testing.T) { everywhere(redistest.Redis(t), false)(t) })
	t.Run("Valkey", func(t *testing.T) { everywhere(redistest.Valkey(t), true)(t) })
	t.Run("Redis 8", func(t *testing.T) {
		thereAndBack(t, newClient(t, &redis.Options{Addr: redistest.StartNewer(t), Protocol: 2}), true)
	})
}

func TestImportSaysWhenItCouldMissKeys(t *testing.T) {
	onTopologies(t)
	ctx, cache, servers := t.Context(), cachetest.Open(t, seawall.Options{}), redistest.Redis(t).Cluster(t)
	client := servers.NewClient()
	require.NoError(t, client.Set(ctx, "k", "v", 0).Err())
	_, err := remote.Import(ctx, cache, newClient(t, &redis.Options{Addr: servers.Primary("k")}), remote.TransferOptions{})
	require.ErrorContains(t, err, "cluster mode")

	move := sync.OnceFunc(func() { servers.MoveSlots("k") })
	_, err = remote.Import(ctx, cache, client, remote.TransferOptions{Progress: func(remote.TransferResult) { move() }})
	require.ErrorIs(t, err, remote.ErrIncomplete)
	cachetest.Must(remote.Import(ctx, cache, client, remote.TransferOptions{}))
	assert.Equal(t, "v", cachetest.Must(cache.Get("k")))
}

func TestExportSaysWhenAFailoverMayHaveLostKeys(t *testing.T) {
	onTopologies(t)
	const keys = 2500
	redistest.Redis(t).Topologies(t, func(t *testing.T, servers redistest.Topology) {
		t.Parallel()
		ctx, cache := t.Context(), cachetest.Open(t, seawall.Options{})
		for i := range keys {
			require.NoError(t, cache.Set(strconv.Itoa(i), "v", 0))
		}
		servers.HoldReplication("0")
		kill := sync.OnceFunc(func() { servers.KillPrimary("0") })
		_, err := remote.Export(ctx, cache, servers.NewClient(), remote.TransferOptions{Progress: func(remote.TransferResult) { kill() }})
		if !errors.Is(err, syscall.ECONNREFUSED) { // a Cluster client that has not heard of the successor
			require.ErrorIs(t, err, remote.ErrIncomplete)
		}

		client := servers.NewClient()
		again := cachetest.Must(remote.Export(ctx, cache, client, remote.TransferOptions{}))
		assert.Positive(t, again.Copied)
		assert.EqualValues(t, keys, client.DBSize(ctx).Val())
	})
}

func TestExportSendsAHugeStringInParts(t *testing.T) {
	cache, server := cachetest.Open(t, seawall.Options{}), plainRedis(t)
	require.NoError(t, server.ConfigSet(t.Context(), "client-query-buffer-limit", "8mb").Err())
	value := strings.Repeat("0123456", 5<<20)
	require.NoError(t, cache.Set("k", value, 0))
	cachetest.Must(remote.Export(t.Context(), cache, server, remote.TransferOptions{}))
	assert.EqualValues(t, len(value), server.StrLen(t.Context(), "k").Val())
	assert.Equal(t, value[len(value)-100:], server.GetRange(t.Context(), "k", -100, -1).Val())
}

func TestTransferOverwritesOnlyWhenAsked(t *testing.T) {
	ctx, server := t.Context(), plainRedis(t)
	cache, source := servedCache(t)
	s := newSpecimens(t, source)
	s.do("rpush", "large list", strings.Repeat("x", 1<<20))
	s.do("set", "small", "ours")
	for key := range s.keys {
		require.NoError(t, server.Set(ctx, key, "theirs", time.Hour).Err())
	}
	assert.Len(t, cachetest.Must(remote.Export(ctx, cache, server, remote.TransferOptions{})).Existing, len(s.keys))
	assert.Len(t, cachetest.Must(remote.Import(ctx, cache, server, remote.TransferOptions{})).Existing, len(s.keys))
	assert.Equal(t, "theirs", server.Get(ctx, "large list").Val())
	assert.Equal(t, "ours", cachetest.Must(cache.Get("small")))

	result := cachetest.Must(remote.Import(ctx, cache, server, remote.TransferOptions{Replace: true, Match: "sm*"}))
	assert.Equal(t, remote.TransferResult{Copied: 1}, result)
	assert.Equal(t, "theirs", cachetest.Must(cache.Get("small")))
	cachetest.Must(remote.Export(ctx, cache, server, remote.TransferOptions{Replace: true}))
	s.assertAlsoIn(server)
}

// hookedRedis returns two clients of one server. The first calls hook, with the second, before each command.
func hookedRedis(t *testing.T, hook func(other *redis.Client, args []any)) (hooked, other *redis.Client) {
	other = plainRedis(t)
	hooked = newClient(t, &redis.Options{Addr: other.Options().Addr})
	hooked.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
		for _, c := range commands {
			hook(other, c.Args())
		}
		return send()
	}))
	return hooked, other
}

func TestExportKeepsAKeyThatAppearsMeanwhile(t *testing.T) {
	ctx := t.Context()
	cache, source := servedCache(t)
	s := newSpecimens(t, source)
	s.do("set", "small", "ours")
	s.do("rpush", "large", strings.Repeat("x", 2<<20))
	client, server := hookedRedis(t, func(server *redis.Client, args []any) {
		if args[0] == "restore" {
			server.Set(ctx, "small", "theirs", 0)
		} else if slices.Contains(args, "renamenx") {
			assert.Zero(t, server.Exists(ctx, "large").Val(), "a key is not visible while it is built")
			server.Set(ctx, "large", "theirs", 0)
		}
	})
	assert.ElementsMatch(t, []string{"small", "large"}, cachetest.Must(remote.Export(ctx, cache, client, remote.TransferOptions{})).Existing)
	assert.Equal(t, []any{"theirs", "theirs"}, server.MGet(ctx, "small", "large").Val())
	assert.EqualValues(t, 2, server.DBSize(ctx).Val())
}

func TestExportNeverPublishesAKeyThatLostAPart(t *testing.T) {
	ctx := t.Context()
	cache, source := servedCache(t)
	newSpecimens(t, source).large()
	client, server := hookedRedis(t, func(server *redis.Client, args []any) {
		if args[0] == "evalsha" && args[6] == 2 {
			server.Del(ctx, args[3].(string))
		}
	})
	result, err := remote.Export(ctx, cache, client, remote.TransferOptions{})
	require.ErrorIs(t, err, remote.ErrIncomplete)
	require.ErrorContains(t, err, "eviction")
	assert.Len(t, result.Failed, 4)
	assert.Zero(t, server.DBSize(ctx).Val())
}

func TestExportIsExactWhenCommandsAreResent(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), plainRedis(t)
	cache, source := servedCache(t)
	s := newSpecimens(t, source).small()
	s.do("rpush", "large", strings.Repeat("x", 1<<20), "last")
	cachetest.Must(remote.Export(ctx, cache, server, remote.TransferOptions{})) // Redis now has the script
	proxy := redistest.NewProxy(t, server.Options().Addr)
	client := newClient(t, &redis.Options{Addr: server.Options().Addr, Dialer: proxy.Dial})
	for _, word := range []string{"restore", "RPUSH", "XADD", "renamenx"} {
		require.NoError(t, server.FlushAll(ctx).Err())
		dropped := proxy.DropNextReply(func(args []string) bool { return slices.Contains(args, word) })
		assert.Equal(t, remote.TransferResult{Copied: int64(len(s.keys))}, cachetest.Must(remote.Export(ctx, cache, client, remote.TransferOptions{})), word)
		<-dropped
		s.assertAlsoIn(server)
	}
}

func TestExportNamesHashesWhoseTTLsTheServerLacks(t *testing.T) {
	server := plainRedis(t)
	cache, source := servedCache(t)
	newSpecimens(t, source).fieldTTLs().do("set", "plain", 1)
	result, err := remote.Export(t.Context(), cache, server, remote.TransferOptions{})
	require.ErrorIs(t, err, remote.ErrIncomplete)
	require.Len(t, result.Failed, 2)
	for _, failure := range result.Failed {
		assert.Regexp(t, `timed": the hash has fields with TTLs`, failure.Error())
	}
	assert.Equal(t, []string{"plain"}, server.Keys(t.Context(), "*").Val())
}

func TestImportNamesAKeyOfAnUnknownKind(t *testing.T) {
	ctx, cache := t.Context(), cachetest.Open(t, seawall.Options{})
	server := newClient(t, &redis.Options{Addr: redistest.StartNewer(t)})
	if err := server.Do(ctx, "vadd", "vectors", "values", 2, 1, 0, "a").Err(); err != nil {
		t.Skip("this server has no vector sets: ", err)
	}
	require.NoError(t, server.Set(ctx, "plain", 1, 0).Err())
	result, err := remote.Import(ctx, cache, server, remote.TransferOptions{})
	require.ErrorIs(t, err, remote.ErrIncomplete)
	assert.Regexp(t, `"vectors".*not supported`, err.Error())
	assert.EqualValues(t, 1, result.Copied)
}

func TestTransferKeepsTheTimeLeftWhenClocksDiffer(t *testing.T) {
	ctx, cache := t.Context(), cachetest.Open(t, seawall.Options{Clock: cachetest.Clock()})
	server := newClient(t, &redis.Options{Addr: redistest.StartNewer(t)})
	cachetest.Must(cache.HSet("k", "f", "v"))
	cachetest.Must(cache.HExpire("k", time.Hour, "f"))
	cachetest.Must(cache.Expire("k", 2*time.Hour))
	cachetest.Must(remote.Export(ctx, cache, server, remote.TransferOptions{}))
	assert.InDelta(t, 7200, server.TTL(ctx, "k").Val().Seconds(), 300)
	assert.InDelta(t, 3600, server.HTTL(ctx, "k", "f").Val()[0], 300)

	cachetest.Must(remote.Import(ctx, cache, server, remote.TransferOptions{DB: 3}))
	third := cachetest.Must(cache.Select(3))
	assert.InDelta(t, 7200, cachetest.Must(third.TTL("k")).Seconds(), 300)
	assert.InDelta(t, 3600, cachetest.Must(third.HTTL("k", "f"))[0].Value.Seconds(), 300)
}

func TestTransferStopsWhenGoingOnIsPointless(t *testing.T) {
	ctx, cache, server := t.Context(), cachetest.Open(t, seawall.Options{}), plainRedis(t)
	for i := range 3000 {
		require.NoError(t, cache.Set(strconv.Itoa(i), strings.Repeat("v", 2000), 0))
	}
	cancellable, cancel := context.WithCancel(ctx)
	result, err := remote.Export(cancellable, cache, server, remote.TransferOptions{Progress: func(remote.TransferResult) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, server.DBSize(ctx).Val(), result.Copied)

	_, err = remote.Import(ctx, cachetest.Open(t, seawall.Options{MaxMemory: 1 << 20}), server, remote.TransferOptions{})
	require.ErrorIs(t, err, seawall.ErrOutOfMemory)

	require.NoError(t, server.ConfigSet(ctx, "maxmemory", "1").Err())
	result, err = remote.Export(ctx, cache, server, remote.TransferOptions{})
	require.ErrorContains(t, err, "OOM")
	assert.Len(t, result.Failed, 1)

	_, noCache := remote.Export(ctx, nil, server, remote.TransferOptions{})
	_, noClient := remote.Import(ctx, cache, nil, remote.TransferOptions{})
	_, noDatabase := remote.Import(ctx, cache, server, remote.TransferOptions{DB: 16})
	for _, err := range []error{noCache, noClient, noDatabase} {
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	}
}

// takeScript is the script in docs/moving.md.
const takeScript = `
local left = tonumber(redis.call('HGET', KEYS[1], ARGV[1])) or 0
if left < tonumber(ARGV[2]) then return -1 end
return redis.call('HINCRBY', KEYS[1], ARGV[1], -tonumber(ARGV[2]))`

func TestOneScriptRunsOnSeawallAndOnRedis(t *testing.T) {
	ctx, cache, client := t.Context(), cachetest.Open(t, seawall.Options{}), plainRedis(t)
	cachetest.Must(cache.HSet("stock", "pears", "5"))
	cachetest.Must(remote.Export(ctx, cache, client, remote.TransferOptions{}))
	for _, want := range []int64{3, 1, -1} {
		here := cachetest.Must(script.MustCompile(takeScript).Run(cache.Commands, []string{"stock"}, "pears", "2"))
		there := redis.NewScript(takeScript).Run(ctx, client, []string{"stock"}, "pears", "2")
		assert.Equal(t, want, cachetest.Must(here.Int()))
		assert.Equal(t, want, cachetest.Must(there.Int64()))
	}
}

func BenchmarkTransfer(b *testing.B) {
	for name, add := range map[string]func(c *seawall.Cache, s string){
		"100k keys": func(c *seawall.Cache, s string) {
			if len(s) < 6 {
				_ = c.Set("key:"+s, "a small value", time.Hour)
			}
		},
		"1M list": func(c *seawall.Cache, s string) { _, _ = c.RPush("k", "element:"+s) },
		"1M hash": func(c *seawall.Cache, s string) { _, _ = c.HSet("k", "field:"+s, s) },
	} {
		b.Run(name, func(b *testing.B) {
			ctx, cache, server := b.Context(), cachetest.Open(b, seawall.Options{}), plainRedis(b)
			for i := range 1_000_000 {
				add(cache, strconv.Itoa(i))
			}
			var out, in time.Duration
			for b.Loop() {
				require.NoError(b, server.FlushAll(ctx).Err())
				start := time.Now()
				cachetest.Must(remote.Export(ctx, cache, server, remote.TransferOptions{}))
				out += time.Since(start)
				require.NoError(b, cache.FlushAll())
				start = time.Now()
				cachetest.Must(remote.Import(ctx, cache, server, remote.TransferOptions{}))
				in += time.Since(start)
			}
			b.ReportMetric(out.Seconds()/float64(b.N), "s/export")
			b.ReportMetric(in.Seconds()/float64(b.N), "s/import")
		})
	}
}
