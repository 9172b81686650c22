package resp

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
)

func TestPipelineGoesOnBehindABlockedCommand(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p, other := r.pipe(), r.pipe()
		p.check("SELECT 2; BLPOP a 0; BLPOP b 1; ECHO x", "+OK")
		p.send("ECHO y")
		assert.EqualValues(t, 1, r.stats.blocked.Load())
		other.check("RPUSH a 0; SELECT 2; RPUSH a 2", ":1 +OK :1")
		start := time.Now()
		p.expect("*2 $1 a $1 2 *-1 $1 x $1 y")
		assert.Equal(t, time.Second, time.Since(start))
		assert.Zero(t, r.stats.blocked.Load())
		p.check("PING", "+PONG")
	})
}

func TestBlockedClientThatLeavesTakesNothing(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.send("BLPOP a 0; SET b 1")
		p.send("PING")
		require.NoError(t, p.Close())
		synctest.Wait()
		assert.Empty(t, r.clients())
		assert.Zero(t, r.stats.blocked.Load())
		r.pipe().check("RPUSH a 1; LLEN a; GET b", ":1 :1 $-1")
	})
}

func TestElementPushedJustAfterADisconnectStays(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	dial := r.listen()
	for i := range int64(50) {
		p := dial()
		p.check("PING; BLPOP a 0", "+PONG")
		socket := r.client(i + 1).direct
		if socket == nil {
			t.Skip("this system cannot look at a socket")
		}
		require.NoError(t, p.Close())
		for !socket.peerClosed() { //nolint:revive // the end is on its way through the kernel
		}
		cachetest.Must(r.cache.RPush("a", "1"))
		require.EqualValues(t, 1, cachetest.Must(r.cache.Del("a")))
	}
}

func TestUnblockEndsOneWait(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.check("PING", "+PONG")
		c := r.client(1)
		assert.False(t, c.unblock(errs.ErrNotFound))
		for cause, reply := range map[error]string{errs.ErrNotFound: "*-1", command.Error("UNBLOCKED now"): "-UNBLOCKED now"} {
			p.send("BLPOP a 0")
			synctest.Wait()
			assert.True(t, c.unblock(cause))
			p.expect(reply)
		}
	})
}

func TestInputBehindABlockedCommandIsLimited(t *testing.T) {
	inBubble(t, Options{MaxBulk: 100}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.send("BLPOP a 0")
		_, err := p.Write([]byte(strings.Repeat("PING\r\n", 200_000)))
		require.Error(t, err)
		assert.EqualValues(t, 1, r.stats.inputDisconnects.Load())
	})
}
