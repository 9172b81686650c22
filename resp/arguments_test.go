package resp

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// overwrite makes the server read over the requests that it has answered. It asks for the reply of an unknown command.
func (p *peer) overwrite() {
	p.t.Helper()
	p.send(strings.Repeat("#", keptBuffer/2))
	_, err := p.reader.ReadString('\n')
	require.NoError(p.t, err)
}

func TestStoredArgumentsOutliveTheirRequests(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.overwrite() // the buffer grows no more
		for _, size := range []int{5, 100, 300, 20_000} {
			v := strings.Repeat("v", size)
			bulk := fmt.Sprintf("$%d %s", size, v)
			for _, c := range [][4]string{
				{"SET @ @", "+OK", "GET @", bulk},
				{"APPEND @ @", fmt.Sprint(":", size), "GET @", bulk},
				{"HSET k @ @", ":1", "HGETALL k", "*2 " + bulk + " " + bulk},
				{"SADD k @", ":1", "SMEMBERS k", "*1 " + bulk},
				{"ZADD k 1 @", ":1", "ZRANGE k 0 -1", "*1 " + bulk},
				{"RPUSH k @ a; LSET k 1 @; LINSERT k AFTER @ @", ":2 +OK :3", "LRANGE k 0 -1", "*3" + strings.Repeat(" "+bulk, 3)},
				{"XADD k 1-1 @ @", "$3 1-1", "XRANGE k - +", "*1 *2 $3 1-1 *2 " + bulk + " " + bulk},
				{"RPUSH k a; RENAME k @", ":1 +OK", "KEYS *", "*1 " + bulk},
			} {
				p.check(strings.ReplaceAll(c[0], "@", v), c[1])
				p.overwrite()
				p.check(strings.ReplaceAll(c[2], "@", v)+"; FLUSHALL", c[3]+" +OK")
			}
		}
	})
}

func TestLargeCollectionsOutliveTheirRequests(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		lines := func(commands string) (sorted []string) {
			p.overwrite()
			p.send(commands + "; PING")
			for line := ""; line != "+PONG\r\n"; sorted = append(sorted, line) {
				line = cachetest.Must(p.reader.ReadString('\n'))
			}
			slices.Sort(sorted)
			return sorted
		}
		var pairs strings.Builder
		for i := range 600 {
			fmt.Fprintf(&pairs, " %d %0*d", i, 4+300*max(0, i-590), i)
		}
		for add, read := range map[string]string{
			"HSET k": "HGETALL k", "SADD k": "SMEMBERS k", "ZADD k": "ZRANGE k 0 -1", "RPUSH k": "LRANGE k 0 -1", "XADD k *": "XRANGE k - +",
		} {
			lines("DEL k; " + add + pairs.String())
			added := lines(read)
			assert.Contains(t, added, "0300\r\n", add)
			assert.NotContains(t, strings.Join(added, ""), "#", add)
			p.raw(encode("RESTORE", "k", "0", cachetest.Must(r.cache.Dump("k")), "REPLACE"))
			p.expect("+OK")
			assert.Equal(t, added, lines(read), add)
		}
	})
}

func TestWhatAConnectionKeepsOutlivesItsRequests(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p, other := r.pipe(), r.pipe()
		p.overwrite()

		p.check("MULTI; SET key value", "+OK +QUEUED")
		p.check("ECHO "+strings.Repeat("#", 50)+"; GET key; EXEC", "+QUEUED +QUEUED *3 +OK $50 "+strings.Repeat("#", 50)+" $5 value")

		p.check("MULTI"+strings.Repeat("; APPEND log a", keptQueue), "+OK"+strings.Repeat(" +QUEUED", keptQueue))
		p.check("STRLEN "+strings.Repeat("#", 5000), "+QUEUED")
		p.send("EXEC")
		p.skipTo(":0")
		p.check("GET log", fmt.Sprintf("$%d %s", keptQueue, strings.Repeat("a", keptQueue)))

		p.check("WATCH key", "+OK")
		p.overwrite()
		other.check("DEL key", ":1")
		p.check("MULTI; EXEC", "+OK *-1")

		p.send("BLPOP list 0") // the first in line gives it its name
		synctest.Wait()
		other.send("BLPOP list 0")
		synctest.Wait()
		cachetest.Must(r.cache.RPush("list", "a"))
		p.expect("*2 $4 list $1 a")
		p.overwrite()
		cachetest.Must(r.cache.RPush("list", "b"))
		other.expect("*2 $4 list $1 b")

		p.useRESP3().check("CLIENT TRACKING ON; GET key", "+OK _")
		p.overwrite()
		other.check("SET key 1", "+OK")
		p.expect(">2 $10 invalidate *1 $3 key")
	})
}

func TestWhatAProgramIsGivenOutlivesTheRequests(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		events := cachetest.Must(r.cache.Events(types.EventOptions{}))
		messages := cachetest.Must(r.cache.Subscribe("channel"))
		p := r.pipe()
		p.overwrite()
		p.check("SET key 1; PUBLISH channel message", "+OK :1")
		p.overwrite()
		assert.Equal(t, "key", cachetest.Must(events.Receive(t.Context())).Key)
		assert.Equal(t, "message", cachetest.Must(messages.Receive(t.Context())).Payload)
	})
	var seen []string
	intercept := func(args []string) error {
		seen = append(seen, args...)
		return nil
	}
	inBubble(t, Options{Intercept: intercept}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.check("SET key 1", "+OK")
		p.check("GET yek", "$-1")
		assert.Equal(t, []string{"SET", "key", "1", "GET", "yek"}, seen)
	})
}

// A request may be far larger than what it stores.
func TestAnEndedTransactionKeepsNoRequestAlive(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	add := func(members ...string) {
		require.NoError(t, cache.Update([]string{"k"}, func(tx *seawall.Tx) error {
			_, err := tx.SAdd("k", members...)
			return err
		}))
	}
	add(strings.Repeat("long", 20_000))
	add("its editor is put by")
	request := make([]byte, 1000)
	buffer, members := weak.Make(&request[0]), make([]string, 100)
	for i := range members {
		members[i] = view(request[:i+1])
	}
	add(members...)
	clear(members)
	runtime.GC() // a pool keeps what it has through one
	assert.Nil(t, buffer.Value())
}
