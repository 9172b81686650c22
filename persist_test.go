package seawall_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/types"
)

var quiet = slog.New(slog.DiscardHandler)

// contents describes every key that matches a pattern.
func contents(c *seawall.Cache, pattern string) map[string]string {
	all := map[string]string{}
	for _, key := range must(c.Keys(pattern)) {
		var value any
		switch must(c.Type(key)) {
		case "string":
			value = must(c.Get(key))
		case "hash":
			value = must(c.HGetAll(key))
		case "list":
			value = must(c.LRange(key, 0, -1))
		case "set":
			value = slices.Sorted(slices.Values(must(c.SMembers(key))))
		case "zset":
			value = must(c.ZRangeWithScores(key, types.ByRank(0, -1)))
		case "stream":
			value = must(c.XRange(key, types.XRangeArgs{}))
		}
		all[key] = fmt.Sprint(value)
	}
	return all
}

// copyOf returns a copy of a directory. That of an open cache is what the death of its process would leave.
func copyOf(t *testing.T, dir string) string {
	to := t.TempDir()
	for name, data := range filesOf(t, dir) {
		// Most of a segment may be unused, and a hole costs nothing to write or to sync.
		path := filepath.Join(to, name)
		require.NoError(t, os.WriteFile(path, bytes.TrimRight(data, "\x00"), 0o600))
		require.NoError(t, os.Truncate(path, int64(len(data))))
	}
	return to
}

func filesOf(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, entry := range must(os.ReadDir(dir)) {
		if data, err := os.ReadFile(filepath.Join(dir, entry.Name())); entry.Type().IsRegular() && !strings.EqualFold(entry.Name(), "lock") {
			require.NoError(t, err)
			files[entry.Name()] = data
		}
	}
	return files
}

// eachRestart runs a test with each way of coming back. restart closes the cache and returns its successor.
func eachRestart(t *testing.T, test func(t *testing.T, c *seawall.Cache, restart func(seawall.Options) *seawall.Cache)) {
	for _, way := range []string{"from the log", "after a crash", "from a snapshot", "with snapshots only", "from a backup"} {
		t.Run(way, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, settings := t.TempDir(), persist.Options{SnapshotOnly: way == "with snapshots only"}
				c := cachetest.Open(t, seawall.Options{Dir: dir, Persist: settings, Clock: cachetest.Clock()})
				test(t, c, func(options seawall.Options) *seawall.Cache {
					var backup bytes.Buffer
					switch options.Dir, options.Persist = dir, settings; way {
					case "after a crash":
						synctest.Wait() // a copy is not atomic, and the next segment may be in the making
						options.Dir = copyOf(t, dir)
					case "from a snapshot":
						require.NoError(t, c.Save())
					case "from a backup":
						options.Dir = t.TempDir()
						require.NoError(t, c.Backup(&backup))
						require.NoError(t, must(seawall.Restore(&backup, options)).Close())
					}
					require.NoError(t, c.Close())
					c, dir = cachetest.Open(t, options), options.Dir
					return c
				})
			})
		})
	}
}

// after returns options with a clock that is so far from where cachetest.Clock starts.
func after(d time.Duration) seawall.Options {
	return seawall.Options{Clock: expire.NewManual(cachetest.Clock().Now().Add(d))}
}

func TestTTLsRunOnWhileTheCacheIsClosed(t *testing.T) {
	eachRestart(t, func(t *testing.T, c *seawall.Cache, restart func(seawall.Options) *seawall.Cache) {
		require.NoError(t, c.Set("session", "v", 30*time.Second))
		require.NoError(t, c.Set("kept", "v", time.Second))
		must(c.Persist("kept"))
		must(c.HSetMap("user", map[string]string{"name": "n", "token": "t"}))
		must(c.HExpire("user", 30*time.Second, "token"))

		c = restart(after(25 * time.Second))
		assert.Equal(t, 5*time.Second, must(c.TTL("session")))
		assert.Equal(t, 5*time.Second, must(c.HTTL("user", "token"))[0].Value)

		c = restart(after(31 * time.Second))
		want := map[string]string{"kept": "v", "user": "map[name:n]"}
		assert.Equal(t, want, contents(c, "*"))
		assert.Equal(t, want, contents(restart(after(0)), "*"), "what has expired does not return with the clock")
	})
}

func TestAConsumerGroupGoesOnWhereItWas(t *testing.T) {
	eachRestart(t, func(t *testing.T, c *seawall.Cache, restart func(seawall.Options) *seawall.Cache) {
		ids := []types.XID{must(c.XAdd("jobs", "n", "0")), must(c.XAdd("jobs", "n", "1")), must(c.XAdd("jobs", "n", "2"))}
		require.NoError(t, c.XGroupCreate("jobs", "workers", types.XGroupStart{}))
		read, from := types.XReadGroupArgs{Group: "workers", Consumer: "first", Count: 2}, types.XFrom{Key: "jobs", New: true}
		must(c.XReadGroup(read, from))
		must(c.XAck("jobs", "workers", ids[0]))
		before := must(c.XInfoStreamFull("jobs", 0))

		c = restart(after(0))
		assert.Equal(t, before, must(c.XInfoStreamFull("jobs", 0)))
		assert.Equal(t, ids[2], must(c.XReadGroup(read, from))[0].Entries[0].ID)
		assert.EqualValues(t, 2, must(c.XPending("jobs", "workers")).Count)
	})
}

func TestALockIsStillHeldAndItsFenceNeverGoesBack(t *testing.T) {
	eachRestart(t, func(t *testing.T, c *seawall.Cache, restart func(seawall.Options) *seawall.Cache) {
		must(c.TryLock(t.Context(), "held", time.Minute))
		released := must(c.TryLock(t.Context(), "released", time.Minute))
		require.NoError(t, released.Unlock(t.Context()))
		require.NoError(t, c.FlushAll())

		c = restart(after(-24 * time.Hour))
		_, err := c.TryLock(t.Context(), "held", time.Minute)
		require.ErrorIs(t, err, seawall.ErrLocked)
		next := must(c.TryLock(t.Context(), "released", time.Minute))
		assert.Greater(t, next.Fence(), released.Fence())

		assert.Greater(t, must(restart(after(time.Minute)).TryLock(t.Context(), "held", time.Minute)).Fence(), next.Fence())
	})
}

func TestASmallerLimitDropsNothingWithoutATTL(t *testing.T) {
	eachRestart(t, func(t *testing.T, c *seawall.Cache, restart func(seawall.Options) *seawall.Cache) {
		for i := range 200 {
			require.NoError(t, c.Set(key(i), strings.Repeat("v", 1000), 0))
		}
		want := contents(c, "*")
		c = restart(seawall.Options{MaxMemory: 50_000})
		assert.Equal(t, want, contents(c, "*"))
		require.ErrorIs(t, c.Set("more", "v", 0), seawall.ErrOutOfMemory)
		assert.Equal(t, want, contents(restart(seawall.Options{}), "*"))
	})
}

func TestTheLogCanBeTurnedOnAndOff(t *testing.T) {
	dir, want := t.TempDir(), []string{}
	for i, snapshotOnly := range []bool{true, false, true, false, false} {
		c := cachetest.Open(t, seawall.Options{Dir: dir, Persist: persist.Options{SnapshotOnly: snapshotOnly}})
		assert.Equal(t, fmt.Sprint(want), fmt.Sprint(must(c.LRange("runs", 0, -1))))
		want = append(want, key(i))
		must(c.RPush("runs", key(i)))
		require.NoError(t, c.Close())
	}
}

func TestWithSnapshotsOnlyAFlushIsSavedAtOnce(t *testing.T) {
	dir := t.TempDir()
	c := cachetest.Open(t, seawall.Options{Dir: dir, Persist: persist.Options{SnapshotOnly: true}})
	require.NoError(t, c.Set("k", "v", 0))
	require.NoError(t, c.Save())
	require.NoError(t, c.FlushAll())
	assert.Empty(t, contents(cachetest.Open(t, seawall.Options{Dir: copyOf(t, dir)}), "*"))
}

func TestARuleSavesOnceItsTimeHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, rules := t.TempDir(), []persist.Rule{{Changes: 2, After: time.Minute}}
		c := cachetest.Open(t, seawall.Options{Dir: dir, Persist: persist.Options{SnapshotOnly: true, Rules: rules}})
		saved := func(wait time.Duration) map[string]string {
			time.Sleep(wait)
			synctest.Wait()
			return contents(cachetest.Open(t, seawall.Options{Dir: copyOf(t, dir)}), "*")
		}
		must(c.Incr("n"))
		must(c.Incr("n"))
		assert.Empty(t, saved(58*time.Second))
		assert.Equal(t, map[string]string{"n": "2"}, saved(4*time.Second))
		must(c.Incr("n"))
		assert.Equal(t, map[string]string{"n": "2"}, saved(2*time.Minute))
	})
}

func TestEverySyncPolicyWorksInsideSynctest(t *testing.T) {
	for _, policy := range syncPolicies {
		synctest.Test(t, func(t *testing.T) {
			options := seawall.Options{Dir: t.TempDir(), Persist: persist.Options{Sync: policy}}
			c := cachetest.Open(t, options)
			inParallel(8, func(int) { must(c.Incr("n")) })
			time.Sleep(2 * time.Second)
			require.NoError(t, c.Health())
			require.NoError(t, c.Close())
			require.ErrorIs(t, c.Set("n", "late", 0), seawall.ErrClosed)
			require.ErrorIs(t, c.Save(), seawall.ErrClosed)
			assert.Equal(t, "8", must(cachetest.Open(t, options).Get("n")))
		})
	}
}

var syncPolicies = map[string]persist.Sync{"always": persist.SyncAlways, "every second": persist.SyncEverySecond, "never": persist.SyncNever}

func TestASecondOpenFailsOrWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first := cachetest.Open(t, seawall.Options{Dir: dir})
		for _, wait := range []time.Duration{0, time.Second} {
			_, err := seawall.Open(seawall.Options{Dir: dir, Persist: persist.Options{LockWait: wait}})
			require.ErrorIs(t, err, seawall.ErrLocked)
		}
		time.AfterFunc(5*time.Second, func() {
			assert.NoError(t, first.Set("last", "word", 0))
			assert.NoError(t, first.Close())
		})
		second := cachetest.Open(t, seawall.Options{Dir: dir, Persist: persist.Options{LockWait: time.Minute}})
		assert.Equal(t, "word", must(second.Get("last")))
	})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	dir := filepath.Join(t.TempDir(), "new")
	c := cachetest.Open(t, seawall.Options{Dir: dir})
	require.NoError(t, c.Save())
	require.NoError(t, c.Set("k", "v", 0))
	assert.Equal(t, fs.FileMode(0o700), must(os.Stat(dir)).Mode().Perm())
	for _, entry := range must(os.ReadDir(dir)) {
		assert.Equal(t, fs.FileMode(0o600), must(entry.Info()).Mode(), entry.Name())
	}
}

func TestABackupNeedsNoDirectoryAndMustBeWhole(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	must(c.SAdd("set", "a", "b"))
	var backup bytes.Buffer
	require.NoError(t, c.Backup(&backup))
	for n := range backup.Len() {
		_, err := seawall.Restore(bytes.NewReader(backup.Bytes()[:n]), seawall.Options{})
		require.Error(t, err, "%d bytes", n)
	}
	restored := must(seawall.Restore(&backup, seawall.Options{}))
	defer restored.Close()
	assert.Equal(t, contents(c, "*"), contents(restored, "*"))
}

func TestARelativeDirStaysPutWhenTheProgramMoves(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	c := cachetest.Open(t, seawall.Options{Dir: "data"})
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("data", 0o700))
	require.NoError(t, c.Save())
	require.NoError(t, c.Set("k", "v", 0))
	require.NoError(t, c.Close())
	assert.Empty(t, filesOf(t, "data"))
	assert.Equal(t, map[string]string{"k": "v"}, contents(cachetest.Open(t, seawall.Options{Dir: filepath.Join(home, "data")}), "*"))
}

func TestABackupNeedsAWriter(t *testing.T) {
	assert.ErrorIs(t, cachetest.Open(t, seawall.Options{}).Backup(nil), seawall.ErrInvalid)
}

func TestFieldsThatAreRestoredExpiredLeaveALogThatOpens(t *testing.T) {
	clock, dir := expire.NewManual(time.Unix(1e9, 0)), t.TempDir()
	c := cachetest.Open(t, seawall.Options{Dir: dir, Clock: clock})
	must(c.HSetMap("old", map[string]string{"a": "1", "b": "2"}))
	must(c.HExpire("old", time.Second, "a"))
	payload := must(c.Dump("old"))
	clock.Advance(time.Minute)
	require.NoError(t, c.Update([]string{"new"}, func(tx *seawall.Tx) error {
		must(tx.Restore("new", payload, types.RestoreArgs{}))
		_, err := tx.HGetAll("new")
		return err
	}))
	assert.Equal(t, contents(c, "*"), contents(cachetest.Open(t, seawall.Options{Dir: copyOf(t, dir), Clock: clock}), "*"))
}

func TestATransactionCannotWaitForASnapshot(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{Dir: t.TempDir()})
	require.NoError(t, c.Update([]string{"k"}, func(*seawall.Tx) error {
		assert.ErrorIs(t, c.Save(), seawall.ErrReentrant)
		assert.ErrorIs(t, c.Backup(new(bytes.Buffer)), seawall.ErrReentrant)
		return nil
	}))
	assert.NoError(t, c.Health())
}
