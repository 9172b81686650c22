package disk_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

// diary is a state that keeps every payload, so that one that is lost or applied twice shows.
type diary struct {
	*disk.Dir
	mu        sync.Mutex
	entries   []string
	snapshots int
	afterCut  func() error
}

func (*diary) Load(read func() error) error { return read() }

func (d *diary) Apply(payload []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, string(payload))
	return nil
}

func (d *diary) Snapshot(cut func() error, emit func([]byte) error) error {
	d.mu.Lock()
	entries, afterCut, err := slices.Clone(d.entries), d.afterCut, cut()
	d.snapshots++
	d.mu.Unlock()
	if err == nil && afterCut != nil {
		err = afterCut()
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = emit([]byte(entries[i]))
	}
	return err
}

func (d *diary) add(entry string) error {
	d.mu.Lock()
	ticket, err := d.Append([]byte(entry))
	if err == nil {
		d.entries = append(d.entries, entry)
	}
	d.mu.Unlock()
	if err != nil {
		return err
	}
	return d.Wait(ticket)
}

func (d *diary) write(t *testing.T, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		require.NoError(t, d.add(entry))
	}
}

// snapshotsAfter lets time pass in a bubble, and counts the snapshots so far.
func (d *diary) snapshotsAfter(wait time.Duration) int {
	time.Sleep(wait)
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.snapshots
}

func tryDiary(config disk.Config) (d *diary, err error) {
	d = &diary{}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if d.Dir, err = disk.Open(config, d); err == nil {
		d.Start()
	}
	return d, err
}

func openDiary(t *testing.T, path string, options persist.Options) *diary {
	t.Helper()
	d, err := tryDiary(disk.Config{Path: path, Options: options})
	require.NoError(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func writeDiary(t *testing.T, path string, entries ...string) {
	t.Helper()
	d := openDiary(t, path, persist.Options{})
	d.write(t, entries...)
	require.NoError(t, d.Close())
}

func readDiary(t *testing.T, path string) []string {
	t.Helper()
	d := openDiary(t, path, persist.Options{})
	require.NoError(t, d.Close())
	return d.entries
}

func numberedEntries(n, size int) (entries []string) {
	for i := range n {
		entries = append(entries, fmt.Sprintf("%0*d", size, i))
	}
	return entries
}

func filesNamed(t *testing.T, path, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(path, pattern))
	require.NoError(t, err)
	return names
}

// copyOf returns what a kill would leave of a directory.
func copyOf(t *testing.T, path string) string {
	t.Helper()
	to := t.TempDir()
	require.NoError(t, os.CopyFS(to, os.DirFS(path)))
	return to
}

func TestAppendsSurviveWithoutClose(t *testing.T) {
	for _, policy := range []persist.Sync{persist.SyncEverySecond, persist.SyncAlways, persist.SyncNever} {
		t.Run(policy.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := t.TempDir()
				want := append(numberedEntries(50, 5000), "", strings.Repeat("\x00", 3<<20), "last")
				openDiary(t, path, persist.Options{Sync: policy}).write(t, want...)
				synctest.Wait()
				assert.True(t, slices.Equal(want, readDiary(t, copyOf(t, path))))
			})
		})
	}
}

func TestConcurrentWritesAndSavesLoseAndRepeatNothing(t *testing.T) {
	path, want := t.TempDir(), numberedEntries(1600, 200)
	d := openDiary(t, path, persist.Options{Sync: persist.SyncAlways})
	var writers sync.WaitGroup
	for part := range slices.Chunk(want, 50) {
		writers.Go(func() {
			for _, entry := range part {
				assert.NoError(t, d.add(entry))
			}
		})
	}
	for range 5 {
		assert.NoError(t, d.Save())
	}
	writers.Wait()
	require.NoError(t, d.Close())
	assert.Equal(t, want, slices.Sorted(slices.Values(readDiary(t, path))))
	assert.Len(t, filesNamed(t, path, "*.snap"), 1)
}

func TestOptionsCanChangeBetweenRuns(t *testing.T) {
	path, want := t.TempDir(), numberedEntries(6, 1)
	for i, snapshotOnly := range []bool{true, false, true, true, false, false} {
		d := openDiary(t, path, persist.Options{SnapshotOnly: snapshotOnly})
		require.ElementsMatch(t, want[:i], d.entries)
		d.write(t, want[i])
		require.NoError(t, d.Close())
		assert.Equal(t, snapshotOnly, len(filesNamed(t, path, "*.log")) == 0)
	}
	assert.ElementsMatch(t, want, readDiary(t, path))
}

func TestFilesArePrivateAndSmall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	path := filepath.Join(t.TempDir(), "new", "data")
	d := openDiary(t, path, persist.Options{})
	d.write(t, "a")
	require.NoError(t, d.Save())
	for _, name := range append(filesNamed(t, path, "*"), path) {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, name)
		assert.LessOrEqual(t, info.Size(), int64(64<<10), name)
	}
}

func TestSecondOpenIsRefusedOrWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := t.TempDir()
		first := openDiary(t, path, persist.Options{})
		first.write(t, "a")
		for _, wait := range []time.Duration{0, time.Second} {
			start := time.Now()
			_, err := tryDiary(disk.Config{Path: path, Options: persist.Options{LockWait: wait}})
			assert.ErrorIs(t, err, errs.ErrLocked)
			assert.Equal(t, wait, time.Since(start))
		}
		time.AfterFunc(time.Second, func() { assert.NoError(t, first.Close()) })
		assert.Equal(t, []string{"a"}, openDiary(t, path, persist.Options{LockWait: time.Minute}).entries)
	})
}

func TestClosedDirRefusesEverything(t *testing.T) {
	d := openDiary(t, t.TempDir(), persist.Options{})
	require.NoError(t, d.Close())
	assert.ErrorIs(t, d.add("a"), errs.ErrClosed)
	assert.ErrorIs(t, d.Save(), errs.ErrClosed)
	assert.ErrorIs(t, d.WriteNote("n", nil), errs.ErrClosed)
	assert.NoError(t, d.Close())
}

func TestRulesNeedBothTimeAndChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rules := []persist.Rule{{Changes: 3, After: time.Minute}, {Changes: 1, After: time.Hour}}
		d := openDiary(t, t.TempDir(), persist.Options{SnapshotOnly: true, Rules: rules})
		d.write(t, "a", "b", "c")
		assert.Equal(t, 0, d.snapshotsAfter(time.Minute-1))
		assert.Equal(t, 1, d.snapshotsAfter(1))
		d.write(t, "d", "e")
		assert.Equal(t, 1, d.snapshotsAfter(10*time.Minute))
		d.write(t, "f")
		assert.Equal(t, 2, d.snapshotsAfter(0))
		d.write(t, "g")
		assert.Equal(t, 3, d.snapshotsAfter(time.Hour))
		assert.Equal(t, 3, d.snapshotsAfter(24*time.Hour))
		require.NoError(t, d.Flushed())
		assert.Equal(t, 4, d.snapshotsAfter(0))
	})
}

func TestDefaultRulesFollowTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := expire.NewManual(time.Unix(0, 0))
		d, err := tryDiary(disk.Config{Path: t.TempDir(), Clock: clock, Options: persist.Options{SnapshotOnly: true}})
		require.NoError(t, err)
		d.write(t, "a")
		assert.Equal(t, 0, d.snapshotsAfter(2*time.Hour))
		clock.Advance(time.Hour)
		assert.Equal(t, 1, d.snapshotsAfter(0))
		assert.NoError(t, d.Close())
	})
}

func TestLogIsCompactedWhenItOutgrowsTheData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := t.TempDir()
		d := openDiary(t, path, persist.Options{})
		payload := bytes.Repeat([]byte("x"), 1<<20)
		for range 32 {
			require.Equal(t, 0, d.snapshotsAfter(0))
			_, err := d.Append(payload)
			require.NoError(t, err)
		}
		assert.Equal(t, 1, d.snapshotsAfter(0))
		assert.Len(t, filesNamed(t, path, "*.log"), 1)
	})
}

func TestManyRestartsLeaveFewFiles(t *testing.T) {
	path, want := t.TempDir(), numberedEntries(36, 2)
	for _, entry := range want {
		writeDiary(t, path, entry)
	}
	assert.Less(t, len(filesNamed(t, path, "*")), 10)
	assert.ElementsMatch(t, want, readDiary(t, path))
}

func TestFailedSnapshotShowsInHealthAndIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, cause := t.TempDir(), errors.New("no luck")
		d := openDiary(t, path, persist.Options{})
		d.write(t, "a")
		d.afterCut = func() error { return cause }
		assert.ErrorIs(t, d.Save(), cause)
		assert.ErrorIs(t, d.Health(), errs.ErrPersist)
		d.write(t, "b")
		assert.Equal(t, 4, d.snapshotsAfter((1+2+4)*time.Second))
		assert.Empty(t, filesNamed(t, path, "*.tmp"))
		assert.Equal(t, []string{"a", "b"}, readDiary(t, copyOf(t, path)))
		d.mu.Lock()
		d.afterCut = nil
		d.mu.Unlock()
		assert.Equal(t, 5, d.snapshotsAfter(time.Hour))
		assert.NoError(t, d.Health())
	})
}

func TestFaultInTheMappingFailsTheLogUntilASnapshot(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("relies on truncating a mapped file")
	}
	synctest.Test(t, func(t *testing.T) {
		path := t.TempDir()
		d := openDiary(t, path, persist.Options{})
		d.write(t, "before")
		d.afterCut = func() error {
			assert.ErrorIs(t, d.add("refused in the snapshot"), errs.ErrPersist)
			d.AppendLoss([]byte("expired in the snapshot"))
			return nil
		}
		require.NoError(t, os.Truncate(filesNamed(t, path, "*.log")[0], 0))
		assert.ErrorIs(t, d.add("refused"), errs.ErrPersist)
		d.AppendLoss([]byte("expired before the cut"))
		assert.ErrorContains(t, d.Health(), "fault")

		assert.Equal(t, 1, d.snapshotsAfter(time.Second))
		assert.NoError(t, d.Health())
		d.write(t, "after")
		assert.Equal(t, []string{"before", "expired in the snapshot", "after"}, readDiary(t, copyOf(t, path)))
	})
}

func TestNoteIsUsedOnce(t *testing.T) {
	path := t.TempDir()
	d := openDiary(t, path, persist.Options{})
	for _, name := range []string{"../a/b", ""} {
		require.NoError(t, d.WriteNote(name, func(emit func([]byte) error) error {
			return errors.Join(emit([]byte(name)), emit([]byte("second")))
		}))
	}
	require.NoError(t, d.Close())
	damaged := copyOf(t, path)
	for _, name := range filesNamed(t, damaged, "*.note") {
		require.NoError(t, os.Truncate(name, 100))
	}
	assert.Nil(t, openDiary(t, damaged, persist.Options{}).TakeNote("../a/b"))

	d = openDiary(t, path, persist.Options{})
	assert.Empty(t, filesNamed(t, path, "*.note"))
	assert.Equal(t, [][]byte{[]byte("../a/b"), []byte("second")}, d.TakeNote("../a/b"))
	assert.Nil(t, d.TakeNote("../a/b"))
	assert.Len(t, d.TakeNote(""), 2)
}

func TestProgressRisesToTheTotal(t *testing.T) {
	path := t.TempDir()
	d := openDiary(t, path, persist.Options{})
	d.write(t, "a", "b")
	require.NoError(t, d.Save())
	d.write(t, "c")
	require.NoError(t, d.Close())
	var seen []int64
	var size int64
	openDiary(t, path, persist.Options{Progress: func(done, total int64) { seen, size = append(seen, done), total }})
	require.Greater(t, len(seen), 2)
	assert.True(t, slices.IsSorted(seen))
	assert.Equal(t, size, seen[len(seen)-1])
}
