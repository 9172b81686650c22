// Package cachetest has what the project's own tests share.
package cachetest

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/keyspace"
)

// Open returns a cache whose accounts are checked, and which is closed, when the test ends.
func Open(t testing.TB, options seawall.Options) *seawall.Cache {
	t.Helper()
	c, err := seawall.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() {
		if _, err := c.Stats(); !errors.Is(err, seawall.ErrClosed) {
			assert.NoError(t, keyspace.Handle(c.Commands).Check())
		}
		assert.NoError(t, c.Close())
	})
	return c
}

// Clock returns a manual clock at a fixed time.
func Clock() *expire.Manual { return expire.NewManual(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)) }

// Must returns a call's value, and panics if the call failed.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// LiveHeap returns the bytes that survive a collection.
func LiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
