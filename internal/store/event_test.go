package store

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
)

func TestANewListenerWaitsForAWriterThatMayHaveMissedIt(t *testing.T) {
	s := New(Config{Clock: expire.System{}})
	defer s.Close()
	table, err := NewTable(s, TableConfig[int, int]{Name: "m"})
	require.NoError(t, err)
	sh := table.space.Shard(table.Hash(1))
	require.NoError(t, sh.Lock())

	var written atomic.Bool
	seen := make(chan bool)
	go func() {
		table.Listeners.Add(func(Event[int]) bool { return true })
		seen <- written.Load()
	}()
	for !table.Listeners.Any() {
		runtime.Gosched()
	}
	runtime.Gosched()
	written.Store(true)
	sh.Unlock()
	require.True(t, <-seen)

	require.NoError(t, sh.Hold()) // as inside a transaction, which may be the listener's own
	table.Listeners.Add(func(Event[int]) bool { return true })
	sh.Unhold()
}
