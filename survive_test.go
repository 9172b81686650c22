package seawall_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestLocksDataAndSessionsSurviveAFloodOfLoadedEntries(t *testing.T) {
	const limit, rowSize, sessions = 4 << 20, 1000, 20
	for _, options := range []seawall.Options{{MaxMemory: limit}, {MaxKeys: limit / rowSize}} {
		c := cachetest.Open(t, options)
		lease := must(c.TryLock(t.Context(), "report", time.Hour))
		must(c.RPush("jobs", "a", "b"))
		for i := range sessions {
			require.NoError(t, c.Set(key(i), "session", time.Hour))
		}

		rows := must(guard.New(c, guard.Config[int, string]{
			Name: "row", TTL: time.Hour,
			Load: func(context.Context, int) (string, error) { return strings.Repeat("r", rowSize), nil },
		}))
		for id := range 10 * limit / rowSize {
			must(rows.Get(t.Context(), id))
		}

		assert.Positive(t, must(c.Stats()).Evictions)
		assert.Equal(t, int64(sessions+1), must(c.DBSize()))
		assert.Equal(t, int64(2), must(c.LLen("jobs")))
		assert.NoError(t, lease.Unlock(t.Context()))
	}
}
