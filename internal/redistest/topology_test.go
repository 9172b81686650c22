package redistest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/redistest"
)

func TestFailoverLosesOnlyHeldWrites(t *testing.T) {
	redistest.Engines(t, func(t *testing.T, e redistest.Engine) {
		t.Parallel()
		e.Topologies(t, func(t *testing.T, servers redistest.Topology) {
			client := servers.NewClient(redistest.NewProxy(t, servers.Addrs()...).Route)
			eventually := func(check func(c *assert.CollectT)) {
				require.EventuallyWithT(t, check, 30*time.Second, 10*time.Millisecond)
			}
			set := func(value string) {
				eventually(func(c *assert.CollectT) { assert.NoError(c, client.Set(t.Context(), "key", value, 0).Err()) })
			}
			set("kept")
			servers.MoveSlots("key")
			servers.HoldReplication("key")
			set("lost")
			servers.KillPrimary("key")
			direct := redistest.Dial(t, servers.Primary("key"), 2)
			eventually(func(c *assert.CollectT) { assert.Equal(c, "kept", direct.Do("GET", "key").Text) })
		})
	})
}
