package state_test

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

func TestTheSweepLogsEveryExpiryInPayloadsOfBoundedSize(t *testing.T) {
	const keys, longKey = 4000, 40 << 10
	clock, log := cachetest.Clock(), new(mapLog)
	s := store.New(store.Config{Clock: clock, Logger: slog.Default()})
	defer s.Close()
	h := cachetest.Must(keyspace.New(s, keyspace.Config{Label: "db:0"}))
	s.Resume(log)
	for i := range keys {
		key := strconv.Itoa(i)
		if i%20 == 0 {
			key += strings.Repeat("k", longKey)
		}
		require.NoError(t, h.Set(key, "v", 1000))
	}
	clock.Advance(time.Second)
	require.Less(t, len(log.payloads[keys:]), keys/4)
	for _, payload := range log.payloads {
		require.Less(t, len(payload), 3*longKey)
	}
	_, replayed := log.replay(t, store.Usage{}) // at a time before the deadlines
	require.Zero(t, cachetest.Must(replayed.Len()))
}
