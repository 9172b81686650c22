package command_test

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/redistest"
)

// The differential test has no subscribers, so there every count is 0.
func TestPubSubCountsSubscribersAsRedisDoes(t *testing.T) {
	addr, c := redistest.Start(t), cachetest.Open(t, seawall.Options{})
	for range 2 {
		sub, redis := cachetest.Must(c.Subscribe()), redistest.Dial(t, addr, 2)
		redis.Pipeline([]string{"SUBSCRIBE", "news"}, []string{"PSUBSCRIBE", "n*"}, []string{"PSUBSCRIBE", "*s"}, []string{"SSUBSCRIBE", "nil"})
		for _, err := range []error{sub.Subscribe("news"), sub.PSubscribe("n*", "*s"), sub.SSubscribe("nil")} {
			assert.NoError(t, err)
		}
	}
	table, redis := command.NewTable(), redistest.Dial(t, addr, 2)
	for _, line := range []string{
		"PUBLISH news m", "PUBLISH nil m", "SPUBLISH news m", "SPUBLISH nil m", "PUBSUB CHANNELS", "PUBSUB CHANNELS x*",
		"PUBSUB SHARDCHANNELS n??", "PUBSUB NUMSUB news nil news", "PUBSUB SHARDNUMSUB news nil", "PUBSUB NUMPAT",
	} {
		call, args := command.Call{DB: c.Commands}, strings.Fields(line)
		assert.NoError(t, table.Do(&call, args))
		assert.Equal(t, redis.Do(args...), cachetest.Must(redistest.Read(bufio.NewReader(bytes.NewReader(call.Reply.Buf)))), line)
	}
}
