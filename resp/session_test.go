package resp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelloChoosesTheProtocol(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		p := r.pipe()
		p.check("HELLO 4; HELLO x; HELLO 3 AUTH a; HELLO 3 SETNAME \x01; GET a", "-NOPROTO unsupported protocol version "+
			"-ERR Protocol version is not an integer or out of range -ERR Syntax error in HELLO option 'AUTH' -"+string(errClientName)+" $-1")
		p.check("HELLO 3 SETNAME me; GET a", "%7 $6 server $5 redis $7 version $5 "+redisVersion+
			" $5 proto :3 $2 id :1 $4 mode $10 standalone $4 role $6 master $7 modules *0 _")
		assert.Equal(t, "me", r.client(1).name)
		p.check("RESET; GET a; QUIT; PING", "+RESET $-1 +OK")
		p.expectEnd()
	})
}

func TestPasswordGuardsEverything(t *testing.T) {
	const noAuth, wrong = "-" + string(errNoAuth), "-" + string(errWrongPass)
	inBubble(t, Options{Password: "secret"}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.check("PING; MULTI; HELLO 3", noAuth+" "+noAuth+" -"+string(errHelloAuth))
		p.check("AUTH secre; AUTH other secret; HELLO 3 AUTH default x; GET a", wrong+" "+wrong+" "+wrong+" "+noAuth)
		p.check("AUTH secret; SET a "+strings.Repeat("x", 2*strangerBulk), "+OK +OK")
		p.check("AUTH x; PING; RESET; PING", wrong+" +PONG +RESET "+noAuth)
		p.send("HELLO 3 AUTH default secret; PING")
		p.skipTo("+PONG")
	})
}

func TestAuthWithoutAPassword(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		r.pipe().check("AUTH x; AUTH default x; AUTH other x", "-"+string(errNoPassword)+" +OK -"+string(errWrongPass))
	})
}

func TestLimitsAreTighterBeforeAuth(t *testing.T) {
	inBubble(t, Options{Password: "secret"}, func(t *testing.T, r rig) {
		for request, what := range map[string]string{"*11\r\n": "multibulk", "*1\r\n$16385\r\n": "bulk"} {
			p := r.pipe()
			p.raw(request)
			p.expect("-ERR Protocol error: unauthenticated " + what + " length")
			p.expectEnd()
		}
		_, err := r.pipe().Write([]byte(strings.Repeat("PING\r\n", 20_000)))
		assert.Error(t, err)
		assert.EqualValues(t, 1, r.stats.slowDisconnects.Load())
	})
}
