package disk

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/vfs/simfs"
	"github.com/seawall/seawall/persist"
)

func withFile(files map[string][]byte, path string, contents []byte) *simfs.FS {
	files = maps.Clone(files)
	files[path] = contents
	return simfs.With(files)
}

func TestALastRecordThatIsCutAtAnyByteIsDropped(t *testing.T) {
	for _, earlier := range [][]string{nil, {"Lone", entryOf("two", 2, 395)}} { // the last header then spans two sectors
		fs := simfs.New()
		d, l, err := openLedger(fs, persist.Options{Sync: persist.SyncAlways})
		require.NoError(t, err)
		start := framesOffset
		for _, entry := range earlier {
			_, ticket, err := l.commit(d, entry)
			require.NoError(t, errors.Join(err, d.Wait(ticket)))
			start += frameHeaderSize + len(entry)
		}
		last := "Lzeros\x00\x00" + entryOf("last", 3, 100)
		_, _, err = l.commit(d, last)
		require.NoError(t, err)
		d.log.tasks.Wait()
		files, path := fs.Contents(), simPath(1, segmentExt)
		require.NoError(t, d.Close())
		for cut := start; cut < start+frameHeaderSize+len(last); cut++ {
			for _, zeros := range []int{0, 1, len(files[path]) - cut} {
				torn := withFile(files, path, slices.Concat(files[path][:cut], make([]byte, zeros)))
				recoverFrom(t, torn, persist.Options{}, earlier, len(earlier), fmt.Sprintf("cut at %d, then %d zeros", cut, zeros))
			}
		}
	}
}

// requireRefused checks that Open fails and changes nothing, and returns its error.
func requireRefused(t *testing.T, fs *simfs.FS, when string) error {
	t.Helper()
	before := fs.Contents()
	_, _, err := openLedger(fs, persist.Options{})
	require.ErrorIs(t, err, errs.ErrPersist, when)
	require.Equal(t, before, fs.Contents(), when)
	return err
}

// requireSalvaged checks that salvage keeps the originals, and leaves a directory that opens with all but so many entries.
func requireSalvaged(t *testing.T, fs *simfs.FS, entries []string, mayLose int, when string) {
	t.Helper()
	before := fs.Contents()
	report, err := salvage(fs, simDir, new(ledger))
	require.NoError(t, err, when)
	require.NotEmpty(t, report.Skipped, when)
	fs = fs.AfterPowerLoss(0)
	after := fs.Contents()
	for path, contents := range before {
		require.Equal(t, string(contents), string(after[filepath.Join(report.Originals, filepath.Base(path))]), when)
	}
	d, l, err := openLedger(fs, persist.Options{})
	require.NoError(t, err, when)
	require.NoError(t, d.Close())
	got := slices.DeleteFunc(l.entries, func(entry string) bool { return entry == "" })
	require.Equal(t, slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !slices.Contains(got, entry) }), got, when)
	require.GreaterOrEqual(t, len(got), len(entries)-mayLose, when)
}

func TestAFlippedByteAnywhereIsNamedAndCanBeSalvaged(t *testing.T) {
	files, entries := closedDirectory(t)
	for path, contents := range files {
		for offset := range contents {
			flipped := bytes.Clone(contents)
			if flipped[offset] ^= []byte{0x01, 0x80, 0xff}[offset%3]; flipped[offset] == 0 {
				flipped[offset] = 2 // a zero in the last frame is what a torn write leaves
			}
			fs, when := withFile(files, path, flipped), fmt.Sprintf("%s flipped at %d", path, offset)
			err := requireRefused(t, fs, when)
			damage, ok := errors.AsType[*persist.DamageError](err)
			require.True(t, ok, "%s: %v", when, err)
			require.ErrorContains(t, err, fmt.Sprintf("%s, offset %d:", path, damage.Offset), when)
			require.ErrorContains(t, err, "-salvage", when)
			require.LessOrEqual(t, damage.Offset, int64(offset), when)
			require.Less(t, int64(offset), damage.Offset+100, "%s: that is not the damaged frame", when)
			requireSalvaged(t, fs, entries, 1, when)
		}
	}
}

func TestAMissingFileIsNoticed(t *testing.T) {
	files, entries := closedDirectory(t)
	for _, path := range []string{simPath(2, snapshotExt), simPath(2, segmentExt), simPath(3, segmentExt), simPath(4, segmentExt)} {
		fs := simfs.With(files)
		require.NoError(t, fs.Remove(path))
		err := requireRefused(t, fs, path)
		require.ErrorIs(t, err, errMissing)
		if filepath.Ext(path) == segmentExt {
			assert.ErrorContains(t, err, path)
		}
		requireSalvaged(t, fs, entries, 3, path)
	}
}

func TestATruncatedFileBeforeTheLastIsNoTornTail(t *testing.T) {
	files, entries := closedDirectory(t)
	for _, path := range []string{simPath(2, snapshotExt), simPath(2, segmentExt), simPath(3, segmentExt)} {
		for size := range files[path] {
			fs, when := withFile(files, path, files[path][:size]), fmt.Sprintf("%s cut to %d", path, size)
			require.Error(t, requireRefused(t, fs, when))
			requireSalvaged(t, fs, entries, 3, when)
		}
	}
}

func TestANewerFormatIsRefusedEvenBySalvage(t *testing.T) {
	files, _ := closedDirectory(t)
	for _, path := range []string{simPath(2, snapshotExt), simPath(4, segmentExt)} {
		newer := bytes.Clone(files[path])
		le.PutUint64(newer[versionOffset:], formatVersion+1)
		le.PutUint64(newer[checksumOffset:], xxhash.Sum64(newer[:checksumOffset]))
		fs := withFile(files, path, newer)
		before := fs.Contents()
		err := requireRefused(t, fs, path)
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, "upgrade")
		_, err = salvage(fs, simDir, new(ledger))
		require.ErrorIs(t, err, errNewerFormat)
		assert.Equal(t, before, fs.Contents())
	}
}

func TestASalvageThatIsInterruptedCanBeRepeated(t *testing.T) {
	files, entries := closedDirectory(t)
	files[simPath(3, segmentExt)][framesOffset+frameHeaderSize]++
	fs := simfs.With(files)
	var wrecks []*simfs.FS
	fs.Hook = func(op simfs.Op) error {
		wrecks = append(wrecks, fs.AfterKill(), fs.AfterPowerLoss(uint64(op.N)))
		return nil
	}
	_, err := salvage(fs, simDir, new(ledger))
	require.NoError(t, err)
	for _, wreck := range wrecks {
		_, err := salvage(wreck, simDir, new(ledger))
		require.NoError(t, err)
		recoverFrom(t, wreck, persist.Options{}, slices.Delete(slices.Clone(entries), 6, 7), len(entries)-1, "after salvage")
	}
}
