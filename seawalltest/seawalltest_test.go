package seawalltest_test

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/resp"
	"github.com/seawall/seawall/seawalltest"
	"github.com/seawall/seawall/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T { return cachetest.Must(value, err) }

// A client sends inline commands.
type client struct {
	net.Conn
	replies *bufio.Reader
}

func newClient(conn net.Conn) client { return client{conn, bufio.NewReader(conn)} }

func dial(t *testing.T, c *seawalltest.Cache) client {
	return newClient(must(c.Dial(t.Context(), "", "")))
}

func (c client) send(line string) { _, _ = fmt.Fprint(c, line, "\r\n") } // reply tells of a failure

func (c client) reply() string {
	v, err := redistest.Read(c.replies)
	if err != nil {
		return "disconnected"
	}
	return v.Strings()[0]
}

func (c client) do(line string) string {
	c.send(line)
	return c.reply()
}

func TestClientsAndMethodsShareTheDataUntilTheTestEnds(t *testing.T) {
	var c *seawalltest.Cache
	t.Run("test", func(t *testing.T) {
		c = seawalltest.NewWith(t, seawalltest.Options{Server: resp.Options{Password: "secret"}})
		require.NoError(t, c.Set("k", "v", 0))
		for _, client := range []client{newClient(must(net.Dial("tcp", c.Addr()))), newClient(must(c.DialRueidis(t.Context(), "", nil, nil)))} {
			defer client.Close()
			assert.Contains(t, client.do("GET k"), "NOAUTH")
			client.do("AUTH secret")
			assert.Equal(t, "v", client.do("GET k"))
		}
	})
	_, err := c.Get("k")
	assert.ErrorIs(t, err, seawall.ErrClosed)
	_, err = c.Dial(t.Context(), "", "")
	assert.ErrorIs(t, err, seawall.ErrClosed)
}

func TestTimeRunsUnlessFrozen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := seawalltest.New(t)
		require.NoError(t, c.Set("k", "v", time.Hour))
		for _, step := range []struct {
			change func()
			left   float64
		}{{func() {}, 59}, {c.Freeze, 59}, {func() { c.Advance(9 * time.Minute) }, 50}, {c.Thaw, 49}, {func() { c.Advance(-time.Hour) }, 48}} {
			step.change()
			time.Sleep(time.Minute)
			assert.InDelta(t, step.left, must(c.TTL("k")).Minutes(), 0)
		}
	})
}

func TestOneClockServesEverythingAlsoInThePast(t *testing.T) {
	c := seawalltest.New(t)
	require.NoError(t, c.Set("earlier", "v", time.Hour))
	c.Freeze()
	c.SetTime(time.Unix(1000, 0))
	client := dial(t, c)
	assert.Equal(t, "1000", client.do("TIME"))
	assert.Equal(t, "1000000-0", client.do("XADD s * f v"))

	client.do("CONFIG SET notify-keyspace-events Ex")
	client.do("SET k v EX 5")
	client.do("SUBSCRIBE __keyevent@0__:expired")
	c.Advance(5 * time.Second)
	assert.Equal(t, "message", client.do("PING"), "the key went before Advance returned")
	assert.EqualValues(t, 2, must(c.DBSize()))
}

func TestABlockingCommandTimesOutByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := seawalltest.New(t), time.Now()
		client := dial(t, c)
		client.send("BLPOP jobs 60")
		synctest.Wait()
		c.Advance(20 * time.Second)
		c.Freeze()
		time.Sleep(time.Hour)
		c.Thaw()
		client.reply()
		assert.Equal(t, time.Hour+40*time.Second, time.Since(start))

		client.send("BLPOP jobs 60")
		synctest.Wait()
		c.Advance(time.Minute)
		client.reply()
		assert.Equal(t, time.Hour+40*time.Second, time.Since(start))
	})
}

func TestASeedRepeatsTheRandomCommands(t *testing.T) {
	choices := func(seed uint64) (all []any) {
		c := seawalltest.New(t) // with hash seeds of its own
		c.Seed(seed)
		for i := range 300 {
			s := "m" + strconv.Itoa(i)
			must(c.SAdd("set", s))
			must(c.HSet("hash", s, s))
			must(c.ZAdd("zset", types.Z{Member: s}))
			require.NoError(t, c.Set(s, s, 0))
		}
		for _, n := range []int64{1, 5, 200, 1000} {
			all = append(all, must(c.RandomKey()), must(c.SRandMember("set")), must(c.SRandMemberN("set", -n)),
				must(c.HRandField("hash", n)), must(c.HRandFieldWithValues("hash", -n)), must(c.ZRandMemberN("zset", n)),
				must(c.SPop("set")), must(c.SPopN("set", n)), must(c.SCard("set")))
		}
		assert.EqualValues(t, 298, all[8])
		return all
	}
	first := choices(1)
	assert.Equal(t, first, choices(1))
	assert.NotEqual(t, first, choices(2))
}

func TestChosenCommandsFailUntilRecover(t *testing.T) {
	c := seawalltest.New(t)
	client := dial(t, c)
	c.Fail("READONLY not now", "SET", "client id")
	assert.Equal(t, "READONLY not now", client.do("set k v"))
	assert.Equal(t, "READONLY not now", client.do("CLIENT ID"))
	assert.Equal(t, "OK", client.do("CLIENT SETNAME n"))
	c.Fail("all is lost")
	assert.Equal(t, "ERR all is lost", client.do("SET k v"))
	c.Recover()
	assert.Equal(t, "0", client.do("EXISTS k"))
}

func TestAnOutageEndsOnTheSameAddressWithTheSameData(t *testing.T) {
	c := seawalltest.New(t)
	addr := c.Addr()
	connect := func() client {
		conn := must(net.Dial("tcp", addr))
		t.Cleanup(func() { conn.Close() })
		return newClient(conn)
	}
	for _, cut := range []func(){c.Drop, c.Outage} {
		clients := []client{connect(), dial(t, c)}
		for _, client := range clients {
			client.do("INCR n")
			client.send("BLPOP jobs 0")
		}
		cut()
		must(c.RPush("jobs", "a"))
		assert.EqualValues(t, 1, must(c.Del("jobs")), "nobody is left to take it")
		for _, client := range clients {
			assert.Equal(t, "disconnected", client.reply())
		}
	}
	assert.Equal(t, "disconnected", connect().do("PING"))
	_, err := c.Dial(t.Context(), "", "")
	require.ErrorContains(t, err, "refused")
	c.Recover()
	assert.Equal(t, "4", connect().do("GET n"))
}

func BenchmarkOpenAndClose(b *testing.B) {
	for b.Loop() {
		t := &cleanups{TB: b}
		seawalltest.New(t).Addr()
		t.last()
	}
}

// cleanups lets a benchmark end a test when it likes.
type cleanups struct {
	testing.TB
	last func()
}

func (c *cleanups) Cleanup(f func()) { c.last = f }
