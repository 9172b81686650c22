package resp

import (
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
)

// ask returns the replies to commands as they are on the wire.
func (p *peer) ask(commands string) (replies string) {
	p.t.Helper()
	const end = "$3\r\nend\r\n"
	p.send(commands + "; ECHO end")
	for !strings.HasSuffix(replies, end) {
		line, err := p.reader.ReadString('\n')
		require.NoError(p.t, err)
		replies += line
	}
	return strings.TrimSuffix(replies, end)
}

func TestAdministrationAnswersAsRedisDoes(t *testing.T) {
	r := newRig(t, seawall.Options{}, Options{})
	ours, theirs := r.pipe(), r.peerOn(cachetest.Must(net.Dial("tcp", redistest.Start(t))))
	for _, protocol := range []string{"2", "3"} {
		ours.ask("HELLO " + protocol)
		theirs.ask("HELLO " + protocol)
		for commands := range strings.Lines(administration) {
			commands = strings.TrimSuffix(commands, "\n")
			assert.Equal(t, theirs.ask(commands), ours.ask(commands), commands)
		}
	}
}

const administration = `CLIENT; CLIENT x; CLIENT GETNAME; CLIENT SETNAME é; CLIENT SETNAME a; CLIENT GETNAME; CLIENT SETNAME ; CLIENT GETNAME
CLIENT SETINFO a b; CLIENT SETINFO lib-name é; CLIENT SETINFO LIB-VER 1; CLIENT NO-EVICT x; CLIENT NO-TOUCH off
CLIENT KILL a; CLIENT KILL ID 0; CLIENT KILL ID 999; CLIENT KILL TYPE x; CLIENT KILL USER x; CLIENT KILL SKIPME x; CLIENT KILL ID 1 x
CLIENT LIST x; CLIENT LIST TYPE x; CLIENT LIST TYPE master; CLIENT LIST ID x; CLIENT LIST ID 999
CLIENT UNBLOCK x; CLIENT UNBLOCK 999; CLIENT UNBLOCK 1 x; CLIENT UNBLOCK 1 error x
CLIENT REPLY x; CLIENT REPLY SKIP; ECHO a; ECHO b; CLIENT REPLY OFF; CLIENT REPLY SKIP; ECHO c; ECHO d; CLIENT REPLY ON
CLIENT TRACKING x; CLIENT TRACKING ON x; CLIENT TRACKING ON PREFIX a; CLIENT TRACKING ON BCAST OPTIN; CLIENT TRACKING ON OPTIN OPTOUT
CLIENT TRACKING ON REDIRECT 999; CLIENT TRACKING ON REDIRECT x; CLIENT TRACKING ON BCAST PREFIX a PREFIX ab; CLIENT CACHING yes
CLIENT TRACKING ON OPTIN NOLOOP; CLIENT CACHING no; CLIENT CACHING x; CLIENT CACHING yes; CLIENT TRACKINGINFO; CLIENT GETREDIR
CLIENT TRACKING ON OPTOUT; CLIENT TRACKING ON BCAST; CLIENT TRACKINGINFO; CLIENT TRACKING OFF; CLIENT TRACKINGINFO; CLIENT GETREDIR
CLIENT TRACKING ON BCAST PREFIX b; CLIENT TRACKING ON BCAST PREFIX a; CLIENT TRACKING ON BCAST PREFIX bc; CLIENT TRACKINGINFO; CLIENT TRACKING OFF
CONFIG SET a b; CONFIG SET hz x; CONFIG SET hz 1 hz 2; CONFIG SET hz 1 x; CONFIG SET maxclients 0; CONFIG SET dir /; CONFIG SET dbfilename x
CONFIG SET databases 2; CONFIG SET maxmemory x; CONFIG SET maxmemory 0; CONFIG SET appendonly x; CONFIG SET appendfsync x; CONFIG SET save x
CONFIG SET hash-max-ziplist-value 1kb; CONFIG GET hash-max-listpack-v*; CONFIG GET HZ; CONFIG GET timeout time*; CONFIG GET none
CONFIG SET notify-keyspace-events EA; CONFIG SET notify-keyspace-events ?; CONFIG GET notify-keyspace-events; CONFIG RESETSTAT
CONFIG SET lua-time-limit 7; CONFIG GET busy-reply-threshold; CONFIG SET client-output-buffer-limit x; CONFIG GET client-output-buffer-limit
COMMAND GETKEYS x; COMMAND GETKEYS ping; COMMAND GETKEYS get a b; COMMAND GETKEYS mset a 1 b 2; COMMAND GETKEYS memory usage a
COMMAND GETKEYS eval x 0; COMMAND GETKEYS eval x 1 a b; COMMAND GETKEYS zunion a b; COMMAND GETKEYS zunionstore a 2 b c; COMMAND GETKEYS spublish a b
COMMAND GETKEYS xgroup create a b c; COMMAND GETKEYS sort a store b store c; COMMAND GETKEYS xread streams a 0
COMMAND INFO x get|x config|get|x; COMMAND DOCS x; COMMAND LIST x; COMMAND LIST FILTERBY x y; COMMAND LIST FILTERBY PATTERN CONFIG|G*
MEMORY USAGE a; MEMORY USAGE a SAMPLES -1; MEMORY USAGE a SAMPLES x; MEMORY USAGE a x; BGSAVE x; INFO x; MULTI; SAVE; EXEC
`

func TestClientListDescribesEachClient(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		blocked := r.tracking("")
		blocked.check("CLIENT SETNAME n; CLIENT SETINFO LIB-NAME l; CLIENT NO-EVICT ON; SELECT 4; BLPOP a 0", "+OK +OK +OK +OK")
		synctest.Wait()
		assert.Contains(t, r.pipe().ask("CLIENT LIST"), "id=1 addr=pipe:0 laddr=pipe:0 name=n age=0 idle=0 flags=bte db=4 sub=0 psub=0 ssub=0 "+
			"multi=-1 omem=0 cmd=blpop user=default redir=0 resp=3 lib-name=l lib-ver=\nid=2 ")
	})
}

func TestClientsAreUnblockedAndKilled(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		blocked := r.pipe()
		blocked.send("BLPOP a 0; BLPOP a 0; BLPOP a 0")
		synctest.Wait()
		p := r.pipe()
		p.check("CLIENT UNBLOCK 1", ":1")
		blocked.expect("*-1")
		p.check("CLIENT UNBLOCK 1 ERROR", ":1")
		blocked.expect("-UNBLOCKED client unblocked via CLIENT UNBLOCK")
		p.check("CLIENT KILL TYPE normal; CLIENT KILL ID 2 SKIPME no", ":1 :1")
		blocked.expectEnd()
		p.expectEnd()
	})
}

func TestResetEndsReplyOffButIsSkipped(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.check("CLIENT REPLY OFF; RESET; PING", "+RESET +PONG")
		p.check("CLIENT REPLY SKIP; RESET; PING", "+PONG")
	})
}
