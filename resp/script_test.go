package resp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
)

func TestScriptRunsInsideATransaction(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		r.pipe().check("SELECT 2; MULTI; SET a 1; EVAL return(redis.call('incr','a')) 0; EXEC; GET a",
			"+OK +OK +QUEUED +QUEUED *2 +OK :2 $1 2")
	})
}

func TestScriptsNeedPermissionBeyondLoopback(t *testing.T) {
	for allow, want := range map[bool]string{false: "-" + string(errNoScripts), true: ":1"} {
		inBubble(t, Options{Password: "secret", AllowScripts: allow}, func(_ *testing.T, r rig) {
			r.publicPipe().check("AUTH secret; EVAL return(1) 0", "+OK "+want)
			r.pipe().check("AUTH secret; EVAL return(1) 0", "+OK :1")
		})
	}
}

func TestScriptErrorIsCountedOnce(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.send("SET a 1; EVAL redis.call('lpop','a') 0; EVAL redis.pcall('lpop','a') 0; EVAL return({err='MINE\tx'}) 0; PING")
		p.skipTo("+PONG")
		assert.EqualValues(t, 3, r.stats.errorReplies.Load())
		assert.EqualValues(t, 2, r.stats.commands[r.table.Lookup("lpop").Index()].failed.Load())
	})
}

// spin starts an endless script, and returns its client once others hear of it.
func (r rig) spin() *peer {
	r.scripts.SetBusyThreshold(0)
	p := r.pipe()
	p.raw(encode("EVAL", "redis.call('set', 'a', 1) while true do end", "0"))
	require.Eventually(r.t, func() bool { return r.scripts.Busy() != nil }, time.Minute, time.Millisecond)
	return p
}

func TestOthersAreBusyUntilAScriptIsKilled(t *testing.T) {
	const busy = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	r := newRig(t, seawall.Options{}, Options{ScriptTimeout: time.Minute})
	r.spin()
	r.pipe().check("PING; MULTI; EXEC; SCRIPT KILL; GET a",
		"-"+busy+" +OK -EXECABORT Transaction discarded because of: "+busy+" +OK $-1")
}

func TestCloseStopsAScript(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{ScriptTimeout: time.Hour})
	p := r.spin()
	require.NoError(t, r.Close())
	p.expectEnd()
}
