package disk_test

import (
	"bytes"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

func bytesOf(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return data
}

func editFile(t *testing.T, name string, edit func([]byte)) {
	t.Helper()
	data := bytesOf(t, name)
	edit(data)
	require.NoError(t, os.WriteFile(name, data, 0o600))
}

func filesIn(t *testing.T, path string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for _, name := range filesNamed(t, path, "*.*") {
		files[filepath.Base(name)] = bytesOf(t, name)
	}
	return files
}

// killedWith returns a directory whose process died with these entries in its log, none of them synced.
func killedWith(t *testing.T, entries ...string) (path, segment string) {
	t.Helper()
	live := t.TempDir()
	openDiary(t, live, persist.Options{Sync: persist.SyncNever}).write(t, entries...)
	path = copyOf(t, live)
	return path, filesNamed(t, path, "*.log")[0]
}

func TestHoleInUnsyncedLogEndsItForGood(t *testing.T) {
	entries := numberedEntries(40, 100)
	path, segment := killedWith(t, entries...)
	editFile(t, segment, func(data []byte) { clear(data[1024:1536]) })
	var logged bytes.Buffer
	d, err := tryDiary(disk.Config{Path: path, Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	require.NoError(t, err)
	assert.Equal(t, entries[:8], d.entries)
	d.write(t, entries[8])
	require.NoError(t, d.Close())
	assert.Contains(t, logged.String(), "torn tail")
	assert.Equal(t, entries[:9], readDiary(t, path))
}

func TestHoleInSyncedLogIsDamage(t *testing.T) {
	for name, edit := range map[string]func([]byte){
		"a sector": func(data []byte) { clear(data[1024:1536]) },
		"the rest": func(data []byte) { clear(data[80+116:]) },
	} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			writeDiary(t, path, numberedEntries(40, 100)...)
			editFile(t, filesNamed(t, path, "*.log")[0], edit)
			_, err := tryDiary(disk.Config{Path: path})
			assert.ErrorContains(t, err, "had been synced")
		})
	}
}

func TestFlipAmongZerosIsNoHole(t *testing.T) {
	sparse := strings.Repeat("\x00", 1100) + "\x01\x01" + strings.Repeat("\x00", 1100)
	path, segment := killedWith(t, sparse, "after")
	data := bytesOf(t, segment)
	file, err := os.OpenFile(segment, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, file.Truncate(4096))
	for at := range 80 + 16 + len(sparse) {
		_, err = file.WriteAt([]byte{data[at] ^ 1}, int64(at))
		require.NoError(t, err)
		_, err = disk.Check(path, &diary{})
		require.ErrorContains(t, err, segment, "offset %d", at)
		_, err = file.WriteAt(data[at:at+1], int64(at))
		require.NoError(t, err)
	}
}

func TestHoleAmongZerosIsNoDamage(t *testing.T) {
	path, segment := killedWith(t, "before", strings.Repeat("\x00", 1100)+"\x01"+strings.Repeat("\x00", 1100), "after")
	editFile(t, segment, func(data []byte) { clear(data[1024:1536]) })
	assert.Equal(t, []string{"before"}, readDiary(t, path))
}

func TestMisplacedFramesAndFilesAreRefused(t *testing.T) {
	path, other := t.TempDir(), t.TempDir()
	for _, dir := range []string{path, path, other, other} {
		writeDiary(t, dir, "a", "b", "c")
	}
	swapped := copyOf(t, path)
	editFile(t, filesNamed(t, swapped, "*.log")[0], func(data []byte) { copy(data[80:], data[80+17:80+34]) })
	_, err := disk.Check(swapped, &diary{})
	assert.ErrorContains(t, err, "offset 80: checksum")

	require.NoError(t, os.Rename(filesNamed(t, other, "*.log")[1], filesNamed(t, path, "*.log")[1]))
	_, err = disk.Check(path, &diary{})
	assert.ErrorContains(t, err, "another directory")
}

func TestAnyMissingFileIsNoticed(t *testing.T) {
	path := t.TempDir()
	d := openDiary(t, path, persist.Options{})
	d.write(t, "saved")
	require.NoError(t, d.Save())
	d.write(t, "a")
	require.NoError(t, d.Close())
	writeDiary(t, path, "b")
	writeDiary(t, path, "c")
	names := slices.Concat(filesNamed(t, path, "*.snap"), filesNamed(t, path, "*.log"))
	for i, lost := range []string{"saved", "a", "b", "c"} {
		broken := copyOf(t, path)
		require.NoError(t, os.Remove(filepath.Join(broken, filepath.Base(names[i]))))
		before := filesIn(t, broken)
		_, err := tryDiary(disk.Config{Path: broken})
		assert.ErrorContains(t, err, "missing")
		assert.ErrorContains(t, err, "seawall check -salvage "+broken)
		assert.Equal(t, before, filesIn(t, broken))

		report, err := disk.Salvage(broken, &diary{})
		require.NoError(t, err)
		assert.Len(t, report.Skipped, 1)
		assert.Equal(t, before, filesIn(t, report.Originals))
		assert.ElementsMatch(t, []string{"saved", "a", "b", "c"}, append(readDiary(t, broken), lost))
	}
}

func TestSalvageLosesOnlyWhatIsDamaged(t *testing.T) {
	path, entries := t.TempDir(), numberedEntries(6, 30)
	d := openDiary(t, path, persist.Options{})
	d.write(t, entries[:3]...)
	require.NoError(t, d.Save())
	d.write(t, entries[3:]...)
	require.NoError(t, d.Close())
	for name, data := range filesIn(t, path) {
		for at := 0; at < len(data); at += 17 {
			broken, state := copyOf(t, path), &diary{}
			editFile(t, filepath.Join(broken, name), func(data []byte) { data[at] ^= 0x44 })
			report, err := disk.Salvage(broken, state)
			require.NoError(t, err)
			assert.NotEmpty(t, report.Skipped, "%s at %d", name, at)
			assert.Subset(t, entries, state.entries)
			assert.GreaterOrEqual(t, len(state.entries), len(entries)-1, "%s at %d", name, at)
			assert.ElementsMatch(t, state.entries, readDiary(t, broken))
		}
	}
}

func TestNewerFormatIsNeitherOpenedNorSalvaged(t *testing.T) {
	path := t.TempDir()
	writeDiary(t, path, "a")
	editFile(t, filesNamed(t, path, "*.log")[0], func(data []byte) { data[8], data[48] = 2, ^data[48] })
	before := filesIn(t, path)
	_, err := tryDiary(disk.Config{Path: path})
	assert.ErrorContains(t, err, "newer format (version 2")
	_, err = disk.Salvage(path, &diary{})
	assert.ErrorContains(t, err, "upgrade")
	assert.Equal(t, before, filesIn(t, path))
}

func TestCheckNeedsAClosedCache(t *testing.T) {
	path := t.TempDir()
	_, err := disk.Check(path, &diary{})
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Empty(t, filesNamed(t, path, "*"))
	openDiary(t, path, persist.Options{})
	_, err = disk.Check(path, &diary{})
	assert.ErrorIs(t, err, errs.ErrLocked)
}
