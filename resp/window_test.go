package resp

import (
	"strings"
	"testing"
)

func TestRequestsParsedAheadFollowTheCommandsBeforeThem(t *testing.T) {
	inBubble(t, Options{Password: "secret"}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.check("AUTH secret; MSET"+strings.Repeat(" a 1 b 2", 20)+"; SELECT 1; GET a; INCR b; RESET; MGET"+strings.Repeat(" a", strangerArgs),
			"+OK +OK +OK $-1 :1 +RESET -ERR Protocol error: unauthenticated multibulk length")
		p.expectEnd()
	})
}

func TestProtocolErrorFollowsTheRepliesBeforeIt(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		p := r.pipe()
		p.raw(strings.Repeat(encode("SET", "a", "1"), len(window{})+2) + "*x\r\n")
		p.expect(strings.Repeat("+OK ", len(window{})+2) + "-ERR Protocol error: invalid multibulk length")
		p.expectEnd()
	})
}
