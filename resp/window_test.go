package resp

import (
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
)

func TestRequestsParsedAheadFollowTheCommandsBeforeThem(t *testing.T) {
	inBubble(t, Options{Password: "secret"}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.check("AUTH secret; MSET"+strings.Repeat(" a 1 b 2", 20)+"; SELECT 1; GET a; INCR b; RESET; MGET"+strings.Repeat(" a", strangerArgs),
			"+OK +OK +OK $-1 :1 +RESET -ERR Protocol error: unauthenticated multibulk length")
		p.expectEnd()
	})
}

func TestProtocolErrorFollowsTheRepliesBeforeIt(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.raw(strings.Repeat(encode("SET", "a", "1"), windowRequests+2) + "*x\r\n")
		p.expect(strings.Repeat("+OK ", windowRequests+2) + "-ERR Protocol error: invalid multibulk length")
		p.expectEnd()
	})
}

func TestAPipelineThatBlocksInItsTurnHoldsNobodyUp(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		trims, done := strings.Repeat("LTRIM k 0 -1; ", minTurn), strings.Repeat("+OK ", minTurn)
		waiter := r.pipe()
		waiter.check(trims+"BLPOP k 0", strings.TrimSpace(done))
		r.pipe().check(trims+"RPUSH k a", done+":1")
		waiter.expect("*2 $1 k $1 a")
	})
}

func TestAPipelineThatStallsOrEndsInItsTurnHoldsNobodyUp(t *testing.T) {
	trims, done := strings.Repeat("LTRIM k 0 -1; ", minTurn), strings.Repeat("+OK ", minTurn)
	for name, last := range map[string]string{
		"reads nothing": "LRANGE k 0 -1; LRANGE k 0 -1",
		"is killed":     "CLIENT KILL ID 2 SKIPME no",
		"panics":        "AUTH x",
		"sleeps":        "WAIT 1 0",
		"is in MULTI":   "MULTI",
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, Options{MaxBacklog: flushAt, Logger: slog.New(slog.DiscardHandler)}, func(t *testing.T, r rig) {
				auth := r.table.Lookup("auth")
				auth.Flags, auth.Run = 0, onConn(func(*conn, []string) error { panic("broken") }) // without flags it runs in the turn
				other := r.pipe()
				other.check("RPUSH k "+strings.Repeat("v", 2*flushAt), ":1")
				r.pipe().send(trims + last)
				synctest.Wait()
				started := time.Now()
				other.check(trims+"LLEN k", done+":1")
				assert.Zero(t, time.Since(started))
			})
		})
	}
}

func TestAPipelineThatIsInterceptedHoldsNobodyUp(t *testing.T) {
	intercept := func(args []string) error {
		if args[0] == "PING" {
			time.Sleep(time.Minute)
		}
		return nil
	}
	inBubble(t, Options{Intercept: intercept}, func(t *testing.T, r rig) {
		trims, done := strings.Repeat("LTRIM k 0 -1; ", minTurn), strings.Repeat("+OK ", minTurn)
		slow, started := r.pipe(), time.Now()
		slow.send(trims + "PING")
		synctest.Wait()
		r.pipe().check(trims+"RPUSH k a", done+":1")
		assert.Zero(t, time.Since(started))
		slow.expect(done + "+PONG")
	})
}

func TestAPipelineThatWaitsForItsKeyHoldsUpNoOtherShard(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{}) // in a bubble, nothing could wait for the wait at a mutex
	stalled := r.pipe()
	trims := func(key string) string { return strings.Repeat("LTRIM "+key+" 0 -1; ", minTurn) + "PING" }
	done := strings.Repeat("+OK ", minTurn) + "+PONG"
	require.NoError(t, r.cache.Update([]string{"k"}, func(*seawall.Tx) error {
		stalled.send(trims("k"))
		for r.client(1).lastCommand.Load() == nil { // until it has its turn
			runtime.Gosched()
		}
		other := r.pipe()
		for i := range 2000 {
			if key := strconv.Itoa(i); r.keys.ShardOf(key) != r.keys.ShardOf("k") {
				other.check(trims(key), done)
			}
		}
		return nil
	}))
	stalled.expect(done)
}
