package redistest_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/redistest"
)

func proxied(t *testing.T) (client *redis.Client, proxy *redistest.Proxy, addr string) {
	addr = redistest.Start(t)
	proxy = redistest.NewProxy(t, addr)
	client = redis.NewClient(&redis.Options{Addr: addr, Dialer: proxy.Dial, ReadTimeout: time.Minute})
	t.Cleanup(func() { client.Close() })
	require.NoError(t, client.Ping(t.Context()).Err())
	return client, proxy, addr
}

func TestDroppedReplyMakesTheClientResend(t *testing.T) {
	client, proxy, _ := proxied(t)
	dropped := proxy.DropNextReply(redistest.Command("INCR"))
	require.EqualValues(t, 2, client.Incr(t.Context(), "n").Val())
	<-dropped
}

func TestPipelineIsOneRoundTrip(t *testing.T) {
	client, proxy, addr := proxied(t)
	for range 2 { // the first may open a connection
		proxy.TakeRoundTrips()
		pipe := client.Pipeline()
		for range 5000 {
			pipe.Incr(t.Context(), "n")
		}
		_, err := pipe.Exec(t.Context())
		require.NoError(t, err)
	}
	require.Equal(t, map[string]int{addr: 1}, proxy.TakeRoundTrips())
}

func TestFaultsLastUntilHealed(t *testing.T) {
	client, proxy, addr := proxied(t)
	ctx := t.Context()
	sub := client.Subscribe(ctx, "news")
	defer sub.Close()
	_, err := sub.Receive(ctx)
	require.NoError(t, err)

	proxy.SilenceSubscribers()
	require.EqualValues(t, 1, client.Publish(ctx, "news", "late").Val())
	_, err = sub.ReceiveTimeout(ctx, 20*time.Millisecond)
	require.Error(t, err)
	proxy.Heal()
	message, err := sub.ReceiveMessage(ctx)
	require.NoError(t, err)
	require.Equal(t, "late", message.Payload)

	proxy.Silence()
	require.Error(t, client.WithTimeout(10*time.Millisecond).Ping(ctx).Err())
	proxy.Refuse()
	_, err = proxy.Dial(ctx, "tcp", addr)
	require.Error(t, err)
	proxy.Heal()
	require.NoError(t, client.Ping(ctx).Err())
}
