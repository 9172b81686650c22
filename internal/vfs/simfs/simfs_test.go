package simfs_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/vfs"
	"github.com/seawall/seawall/internal/vfs/simfs"
)

// outcomes returns each description that a power loss can lead to.
func outcomes(fs *simfs.FS, describe func(files map[string][]byte) string) []string {
	seen := map[string]bool{}
	for seed := range uint64(200) {
		seen[describe(fs.AfterPowerLoss(seed).Contents())] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// twoSectors returns a durable segment of zeros that has been filled with ones since.
func twoSectors(t *testing.T) (*simfs.FS, vfs.Segment) {
	fs := simfs.With(map[string][]byte{"log": nil})
	segment, err := fs.CreateSegment("log", 2*simfs.SectorSize)
	require.NoError(t, err)
	require.NoError(t, segment.Sync(0, 0))
	copy(segment.Bytes(), bytes.Repeat([]byte{1}, 2*simfs.SectorSize))
	return fs, segment
}

func sectors(files map[string][]byte) string {
	return fmt.Sprint(files["log"][0], files["log"][simfs.SectorSize])
}

func TestSectorsSurviveInAnyOrderUntilSynced(t *testing.T) {
	fs, segment := twoSectors(t)
	assert.Equal(t, "1 1", sectors(fs.AfterKill().Contents()))
	assert.Equal(t, []string{"0 0", "0 1", "1 0", "1 1"}, outcomes(fs.AfterKill(), sectors))
	require.NoError(t, segment.Sync(0, 1))
	assert.Equal(t, []string{"1 0", "1 1"}, outcomes(fs, sectors))
	require.NoError(t, fs.SyncFile("log", 0))
	assert.Equal(t, []string{"1 1"}, outcomes(fs, sectors))
}

func TestOnlyWritingAgainMakesUpForAFailedSync(t *testing.T) {
	fs, segment := twoSectors(t)
	fs.Hook = func(simfs.Op) error { return assert.AnError }
	require.ErrorIs(t, segment.Sync(0, 1), assert.AnError)
	fs.Hook = nil
	require.NoError(t, fs.SyncFile("log", simfs.SectorSize))
	assert.Equal(t, []string{"0 1", "1 1"}, outcomes(fs, sectors))
	require.NoError(t, fs.SyncFile("log", 0))
	assert.Equal(t, []string{"1 1"}, outcomes(fs, sectors))
}

func TestNamesSurviveInAnyOrderUntilSynced(t *testing.T) {
	fs := simfs.With(map[string][]byte{"new": nil, "old": nil})
	names := func(files map[string][]byte) string { return fmt.Sprint(slices.Sorted(maps.Keys(files))) }
	require.NoError(t, fs.Rename("new", "final"))
	require.NoError(t, fs.Remove("old"))
	assert.Equal(t, []string{"[final old]", "[final]", "[new old]", "[new]"}, outcomes(fs, names))
	require.NoError(t, fs.SyncDir("."))
	assert.Equal(t, []string{"[final]"}, outcomes(fs, names))
}

func TestAShortWriteLeavesHalfAndAnUnsyncedSizeMayBeLost(t *testing.T) {
	fs := simfs.With(map[string][]byte{"file": nil})
	w, err := fs.Create("file")
	require.NoError(t, err)
	fs.Hook = func(simfs.Op) error { return simfs.ErrShort }
	n, err := w.Write([]byte("abcd"))
	require.ErrorIs(t, err, simfs.ErrShort)
	assert.Equal(t, 2, n)
	text := func(files map[string][]byte) string { return string(files["file"]) }
	assert.Equal(t, []string{"", "\x00", "\x00\x00", "a", "ab"}, outcomes(fs, text))
}
