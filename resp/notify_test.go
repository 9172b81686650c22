package resp

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
)

func TestEventFlagsPrintAsRedisDoes(t *testing.T) {
	for given, want := range map[string]string{"": "", "KA": "AK", "EA": "AE", "gKE": "gKE", "$lshzxeKE": "$lshzxeKE", "mEn": "nEm"} {
		assert.Equal(t, want, cachetest.Must(parseEventFlags(given)).String())
	}
	_, err := parseEventFlags("K?")
	assert.Error(t, err)
}

// eventful has a command for each of Redis's events but georadiusstore, which is told as geosearchstore.
const eventful = `SET s 1; SET s 2 EX 100; SETEX t 100 v; SET s 3 KEEPTTL; PERSIST s; EXPIRE s 100; INCR s; INCRBYFLOAT s 1; APPEND s 1
SETRANGE s 0 1; SETBIT b 1 1; BITFIELD b SET u8 0 1; BITOP NOT b2 b; MSET m 1 n 2; GETSET m 2; GETEX m EX 100; GETDEL m; GET m
RENAME n o; COPY o p; MOVE p 1; DEL o; PFADD hl a; PFMERGE hm hl
RPUSH l 1 2 3 4 5 6; LPUSH l 0; LSET l 0 9; LINSERT l BEFORE 9 8; LREM l 0 8; LPOP l; RPOP l; SORT l STORE l3; LMOVE l l2 LEFT RIGHT; LTRIM l 1 0
HSET h a 1; HINCRBY h a 1; HINCRBYFLOAT h a 1; HDEL h a
SADD a 1 2 3; SREM a 1; SUNIONSTORE a2 a; SINTERSTORE a2 a; SDIFFSTORE a2 a; SMOVE a a3 2; SPOP a
ZADD z 1 a 2 b 3 c 4 d 5 e 6 f; ZINCRBY z 1 f; ZUNIONSTORE z2 1 z; ZINTERSTORE z2 1 z; ZDIFFSTORE z2 1 z; ZRANGESTORE z2 z 0 1
ZREM z a; ZPOPMIN z; ZPOPMAX z; ZREMRANGEBYSCORE z 3 3; ZREMRANGEBYRANK z 0 0; ZREMRANGEBYLEX z - +
GEOADD g 1 1 a; GEOSEARCHSTORE g2 g FROMMEMBER a BYRADIUS 1 m
XADD x 1 a b; XADD x MAXLEN 1 2 a b; XGROUP CREATE x g 0; XREADGROUP GROUP g c STREAMS x >; XGROUP SETID x g 0
XGROUP DELCONSUMER x g c; XGROUP DESTROY x g; XDEL x 2; XSETID x 9; XGROUP CREATE y g $ MKSTREAM
MULTI; SELECT 5; SET s 1 PX 100000; LPUSH l 1; EXEC; FLUSHALL`

func eventsOf(t *testing.T, addr string, enable func(*redistest.Client)) (events []string) {
	listener, writer := redistest.Dial(t, addr, 2), redistest.Dial(t, addr, 2)
	enable(writer)
	listener.Do("PSUBSCRIBE", "__key*")
	for line := range strings.SplitSeq(strings.ReplaceAll(eventful, "\n", "; "), "; ") {
		require.NotEqual(t, redistest.Error, writer.Do(strings.Fields(line)...).Kind, line)
	}
	writer.Do("PUBLISH", "__keys", "end")
	for {
		// Each PING reads one message, as its own reply waits behind them all.
		message := listener.Do("PING").Strings()
		if message[3] == "end" {
			return events
		}
		events = append(events, message[2]+" "+message[3])
	}
}

func TestNotificationsAreThoseOfRedis(t *testing.T) {
	for _, flags := range []string{"KEA", "Eg", "E$", "El", "Es", "Eh", "Ez", "Et", "En", "Em", "A"} {
		r := newRig(t, seawall.Options{}, Options{})
		want := eventsOf(t, redistest.Start(t), func(c *redistest.Client) { c.Do("CONFIG", "SET", "notify-keyspace-events", flags) })
		got := eventsOf(t, r.listen()().RemoteAddr().String(), func(*redistest.Client) { r.notifier.set(cachetest.Must(parseEventFlags(flags))) })
		assert.Equal(t, want, got, flags)
	}
}

func TestExpiryAndEvictionAreNotified(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		r.notifier.set(cachetest.Must(parseEventFlags("Kx")))
		p := r.pipe()
		p.check("SET a 1 PX 5; SUBSCRIBE __keyspace@0__:a", "+OK *3 $9 subscribe $16 __keyspace@0__:a :1")
		time.Sleep(time.Second)
		p.expect("*3 $7 message $16 __keyspace@0__:a $7 expired")
	})
	r := newRig(t, seawall.Options{MaxKeys: 1}, Options{})
	r.notifier.set(cachetest.Must(parseEventFlags("Ke")))
	r.pipe().useRESP3().check("SUBSCRIBE __keyspace@0__:a; SET a 1 EX 100; SET b 1",
		">3 $9 subscribe $16 __keyspace@0__:a :1 +OK +OK >3 $7 message $16 __keyspace@0__:a $7 evicted")
}
