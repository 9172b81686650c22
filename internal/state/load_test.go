package state_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

func TestALoadedIndexIsNoLargerThanTheSavedOne(t *testing.T) {
	const keys = 2*2688 + 1 // one more than two segments hold, so that one of them splits under any seed
	source, loaded := newReplica(t), newReplica(t)
	oneShard := cachetest.Must(keyspace.Handle(source.keys).OpenFunctions())
	for i := range keys {
		require.NoError(t, oneShard.Set(strconv.Itoa(i), "v", 0))
	}
	require.NoError(t, loaded.Load(func() error { return source.copyTo(loaded.Apply) }))
	summary := func(r replica) store.Summary {
		total := cachetest.Must(r.store.Census(func(store.SpaceConfig, store.Stats) {}))
		return total.Summary()
	}
	require.Equal(t, summary(source), summary(loaded))
}
