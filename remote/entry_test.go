package remote_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
)

func TestGarbageInRedisIsAMissAndIsReplaced(t *testing.T) {
	test := func(t *testing.T, connect func() redis.UniversalClient) {
		var source table
		ctx, admin, config := t.Context(), connect(), rowConfig{Load: source.load}
		options := remote.Options{Lease: ample}
		a, b := newInstance(t, connect(), options, config), newInstance(t, connect(), options, config)
		const far = "9000000000000000"
		for id, command := range [][]any{
			{"SET", "junk"},
			{"RPUSH", "junk"},
			{"HSET", "other", "junk"},
			{"HSET", "v", "junk", "p", "junk", "e", "junk", "l", "junk", "q", "junk", "u", "junk"},
			{"HSET", "v", "", "p", far, "e", far},
			{"HSET", "v", strings.Repeat("junk", 20), "p", far, "e", far},
		} {
			source.put(id, 1)
			assert.NoError(t, admin.Do(ctx, append([]any{command[0], rowKey(id)}, command[1:]...)...).Err())
			assert.Equal(t, 1, cachetest.Must(a.Get(ctx, id)), command)
			assert.Equal(t, guard.FromTier, cachetest.Must(b.Lookup(ctx, id)).Origin, command)
		}
		assert.Zero(t, a.tier.Stats().Failures)
	}
	inSandbox(t, func(s *sandbox) { test(s.T, func() redis.UniversalClient { return s.client() }) })
	t.Run("Redis", func(t *testing.T) {
		server := redistest.Redis(t).Single(t)
		test(t, func() redis.UniversalClient { return server.NewClient() })
	})
}

func TestAnotherVersionIsAMissButSharesItsInvalidations(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		old, next := s.join(rowConfig{Version: "old"}), s.join(rowConfig{Version: "next"})
		for i, writer := range []instance{old, next, old} {
			s.put(1, i+2)
			s.must(writer.Invalidate(s.ctx, 1))
			s.reads(old, 1, i+2, guard.FromSource)
			s.reads(next, 1, i+2, guard.FromSource)
		}
	})
}

// texts starts an instance whose values are strings, under the name of the others.
func (s *sandbox) texts(load func(id int) string) *guard.Loader[int, string] {
	defer synctest.Wait()
	return cachetest.Must(guard.New(s.newCache(seawall.Options{}), guard.Config[int, string]{
		Name: "row", TTL: time.Hour, Shared: s.newTier(), Codec: rawText{},
		Load: func(_ context.Context, id int) (string, error) { return load(id), nil },
	}))
}

type rawText struct{}

func (rawText) Encode(text string) ([]byte, error) { return []byte(text), nil }
func (rawText) Decode(data []byte) (string, error) { return string(data), nil }

func TestAnotherTypeOfValueIsAMissButSharesItsInvalidations(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		numbers, texts := s.join(rowConfig{}), s.texts(func(int) string { return "7" })
		for range 2 {
			s.reads(numbers, 1, 1, guard.FromSource)
			assert.Equal(s, guard.Result[string]{Value: "7", Origin: guard.FromSource}, cachetest.Must(texts.Lookup(s.ctx, 1)))
			s.must(texts.Invalidate(s.ctx, 1))
		}
	})
}

func TestLargeValuesAreCompressedAndHugeOnesStayLocal(t *testing.T) {
	noise := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	type value struct {
		text   string
		origin guard.Origin
		room   int64
	}
	inSandboxes(t, map[string]value{
		"empty":      {"", guard.FromTier, 64},
		"repetitive": {strings.Repeat("seawall ", 10_000), guard.FromTier, 1000},
		"noise":      {string(noise), guard.FromTier, 4096 + 64},
		"huge":       {strings.Repeat("x", 16<<20+1), guard.FromSource, 0},
	}, func(s *sandbox, v value) {
		load := func(int) string { return v.text }
		cachetest.Must(s.texts(load).Get(s.ctx, 1))
		b, began := s.texts(load), time.Now()
		assert.LessOrEqual(s, cachetest.Must(s.admin.HStrLen(s.ctx, rowKey(1), "v").Result()), v.room)
		got := cachetest.Must(b.Lookup(s.ctx, 1))
		assert.Zero(s, strings.Compare(v.text, got.Value))
		assert.Equal(s, v.origin, got.Origin)
		assert.Zero(s, time.Since(began))
	})
}

// A faultyCodec writes numbers in decimal, unless its fault for that direction says otherwise.
type faultyCodec struct{ encoding, decoding func() error }

func (c faultyCodec) Encode(n int) ([]byte, error) { return []byte(strconv.Itoa(n)), c.encoding() }

func (c faultyCodec) Decode(data []byte) (int, error) {
	n, err := strconv.Atoi(string(data))
	return n, errors.Join(err, c.decoding())
}

func TestACodecThatFailsCostsOnlyTheSharing(t *testing.T) {
	works, fails, panics := func() error { return nil }, func() error { return assert.AnError }, func() error { panic("no") }
	inSandboxes(t, map[string]faultyCodec{
		"Encode fails": {fails, works}, "Encode panics": {panics, works}, "Decode fails": {works, fails}, "Decode panics": {works, panics},
	}, func(s *sandbox, codec faultyCodec) {
		sound := s.join(rowConfig{Codec: faultyCodec{works, works}})
		a, b := s.pair(rowConfig{Codec: codec})
		s.reads(a, 1, 1, guard.FromSource)
		s.reads(a, 1, 1, guard.FromCache)
		s.reads(b, 1, 1, guard.FromSource)

		s.reads(sound, 2, 1, guard.FromSource)
		s.put(2, 2)
		s.must(a.Set(s.ctx, 2, 2))
		s.allRead(2, sound, a, b)
	})
}

func TestASharedHitTakesOneRoundTripAndALocalHitNone(t *testing.T) {
	inSandboxes(t, map[string]bool{"Load": false, "LoadMany": true}, func(s *sandbox, many bool) {
		var (
			config rowConfig
			trips  atomic.Int64
		)
		if config.Tags = tagAll; many {
			config.LoadMany = s.loadRows
		}
		client := s.client()
		client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
			if name := commands[0].Name(); name != "hello" && name != "client" { // a new connection's greeting
				trips.Add(1)
			}
			return send()
		}))
		a, b := s.join(config), s.joinWith(client, config)
		cachetest.Must(a.GetMany(s.ctx, upTo(110)))
		s.loaded(110)
		trips.Store(0)
		for _, origin := range []guard.Origin{guard.FromTier, guard.FromCache} {
			s.reads(b, 1, 1, origin)
			assert.EqualValues(s, 1, trips.Load())
		}
		for range 2 {
			assert.Len(s, cachetest.Must(b.GetMany(s.ctx, upTo(110))), 100)
			s.loaded(110)
			assert.EqualValues(s, 2, trips.Load())
		}
		assert.EqualValues(s, 2, b.tier.Stats().RoundTrips)
		stats := b.Stats()
		assert.Zero(s, stats.Latency.Count)
		stats.Latency = guard.Histogram{}
		assert.Equal(s, guard.Stats{Hits: 102, NullHits: 10, Misses: 110, Ends: guard.Ends{Tier: 110}, TierHits: 110, Entries: 100, Markers: 10}, stats)
	})
}
