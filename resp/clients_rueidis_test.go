package resp_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/seawalltest"
)

func newRueidis(t *testing.T) (rueidis.Client, *seawalltest.Cache) {
	cache := seawalltest.New(t)
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{cache.Addr()}})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client, cache
}

func TestRueidisRunsCommandsAndPipelines(t *testing.T) {
	c, _ := newRueidis(t)
	replies := c.DoMulti(t.Context(),
		c.B().Hset().Key("h").FieldValue().FieldValue("a", "1").Build(),
		c.B().Hgetall().Key("h").Build(),
		c.B().Get().Key("missing").Build(),
		c.B().Get().Key("h").Build())
	assert.Equal(t, map[string]string{"a": "1"}, cachetest.Must(replies[1].AsStrMap()))
	assert.True(t, rueidis.IsRedisNil(replies[2].Error()))
	assert.ErrorContains(t, replies[3].Error(), "WRONGTYPE")
}

func TestRueidisWatches(t *testing.T) {
	ctx := t.Context()
	client, cache := newRueidis(t)
	c, release := client.Dedicate()
	defer release()
	addUnless := func(meanwhile string) rueidis.RedisResult {
		require.NoError(t, c.Do(ctx, c.B().Watch().Key("n").Build()).Error())
		cachetest.Must(cache.Incr(meanwhile))
		return c.DoMulti(ctx, c.B().Multi().Build(), c.B().Incr().Key("n").Build(), c.B().Exec().Build())[2]
	}
	assert.True(t, rueidis.IsRedisNil(addUnless("n").Error()))
	assert.Equal(t, []int64{2}, cachetest.Must(addUnless("other").AsIntSlice()))
}

func TestRueidisSubscribes(t *testing.T) {
	c, _ := newRueidis(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ctx = rueidis.WithOnSubscriptionHook(ctx, func(rueidis.PubSubSubscription) {
		go c.Do(ctx, c.B().Publish().Channel("tide").Message("high").Build())
	})
	var got rueidis.PubSubMessage
	err := c.Receive(ctx, c.B().Subscribe().Channel("tide").Build(), func(m rueidis.PubSubMessage) {
		got = m
		cancel()
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, rueidis.PubSubMessage{Channel: "tide", Message: "high"}, got)
}

func TestRueidisBlocks(t *testing.T) {
	ctx := t.Context()
	c, cache := newRueidis(t)
	popped := make(chan rueidis.RedisResult, 1)
	go func() { popped <- c.Do(ctx, c.B().Blpop().Key("jobs").Timeout(60).Build()) }()
	awaitBlocked(t, func() string { return cachetest.Must(c.Do(ctx, c.B().Info().Build()).ToString()) })
	cachetest.Must(cache.RPush("jobs", "a"))
	assert.Equal(t, []string{"jobs", "a"}, cachetest.Must((<-popped).AsStrSlice()))
}

func TestRueidisRunsScripts(t *testing.T) {
	c, _ := newRueidis(t)
	add := rueidis.NewLuaScript(addScript)
	for _, want := range []int64{2, 4} { // the first EVALSHA gets NOSCRIPT
		assert.Equal(t, want, cachetest.Must(add.Exec(t.Context(), c, []string{"n"}, []string{"2"}).AsInt64()))
	}
}

func TestRueidisDropsWhatItCachedOfAChangedKey(t *testing.T) {
	for name, change := range map[string]func(*testing.T, rueidis.Client, *seawalltest.Cache){
		"by a client": func(t *testing.T, c rueidis.Client, _ *seawalltest.Cache) {
			require.NoError(t, c.Do(t.Context(), c.B().Set().Key("k").Value("new").Build()).Error())
		},
		"from Go":    func(t *testing.T, _ rueidis.Client, c *seawalltest.Cache) { require.NoError(t, c.Set("k", "new", 0)) },
		"by a flush": func(t *testing.T, _ rueidis.Client, c *seawalltest.Cache) { require.NoError(t, c.FlushAll()) },
		"by expiry":  func(_ *testing.T, _ rueidis.Client, c *seawalltest.Cache) { c.Advance(2 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			c, cache := newRueidis(t)
			get := func() (value string, cached bool) {
				reply := c.DoCache(t.Context(), c.B().Get().Key("k").Cache(), time.Hour)
				value, _ = reply.ToString()
				return value, reply.IsCacheHit()
			}
			require.NoError(t, cache.Set("k", "old", time.Hour))
			get()
			value, cached := get()
			require.Equal(t, "old", value)
			require.True(t, cached)

			change(t, c, cache)
			want, _ := cache.Get("k")
			assert.Eventually(t, func() bool {
				value, _ := get()
				return value == want
			}, 20*time.Second, time.Millisecond)
		})
	}
}
