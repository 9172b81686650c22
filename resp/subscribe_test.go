package resp

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
)

func TestSubscriberGetsEachKindOfMessage(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p, other := r.pipe(), r.pipe()
		p.check("SUBSCRIBE a; PSUBSCRIBE a*; SSUBSCRIBE a",
			"*3 $9 subscribe $1 a :1 *3 $10 psubscribe $2 a* :2 *3 $10 ssubscribe $1 a :1")
		other.check("PUBLISH a x; SPUBLISH a y", ":2 :1")
		p.expect("*3 $7 message $1 a $1 x *4 $8 pmessage $2 a* $1 a $1 x *3 $8 smessage $1 a $1 y")
		p.check("UNSUBSCRIBE; UNSUBSCRIBE; SUNSUBSCRIBE a",
			"*3 $11 unsubscribe $1 a :1 *3 $11 unsubscribe $-1 :1 *3 $12 sunsubscribe $1 a :0")
		p.check("PING; PING x; GET a", "*2 $4 pong $0  *2 $4 pong $1 x "+
			"-ERR Can't execute 'get': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
		p.check("RESET; PING; PUBLISH a x", "+RESET +PONG :0")
	})
}

func TestOwnMessagesFollowTheReply(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		const message = ">3 $7 message $1 a $1 x"
		p := r.pipe().useRESP3()
		p.check("SUBSCRIBE a; PUBLISH a x; PING", ">3 $9 subscribe $1 a :1 :1 "+message+" +PONG")
		p.check("MULTI; PUBLISH a x; SUBSCRIBE b; EXEC", "+OK +QUEUED +QUEUED *2 :1 >3 $9 subscribe $1 b :2 "+message)
		p.check("PING; BLPOP list 0", "+PONG")
		r.pipe().check("PUBLISH a x", ":1")
		p.expect(message)
	})
}

func TestMessagesComeOnlyBetweenTheConfirmations(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	p := r.listen()()
	var (
		publisher sync.WaitGroup
		done      atomic.Bool
	)
	defer publisher.Wait()
	defer done.Store(true)
	publisher.Go(func() {
		for i := 0; i < 100_000 && !done.Load(); i++ {
			cachetest.Must(r.cache.Publish("a", strconv.Itoa(i)))
		}
	})
	last := int64(-1)
	for range 200 {
		p.check("PING; SUBSCRIBE a", "+PONG *3 $9 subscribe $1 a :1")
		p.send("UNSUBSCRIBE")
		for v := cachetest.Must(redistest.Read(p.reader)); v.Elems[0].Text == "message"; v = cachetest.Must(redistest.Read(p.reader)) {
			require.Greater(t, v.Elems[2].Int(), last)
			last = v.Elems[2].Int()
		}
	}
}

func TestSlowSubscriberIsDropped(t *testing.T) {
	inBubble(t, Options{MaxBacklog: 10_000}, func(t *testing.T, r rig) {
		r.pipe().check("SUBSCRIBE a", "*3 $9 subscribe $1 a :1")
		synctest.Wait()
		var taken int64
		for range 20 {
			taken += cachetest.Must(r.cache.Publish("a", strings.Repeat("x", 1000)))
		}
		assert.EqualValues(t, 10, taken)
		assert.Empty(t, r.clients())
		assert.EqualValues(t, 1, r.stats.slowDisconnects.Load())
	})
}

func TestSilencedClientStillGetsConfirmations(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		for _, mode := range []replyMode{skipNextReply, repliesOff} {
			p.check("PING", "+PONG")
			synctest.Wait()
			r.client(1).replies = mode
			p.check("ECHO lost; UNSUBSCRIBE; RESET", "*3 $11 unsubscribe $-1 :0 +RESET")
		}
	})
}
