package main

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/seawalltest"
)

// table runs the program with limits that a busy machine does not exceed.
func table(t *testing.T, url string) string {
	t.Helper()
	const ample = 30 * time.Second
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, url, remote.Options{Budget: ample, Lease: ample, MaxStale: time.Hour}))
	return out.String()
}

func TestFleetSharesItsWorkAndOutlivesRedis(t *testing.T) {
	out := table(t, "")
	for _, row := range []string{
		`Stampede +5 .* 900 of 900 reads of 5 products answered`,
		`Write +1 .* every instance has the new price`,
		`Tag invalidation +4 .* every instance has the new price of 4 books`,
		`Lock +12 .* 12 invoices at once got 12 different numbers`,
		`Redis down: reads +15 .* 900 of 900 reads of 10 products answered`,
		`Redis down: write +1 .* ErrNotPropagated; the new price is on 1 of 3 instances`,
		`Redis back .* every instance has that price`,
	} {
		assert.Regexp(t, row, out)
	}
}

func TestGivenRedisIsLeftAsItWas(t *testing.T) {
	server := seawalltest.New(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	others := []string{"seawall:log", "seawall-example:another-run:log"}
	for _, key := range others {
		require.NoError(t, client.Set(t.Context(), key, "kept", 0).Err())
	}

	out := table(t, "redis://"+server.Addr())
	assert.Regexp(t, `Stampede +5 `, out)
	assert.NotContains(t, out, "Redis down")
	assert.ElementsMatch(t, others, client.Keys(t.Context(), "*").Val())
	assert.Equal(t, []any{"kept", "kept"}, client.MGet(t.Context(), others...).Val())
}

func TestBadURLIsNamedBeforeAnythingRuns(t *testing.T) {
	var out strings.Builder
	require.ErrorContains(t, run(t.Context(), &out, "not a URL", remote.Options{}), "-redis")
	assert.Empty(t, out.String())
}
