package types_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// queued takes what a subscription or a queue of events holds.
func queued[T any](q interface {
	Len() int
	Receive(context.Context) (T, error)
},
) (all []T) {
	for q.Len() > 0 {
		all = append(all, cachetest.Must(q.Receive(context.Background())))
	}
	return all
}

func TestPublishReachesChannelsAndPatternsButShardChannelsAreApart(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	assert.Zero(t, cachetest.Must(c.Publish("news", "unheard")))
	sub := cachetest.Must(c.Subscribe("news", "news", ""))
	require.NoError(t, sub.PSubscribe("n*"))
	shard := cachetest.Must(c.SSubscribe("news"))
	other := cachetest.Must(c.PSubscribe("n*", "x?"))

	assert.EqualValues(t, 3, cachetest.Must(c.Publish("news", "a\x00")))
	assert.EqualValues(t, 1, cachetest.Must(c.SPublish("news", "b")))
	byPattern := types.Message{Kind: "pmessage", Channel: "news", Pattern: "n*", Payload: "a\x00"}
	assert.Equal(t, []types.Message{{Kind: "message", Channel: "news", Payload: "a\x00"}, byPattern}, queued(sub))
	assert.Equal(t, []types.Message{byPattern}, queued(other))
	assert.Equal(t, []types.Message{{Kind: "smessage", Channel: "news", Payload: "b"}}, queued(shard))

	assert.Equal(t, []string{"", "news"}, cachetest.Must(c.PubSubChannels("*")))
	assert.Equal(t, []string{"news"}, cachetest.Must(c.PubSubShardChannels("n*")))
	assert.Equal(t, map[string]int64{"news": 1, "no": 0}, cachetest.Must(c.PubSubNumSub("news", "no")))
	assert.Equal(t, map[string]int64{"news": 1, "": 0}, cachetest.Must(c.PubSubShardNumSub("news", "")))
	assert.EqualValues(t, 2, cachetest.Must(c.PubSubNumPat()))

	require.NoError(t, errors.Join(sub.Close(), sub.Close(), other.PUnsubscribe()))
	assert.Zero(t, cachetest.Must(c.Publish("news", "c")))
	assert.EqualValues(t, 1, cachetest.Must(c.SPublish("news", "d")))
	assert.Empty(t, cachetest.Must(c.PubSubChannels("*")))
	assert.ErrorIs(t, sub.Subscribe("news"), seawall.ErrClosed)
}

func TestConfirmationsComeInOrderWithMessagesAndCountAsRedisDoes(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	sub := cachetest.Must(c.NewSubscription(types.SubscriptionOptions{Confirm: true}))
	require.NoError(t, errors.Join(sub.Subscribe("b", "a", "a"), sub.PSubscribe("p*"), sub.SSubscribe("s")))
	channels, patterns, shard := sub.Counts()
	assert.Equal(t, []int64{2, 1, 1}, []int64{channels, patterns, shard})
	cachetest.Must(c.Publish("a", "kept"))
	require.NoError(t, errors.Join(sub.Unsubscribe(), sub.Unsubscribe(), sub.PUnsubscribe("unknown"), sub.SUnsubscribe("s")))
	cachetest.Must(c.Publish("a", "late"))

	var got []string
	for _, m := range queued(sub) {
		got = append(got, m.Kind+" "+m.Channel+" "+m.Payload+strconv.FormatInt(m.Count, 10))
	}
	assert.Equal(t, []string{
		"subscribe b 1", "subscribe a 2", "subscribe a 2", "psubscribe p* 3", "ssubscribe s 1", "message a kept0",
		"unsubscribe a 2", "unsubscribe b 1", "punsubscribe unknown 1", "sunsubscribe s 0",
	}, got)
}

func TestAllSubscribersSeeOneOrder(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	a, b := cachetest.Must(c.Subscribe("0", "1", "2", "3")), cachetest.Must(c.PSubscribe("*"))
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for i := range 500 {
				cachetest.Must(c.Publish(strconv.Itoa(g), strconv.Itoa(i)))
			}
		})
	}
	next := map[string]int{}
	for range 2000 {
		m, same := cachetest.Must(a.Receive(t.Context())), cachetest.Must(b.Receive(t.Context()))
		require.Equal(t, m.Channel+" "+m.Payload, same.Channel+" "+same.Payload)
		require.Equal(t, strconv.Itoa(next[m.Channel]), m.Payload)
		next[m.Channel]++
	}
	wg.Wait()
}

func TestASlowSubscriberGetsWhatWasQueuedAndThenErrBacklog(t *testing.T) {
	for name, backlog := range map[string]types.Backlog{"count": {Count: 3}, "bytes": {Bytes: 3500}} {
		t.Run(name, func(t *testing.T) {
			c := cachetest.Open(t, seawall.Options{})
			slow, roomy := cachetest.Must(c.NewSubscription(types.SubscriptionOptions{Backlog: backlog})), cachetest.Must(c.Subscribe("c"))
			require.NoError(t, slow.Subscribe("c", "other"))
			for _, want := range []int64{2, 2, 2, 1, 1} {
				assert.Equal(t, want, cachetest.Must(c.Publish("c", strings.Repeat("x", 1000))))
			}
			var got []error
			for _, err := range slow.All(t.Context()) {
				got = append(got, errors.Unwrap(err))
			}
			assert.Equal(t, []error{nil, nil, nil, seawall.ErrBacklog}, got)
			assert.ErrorIs(t, slow.Subscribe("c"), seawall.ErrBacklog)
			assert.Equal(t, []string{"c"}, cachetest.Must(c.PubSubChannels("*")))
			assert.Equal(t, 5, roomy.Len())
		})
	}
}

func TestATransactionPublishesOnlyAtItsCommit(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	sub := cachetest.Must(c.Subscribe("c"))
	var kept *seawall.Tx
	for _, outcome := range []error{assert.AnError, nil} {
		err := c.Update(nil, func(tx *seawall.Tx) error {
			kept = tx
			assert.EqualValues(t, 1, cachetest.Must(tx.Publish("c", "m")))
			_, err := sub.Receive(t.Context())
			assert.ErrorIs(t, err, seawall.ErrReentrant, "the queue is empty, and waiting would never end")
			return outcome
		})
		assert.Equal(t, outcome, err)
	}
	_, err := kept.Publish("c", "late")
	assert.ErrorIs(t, err, seawall.ErrClosed)
	assert.Len(t, queued(sub), 1)
}

func TestReceiveEndsWithItsContextOrTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		idle, busy := cachetest.Must(c.Subscribe("idle")), cachetest.Must(c.Subscribe("busy"))
		cachetest.Must(c.Publish("busy", "last"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for _, sub := range []*types.Subscription{idle, busy} {
			_, err := sub.Receive(ctx)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
		for range 3 {
			go func() {
				_, err := idle.Receive(context.Background())
				assert.ErrorIs(t, err, seawall.ErrClosed)
			}()
		}
		synctest.Wait()
		require.NoError(t, c.Close())
		assert.Equal(t, "last", cachetest.Must(busy.Receive(t.Context())).Payload)
		_, receiveErr := busy.Receive(t.Context())
		_, publishErr := c.Publish("busy", "")
		_, subscribeErr := c.Subscribe("busy")
		_, eventsErr := c.Events(types.EventOptions{})
		for _, err := range []error{receiveErr, publishErr, subscribeErr, eventsErr} {
			assert.ErrorIs(t, err, seawall.ErrClosed)
		}
	})
}

func TestPublishAllocatesNothingWhileNobodyListens(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	assert.Zero(t, testing.AllocsPerRun(100, func() { cachetest.Must(c.Publish("c", "m")) }))
}
