//go:build amd64 || arm64

package store

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
)

func TestShardsKeepReadersOffTheLocksCacheLine(t *testing.T) {
	space, err := New(Config{Clock: expire.System{}}).NewSpace(SpaceConfig{}, nil)
	require.NoError(t, err)
	shards := space.shards
	line := func(p unsafe.Pointer) uintptr { return uintptr(p) / 64 }
	for i := range shards {
		sh := &shards[i]
		assert.Equal(t, line(unsafe.Pointer(&sh.seq)), line(unsafe.Pointer(&sh.table)))
		assert.Equal(t, line(unsafe.Pointer(&sh.seq))+1, line(unsafe.Pointer(&sh.mu)))
		assert.Equal(t, line(unsafe.Pointer(&sh.mu)), line(unsafe.Pointer(&sh.entries.Bytes)))
	}
}
