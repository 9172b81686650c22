package remote_test

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/resp"
)

const farDeadline = 9_999_999_999_123 // past what a Duration holds

// servedCache returns a cache and a client of it, so that the same commands can fill and read it and Redis.
func servedCache(t testing.TB) (*seawall.Cache, *redis.Client) {
	cache := cachetest.Open(t, seawall.Options{})
	server := cachetest.Must(resp.New(cache, resp.Options{}))
	listener := cachetest.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return cache, newClient(t, &redis.Options{Addr: listener.Addr().String()})
}

// A specimens fills a server with keys, and remembers their names.
type specimens struct {
	t      *testing.T
	client redis.UniversalClient
	keys   map[string]bool
}

func newSpecimens(t *testing.T, client redis.UniversalClient) specimens {
	return specimens{t, client, map[string]bool{}}
}

func (s specimens) do(name, key string, args ...any) {
	var words []any
	for word := range strings.FieldsSeq(name) {
		words = append(words, word)
	}
	s.keys[key] = true
	require.NoError(s.t, s.client.Do(s.t.Context(), append(append(words, key), args...)...).Err(), name)
}

func (s specimens) small() specimens {
	s.do("set", "", "the empty key")
	s.do("set", "bin\x00\xff\r\n}{", "\x00\xff", "pxat", int64(farDeadline))
	s.do("set", "empty", "")
	s.do("rpush", "list", "a", 7, "", "a", strings.Repeat("x", 16378))
	s.do("sadd", "set", "a", "b", 3)
	s.do("zadd", "zset", "-inf", "low", 0.1, "tenth", "inf", "high")
	s.do("hset", "hash", "a", 1, "b", "")
	s.do("pfadd", "hll", "a", "b", "c")
	s.do("xgroup create", "no entries", "g", "$", "mkstream")
	s.stream("stream", "plain")
	s.stream("odd}stream", strings.Repeat("x", 16378))
	return s
}

// stream makes one with an idle consumer, and with pending entries that were trimmed, deleted and delivered twice.
func (s specimens) stream(key, text string) {
	for i := 1; i <= 7; i++ {
		s.do("xadd", key, i, "n", i, "text", text)
	}
	s.do("xgroup create", key, "g", 0)
	s.do("xgroup create", key, "late", "$")
	s.do("xgroup createconsumer", key, "g", "idle")
	s.do("xreadgroup group g one count 3 streams", key, ">")
	s.do("xreadgroup group g two streams", key, ">")
	s.do("xclaim", key, "g", "two", 0, 2)
	s.do("xack", key, "g", 5)
	s.do("xtrim", key, "minid", 2)
	s.do("xdel", key, 4, 7)
}

// large makes collections that are too large for one RESTORE.
func (s specimens) large() specimens {
	var members, pairs []any
	for i := range 1200 {
		member := strings.Repeat("m", 1000) + strconv.Itoa(i)
		members, pairs = append(members, member), append(pairs, float64(i)/3, member)
	}
	s.do("rpush", "large list", members...)
	s.do("sadd", "large {set}", members...)
	s.do("zadd", "large {}zset", pairs...)
	s.do("hset", "large hash", pairs...)
	s.do("pexpireat", "large list", int64(farDeadline))
	return s
}

func (s specimens) fieldTTLs() specimens {
	s.do("hset", "timed", "a", 1, "b", 2, "c", 3)
	s.do("hset", "large timed", "a", strings.Repeat("x", 1<<20), "b", 2, "c", 3)
	for _, key := range []string{"timed", "large timed"} {
		s.do("hpexpireat", key, int64(farDeadline), "fields", 1, "a")
		s.do("hpexpireat", key, int64(farDeadline-5), "fields", 1, "b")
	}
	return s
}

func (s specimens) assertAlsoIn(other redis.UniversalClient) {
	s.t.Helper()
	for key := range s.keys {
		want, got := describeKey(s.t, s.client, key), describeKey(s.t, other, key)
		if want != got { // assert.Equal would compare and print megabytes
			s.t.Errorf("key %q:\nwant %.900q\ngot  %.900q", key, want, got)
		}
	}
	assert.EqualValues(s.t, len(s.keys), other.DBSize(s.t.Context()).Val(), "nothing else is left there")
}

// describeKey reads all of a key with plain commands.
func describeKey(t *testing.T, c redis.UniversalClient, key string) string {
	ctx := t.Context()
	kind := cachetest.Must(c.Type(ctx, key).Result())
	parts := []any{kind, cachetest.Must(c.Do(ctx, "pexpiretime", key).Result())}
	switch kind {
	case "string":
		parts = append(parts, c.PFCount(ctx, key).Val(), c.Get(ctx, key).Val())
	case "list":
		parts = append(parts, c.LRange(ctx, key, 0, -1).Val())
	case "set":
		parts = append(parts, slices.Sorted(maps.Keys(c.SMembersMap(ctx, key).Val())))
	case "zset":
		parts = append(parts, c.ZRangeWithScores(ctx, key, 0, -1).Val())
	case "hash":
		if strings.HasSuffix(key, "timed") {
			parts = append(parts, cachetest.Must(c.HPExpireTime(ctx, key, "a", "b", "c").Result()))
		}
		parts = append(parts, c.HGetAll(ctx, key).Val())
	case "stream":
		info := cachetest.Must(c.XInfoStreamFull(ctx, key, 100).Result())
		parts = append(parts, info.LastGeneratedID, info.MaxDeletedEntryID, info.EntriesAdded, info.RecordedFirstEntryID)
		for _, g := range info.Groups {
			parts = append(parts, g.Name, g.LastDeliveredID, g.EntriesRead, len(g.Consumers))
			for _, p := range g.Pending {
				parts = append(parts, p.ID, p.Consumer, p.DeliveryCount, p.DeliveryTime.UnixMilli())
			}
		}
		parts = append(parts, info.Entries, c.XRevRange(ctx, key, "+", "-").Val())
	}
	return fmt.Sprintln(parts...)
}
