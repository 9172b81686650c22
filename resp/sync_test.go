package resp

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/persist"
)

// withSlowSync runs a test on a server with SyncAlways, where a pipeline's sync takes a second and then returns failure.
func withSlowSync(t *testing.T, failure error, test func(*testing.T, rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, seawall.Options{Dir: t.TempDir(), Persist: persist.Options{Sync: persist.SyncAlways}}, Options{})
		syncLog := r.syncLog
		require.NotNil(t, syncLog)
		r.syncLog = func() error {
			time.Sleep(time.Second)
			assert.NoError(t, syncLog())
			return failure
		}
		test(t, r)
	})
}

func TestAPipelinesWritesShareASyncThatComesBeforeTheirReplies(t *testing.T) {
	withSlowSync(t, nil, func(t *testing.T, r rig) {
		p := r.pipe()
		for _, c := range []struct {
			commands, replies string
			syncs             int
		}{
			{"SET a 1; GET a; MSET a 2 b 3; INCR a", "+OK $1 1 +OK :3", 1},
			{"GET a; LPOP a", "$1 3 -WRONGTYPE Operation against a key holding the wrong kind of value", 0},
			{"SET a 1; SELECT 1; SET a 2; SELECT 0; GET a", "+OK +OK +OK +OK $1 1", 2},
			{"CLIENT REPLY OFF; SET a 1; SET b 2; CLIENT REPLY ON", "+OK", 1},
			{"SET a 1; SET b 2; BLPOP list 0", "+OK +OK", 1},
		} {
			started := time.Now()
			p.check(c.commands, c.replies)
			assert.Equal(t, time.Duration(c.syncs)*time.Second, time.Since(started), c.commands)
		}
	})
}

func TestAMessageFollowsTheSyncOfTheWritesBeforeIt(t *testing.T) {
	withSlowSync(t, nil, func(t *testing.T, r rig) {
		listener, started := r.pipe(), time.Now()
		listener.check("SUBSCRIBE c", "*3 $9 subscribe $1 c :1")
		r.pipe().send("SET a 1; PUBLISH c m")
		listener.expect("*3 $7 message $1 c $1 m")
		assert.Equal(t, time.Second, time.Since(started))
	})
}

func TestAFailedSyncIsTheReplyOfEachWriteThatSharedIt(t *testing.T) {
	withSlowSync(t, seawall.ErrPersist, func(t *testing.T, r rig) {
		set := r.table.Lookup("set")
		p, failure := r.pipe(), "-"+set.MessageFor(seawall.ErrPersist)
		p.check("PING; SET a x; GET a; INCR a; APPEND a y; CLIENT REPLY SKIP; SET b 1; DEL b; STRLEN a",
			"+PONG "+failure+" $1 x -ERR value is not an integer or out of range "+failure+" "+failure+" :2")
		assert.Equal(t, int64(2), r.stats.commands[set.Index()].failed.Load())
	})
}
