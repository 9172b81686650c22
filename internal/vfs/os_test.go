package vfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoreToASegmentIsInTheFileAtOnce(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "segment"), make([]byte, 10_001)
	s, err := OS{}.CreateSegment(path, len(want))
	require.NoError(t, err)
	s.Bytes()[10_000], want[10_000] = 7, 7
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.NoError(t, s.Sync(9_999, 10_001))
	assert.NoError(t, s.Close())
}

func TestWriteZerosReservesTheExactSize(t *testing.T) {
	f, err := create(filepath.Join(t.TempDir(), "zeros"))
	require.NoError(t, err)
	defer f.Close()
	require.NoError(t, writeZeros(f, 600_000))
	info, err := f.Stat()
	require.NoError(t, err)
	assert.EqualValues(t, 600_000, info.Size())
}
