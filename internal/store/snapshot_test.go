package store_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

func TestASnapshotMakesTheRoomThatItKeptAWriterFromMaking(t *testing.T) {
	s := store.New(store.Config{Limits: store.Usage{Keys: 1}, Policy: evict.AllKeys, Clock: cachetest.Clock()})
	defer s.Close()
	stored := cachetest.Must(keyspace.New(s, keyspace.Config{Label: keyspace.LabelOf(0)}))
	transient := cachetest.Must(keyspace.New(s, keyspace.Config{}))
	require.NoError(t, stored.Set("old", "v", 0))
	require.NoError(t, s.Snapshot(func() error { return transient.Set("new", "v", 0) }, func([]byte) error { return nil }))
	require.EqualValues(t, 1, cachetest.Must(stored.Len())+cachetest.Must(transient.Len()))
}
