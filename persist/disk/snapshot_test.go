package disk_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/persist/disk"
)

func backupOf(t *testing.T, entries ...string) []byte {
	t.Helper()
	var stream bytes.Buffer
	require.NoError(t, disk.Backup(&stream, &diary{entries: entries}))
	return stream.Bytes()
}

func TestBackupRestoresPayloadsOfAnySize(t *testing.T) {
	noise := make([]byte, 2<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, want := range [][]string{nil, {"", "a", string(noise), string(noise[:1<<20]), strings.Repeat("\x00", 5<<20)}} {
		var restored diary
		require.NoError(t, disk.Restore(bytes.NewReader(backupOf(t, want...)), &restored))
		slices.Sort(want)
		slices.Sort(restored.entries)
		assert.True(t, slices.Equal(want, restored.entries))
	}
}

func TestBackupIsCompressedButNoBomb(t *testing.T) {
	assert.InDelta(t, 4<<20/64, len(backupOf(t, strings.Repeat("a", 4<<20))), 1000)
}

func TestRestoreRefusesAShortOrLongStream(t *testing.T) {
	stream := backupOf(t, "a", "b")
	for n := range stream {
		require.ErrorContains(t, disk.Restore(bytes.NewReader(stream[:n]), &diary{}), "truncated", "at %d", n)
	}
	assert.ErrorContains(t, disk.Restore(bytes.NewReader(append(stream, 0)), &diary{}), "end marker")
}

func TestBackupStopsAtTheWritersError(t *testing.T) {
	cause := errors.New("hung up")
	r, w := io.Pipe()
	require.NoError(t, r.CloseWithError(cause))
	assert.ErrorIs(t, disk.Backup(w, &diary{entries: numberedEntries(100, 10)}), cause)
}
