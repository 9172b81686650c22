package resp

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
)

func TestConfigSetChangesAllOrNothing(t *testing.T) {
	inBubble(t, Options{Password: "secret"}, func(t *testing.T, r rig) {
		p := r.publicPipe()
		p.check("AUTH secret", "+OK")
		assert.Contains(t, p.ask("CONFIG SET hz 20 maxclients 1 requirepass "), "not loopback needs a password")
		p.check("CONFIG GET hz; CONFIG SET requirepass other", "*2 $2 hz $2 10 +OK")
		r.pipe().check("AUTH secret; AUTH other", "-"+string(errWrongPass)+" +OK")
	})
}

func TestLimitsFollowTheirSettings(t *testing.T) {
	inBubble(t, Options{MaxBulk: 2 << 20}, func(t *testing.T, r rig) {
		p := r.pipe()
		assert.Contains(t, p.ask("CONFIG SET proto-max-bulk-len 3mb"), "between 1048576 and 2097152")
		p.check("CONFIG SET proto-max-bulk-len 1mb maxclients 1", "+OK")
		r.pipe().expect("-" + string(errMaxClients))
		p.raw("*1\r\n$1048577\r\n")
		p.expect("-ERR Protocol error: invalid bulk length")
	})
}

func TestMemorySettingsAreTheCachesOwn(t *testing.T) {
	p := newRig(t, seawall.Options{MaxMemory: 64 << 20, Evict: evict.AllKeysLRU}, Options{}).pipe()
	p.check("CONFIG SET maxmemory 64mb maxmemory-policy allkeys-lru; CONFIG GET maxmemory maxmemory-policy",
		"+OK *4 $9 maxmemory $8 67108864 $16 maxmemory-policy $11 allkeys-lru")
	assert.Contains(t, p.ask("CONFIG SET maxmemory 0"), "option MaxMemory")
	assert.Contains(t, p.ask("CONFIG SET maxmemory-policy noeviction"), "option Evict")
}

func TestTimeoutClosesOnlyIdleClients(t *testing.T) {
	inBubble(t, Options{}, func(t *testing.T, r rig) {
		idle, blocked, subscribed := r.pipe(), r.pipe(), r.pipe()
		idle.check("CONFIG SET timeout 5", "+OK")
		blocked.send("BLPOP a 0")
		subscribed.check("SUBSCRIBE c", "*3 $9 subscribe $1 c :1")
		time.Sleep(4 * time.Second)
		idle.expectNothing()
		time.Sleep(4 * time.Second)
		assert.Len(t, r.clients(), 3)
		idle.expectEnd()
		synctest.Wait()
		assert.Len(t, r.clients(), 2)
	})
}

func TestEveryEchoedSettingAcceptsItsDefault(t *testing.T) {
	for _, s := range echoedSettings() {
		value, err := s.parse(s.value, s.value)
		assert.NoError(t, err, s.names)
		assert.Equal(t, s.value, value, s.names)
	}
}

func TestConfigRewriteHasNoFile(t *testing.T) {
	inBubble(t, Options{}, func(_ *testing.T, r rig) {
		r.pipe().check("CONFIG REWRITE", "-ERR The server is running without a config file")
	})
}
