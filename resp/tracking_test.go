package resp

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
)

const invalidate = ">2 $10 invalidate "

// tracking returns a client in RESP3 that has turned tracking on.
func (r rig) tracking(options string) *peer {
	p := r.pipe().useRESP3()
	p.check("CLIENT TRACKING ON"+options, "+OK")
	return p
}

func (p *peer) expectNothing() {
	p.t.Helper()
	p.check("PING", "+PONG")
}

func TestEveryKindOfChangeInvalidatesOnce(t *testing.T) {
	for name, change := range map[string]func(r rig){
		"a client":         func(r rig) { r.pipe().check("SET a 2; SET a 3", "+OK +OK") },
		"another database": func(r rig) { r.pipe().check("SELECT 1; SET a 2", "+OK +OK") },
		"a script":         func(r rig) { r.pipe().check("EVAL return(redis.call('del','a')) 0", ":1") },
		"Go":               func(r rig) { require.NoError(t, r.cache.Set("a", "2", 0)) },
		"expiry":           func(rig) { time.Sleep(time.Minute) },
		"eviction": func(r rig) {
			for i := range 10 {
				require.NoError(t, r.cache.Set(strconv.Itoa(i), "v", 0))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, seawall.Options{MaxKeys: 10}, Options{})
				p := r.tracking("")
				p.check("SET a 1 EX 10; GET a", "+OK $1 1")
				change(r)
				p.expect(invalidate + "*1 $1 a")
				p.expectNothing()
			})
		})
	}
}

func TestFlushInvalidatesEverythingOnce(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.tracking("")
		p.check("SELECT 9; GET a; FLUSHALL; SET a 1; FLUSHDB; PING", "+OK _ +OK "+invalidate+"_ +OK +OK "+invalidate+"_ +PONG")
	})
}

func TestInvalidationFollowsTheWholeReply(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		r.tracking("").check("MULTI; GET a; INCR a; GET b; EXEC", "+OK +QUEUED +QUEUED +QUEUED *3 _ :1 _ "+invalidate+"*1 $1 a")
	})
}

func TestBlockedReadIsInvalidatedAfterItsReply(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.tracking("")
		p.send("XREAD BLOCK 0 STREAMS s 0")
		synctest.Wait()
		r.pipe().check("XADD s 1-1 field value", "$3 1-1")
		p.skipTo("value")
		p.expect(invalidate + "*1 $1 s")
	})
}

func TestCachingChoosesTheNextCommandOrTransaction(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		in, out := r.tracking(" OPTIN"), r.tracking(" OPTOUT")
		in.check("GET a; CLIENT CACHING YES; MULTI; PTTL c; GET b; EXEC; GET d", "_ +OK +OK +QUEUED +QUEUED *2 :-2 _ _")
		out.check("CLIENT CACHING NO; GET a; CLIENT CACHING NO; GET; GET b",
			"+OK _ +OK -ERR wrong number of arguments for 'get' command _")
		r.pipe().check("MSET a 1 b 1 d 1", "+OK")
		for _, p := range []*peer{in, out} {
			p.check("PING", invalidate+"*1 $1 b +PONG")
		}
	})
}

func TestScriptRegistersWhatItReads(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.tracking("")
		p.check("SELECT 3; EVAL_RO return(redis.call('exists','a')) 1 b", "+OK :0")
		r.pipe().check("EVAL return(redis.call('exists','c')) 0; MSET a 1 b 1 c 1", ":0 +OK")
		p.check("PING", invalidate+"*1 $1 a +PONG")
	})
}

func TestNoLoopHidesOnlyOwnChanges(t *testing.T) {
	for _, mode := range []string{"", " BCAST"} {
		inBubble(t, Options{}, func(_ *testing.T, r rig) {
			p := r.tracking(" NOLOOP" + mode)
			p.check("GET a; SET a 1; LPOP a; EVAL return(redis.call('incr','a')) 0; MULTI; INCR a; GET a; EXEC",
				"_ +OK -WRONGTYPE Operation against a key holding the wrong kind of value :2 +OK +QUEUED +QUEUED *2 :3 $1 3")
			p.expectNothing()
			r.pipe().check("DEL a", ":1")
			p.check("SET a 1 PX 5; GET a", invalidate+"*1 $1 a +OK $1 1")
			p.expect(invalidate + "*1 $1 a")
		})
	}
}

func TestNoLoopsChangeOfASharedKeyLeavesOnlyItselfRegistered(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		writer, reader := r.tracking(" NOLOOP"), r.tracking("")
		writer.overwrite()
		reader.check("GET key", "_")
		writer.check("GET key; SET key 1", "_ +OK")
		reader.expect(invalidate + "*1 $3 key")
		writer.overwrite()
		assert.Equal(t, "1", r.pipe().info()["tracking_total_items"])

		reader.check("GET key; DEL key", "$1 1 :1 "+invalidate+"*1 $3 key")
		writer.check("PING", invalidate+"*1 $3 key +PONG")
		assert.Equal(t, "0", r.pipe().info()["tracking_total_items"])
	})
}

func TestBroadcastSendsAMessageForEachPrefix(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.tracking(" BCAST PREFIX a PREFIX bb")
		synctest.Wait()
		r.pipe().check("MSET a2 1 bb 1 a1 1 b 1 a1 2", "+OK")
		p.expect(invalidate + "*2 $2 a1 $2 a2 " + invalidate + "*1 $2 bb")
		require.NoError(t, r.cache.Set("a", "1", 0))
		p.expect(invalidate + "*1 $1 a")
		p.check("CLIENT TRACKING OFF; SET a 1; PING", "+OK +OK +PONG")
	})
}

func TestRedirectionReachesASubscriberAndSaysWhenItBreaks(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		listener := r.pipe()
		listener.check("SUBSCRIBE __redis__:invalidate", "*3 $9 subscribe $20 __redis__:invalidate :1")
		p := r.tracking(" REDIRECT 1")
		p.check("CLIENT GETREDIR; GET a; SET a 1", ":1 _ +OK")
		listener.expect("*3 $7 message $20 __redis__:invalidate *1 $1 a")
		p.check("CLIENT KILL ID 1; GET a; DEL a; CLIENT TRACKINGINFO", ":1 $1 1 :1 >2 $21 tracking-redir-broken :1 "+
			"%3 $5 flags ~2 $2 on $15 broken_redirect $8 redirect :1 $8 prefixes *0")
	})
}

func TestFullTrackingTableInvalidatesToMakeRoom(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.tracking("")
		p.check("CONFIG SET tracking-table-max-keys 2; MGET a b c", "+OK *3 _ _ _")
		p.expect(invalidate + "*1 $1")
		assert.Equal(t, "2", r.pipe().info()["tracking_total_keys"])
		require.NoError(t, p.Close())
		synctest.Wait()
		assert.Equal(t, "0", r.pipe().info()["tracking_total_items"])
		assert.False(t, r.keys.AllListeners().Any())
	})
}

// A client that keeps a copy until it is told otherwise must end with the last value, however reads and writes fall.
func TestCopyIsNeverLeftStale(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	p := r.listen()().useRESP3()
	p.check("CLIENT TRACKING ON; SET k 0", "+OK +OK")
	line := func() string {
		text, err := p.reader.ReadString('\n')
		require.NoError(t, err)
		return strings.TrimSpace(text)
	}
	for round := 1; round <= 2000; round++ {
		value, written := fmt.Sprint(round), make(chan error)
		p.send("GET k")
		go func() { written <- r.cache.Set("k", value, 0) }()
		require.NoError(t, <-written)
		p.send("PING")
		kept := ""
		for text := line(); text != "+PONG"; text = line() {
			if text == "invalidate" {
				kept = ""
			} else if _, err := strconv.Atoi(text); err == nil {
				kept = text
			}
		}
		require.Contains(t, []string{"", value}, kept)
	}
}

func TestAnUnansweredHelloLosesNoInvalidation(t *testing.T) {
	var cache *seawall.Cache
	change := func(args []string) error {
		if args[0] == "hello" {
			return cache.Set("a", "1", 0)
		}
		return nil
	}
	inBubble(t, Options{Intercept: change}, func(_ *testing.T, r rig) {
		cache = r.cache
		r.tracking("").check("GET a; CLIENT REPLY SKIP; hello 3; ECHO done", "_ "+invalidate+"*1 $1 a $4 done")
	})
}
