package resp_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/seawalltest"
)

func goRedis(t *testing.T) (*redis.Client, *seawalltest.Cache) {
	cache := seawalltest.New(t)
	client := redis.NewClient(&redis.Options{Addr: cache.Addr()})
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client, cache
}

func TestGoRedisRunsCommands(t *testing.T) {
	ctx := t.Context()
	client, cache := goRedis(t)
	require.NoError(t, client.Set(ctx, "k", "v", time.Hour).Err())
	assert.Equal(t, "v", client.Get(ctx, "k").Val())
	require.ErrorContains(t, client.LPush(ctx, "k", "x").Err(), "WRONGTYPE")
	cache.Advance(time.Hour)
	require.ErrorIs(t, client.Get(ctx, "k").Err(), redis.Nil)

	client.HSet(ctx, "h", "a", "1")
	assert.Equal(t, map[string]string{"a": "1"}, client.HGetAll(ctx, "h").Val())
	member := redis.Z{Score: 1.5, Member: "m"}
	client.ZAdd(ctx, "z", member)
	assert.Equal(t, []redis.Z{member}, client.ZRangeWithScores(ctx, "z", 0, -1).Val())
	id := client.XAdd(ctx, &redis.XAddArgs{Stream: "s", Values: []string{"f", "v"}}).Val()
	assert.Equal(t, id, client.XInfoStream(ctx, "s").Val().LastGeneratedID)

	commands, err := client.Command(ctx).Result()
	require.NoError(t, err)
	assert.True(t, commands["get"].ReadOnly)
	info, err := client.ClientInfo(ctx).Result()
	require.NoError(t, err)
	assert.Contains(t, info.LibName, "go-redis")
}

func TestGoRedisPipelinesAndWatches(t *testing.T) {
	ctx := t.Context()
	client, cache := goRedis(t)
	add := func(pipe redis.Pipeliner) error { //nolint:unparam // go-redis sets the signature
		for range 1000 {
			pipe.Incr(ctx, "n")
		}
		return nil
	}
	_, err := client.Pipelined(ctx, add)
	require.NoError(t, err)
	addUnless := func(meanwhile string) error {
		return client.Watch(ctx, func(tx *redis.Tx) error {
			_, err := cache.Incr(meanwhile)
			require.NoError(t, err)
			_, err = tx.TxPipelined(ctx, add)
			return err
		}, "n")
	}
	require.NoError(t, addUnless("other"))
	require.ErrorIs(t, addUnless("n"), redis.TxFailedErr)
	assert.Equal(t, "2001", client.Get(ctx, "n").Val())
}

func TestGoRedisSubscribes(t *testing.T) {
	ctx := t.Context()
	client, _ := goRedis(t)
	subscription := client.PSubscribe(ctx, "news.*")
	defer subscription.Close()
	_, err := subscription.Receive(ctx)
	require.NoError(t, err)
	assert.EqualValues(t, 1, client.Publish(ctx, "news.tide", "high").Val())
	assert.Equal(t, &redis.Message{Channel: "news.tide", Pattern: "news.*", Payload: "high"}, <-subscription.Channel())
}

func TestGoRedisBlocks(t *testing.T) {
	ctx := t.Context()
	client, _ := goRedis(t)
	popped := make(chan []string, 1)
	go func() { popped <- client.BLPop(ctx, time.Minute, "jobs").Val() }()
	awaitBlocked(t, func() string { return client.Info(ctx, "clients").Val() })
	client.RPush(ctx, "jobs", "a")
	assert.Equal(t, []string{"jobs", "a"}, <-popped)
}

func TestGoRedisRunsScripts(t *testing.T) {
	ctx := t.Context()
	client, _ := goRedis(t)
	add := redis.NewScript(addScript)
	for _, want := range []int{2, 4} { // the first EVALSHA gets NOSCRIPT
		sum, err := add.Run(ctx, client, []string{"n"}, 2).Int()
		require.NoError(t, err)
		assert.Equal(t, want, sum)
	}
	client.FunctionLoad(ctx, "#!lua name=lib\nredis.register_function('first', function(_, args) return args[1] end)")
	assert.Equal(t, "a", client.FCall(ctx, "first", nil, "a").Val())
}
