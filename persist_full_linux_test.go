package seawall_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m"); err != nil {
		t.Skip("this test needs the right to mount a tmpfs:", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, 0)) })
	runOutOfRoom(t, dir, func(full bool) {
		if !full {
			require.NoError(t, os.Remove(dir+"/filler"))
			return
		}
		var disk syscall.Statfs_t
		require.NoError(t, syscall.Statfs(dir, &disk))
		filler := must(os.Create(dir + "/filler"))
		defer filler.Close()
		require.NoError(t, syscall.Fallocate(int(filler.Fd()), 0, 0, int64(disk.Bavail)*int64(disk.Bsize))) //nolint:unconvert // on 32 bits
	})
}

// withFileSizeLimit runs a test in a process of its own, since the limit is the whole process's.
func withFileSizeLimit(t *testing.T, size uint64, test func(setFull func(bool))) {
	if os.Getenv("SEAWALL_LIMITED_WRITER") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SEAWALL_LIMITED_WRITER=1")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	test(func(full bool) {
		limit := usual
		if full {
			limit.Cur = size
		}
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	})
}

func TestALimitOnFileSizeRefusesWritesUntilItIsLifted(t *testing.T) {
	withFileSizeLimit(t, 4096, func(setFull func(bool)) { runOutOfRoom(t, t.TempDir(), setFull) })
}

func TestARestoreThatRanOutOfRoomCanBeRepeated(t *testing.T) {
	withFileSizeLimit(t, 256<<10, func(setFull func(bool)) {
		clock := expire.NewManual(time.Unix(1e9, 0))
		c := cachetest.Open(t, seawall.Options{Clock: clock})
		noise := make([]byte, 1<<20)
		must(rand.Read(noise))
		require.NoError(t, c.Set("noise", string(noise), 0))
		require.NoError(t, c.Set("expired", "v", time.Second))
		var backup bytes.Buffer
		require.NoError(t, c.Backup(&backup))
		clock.Advance(time.Minute)

		options := seawall.Options{Dir: t.TempDir(), Clock: clock, Logger: quiet}
		setFull(true)
		_, err := seawall.Restore(bytes.NewReader(backup.Bytes()), options)
		require.ErrorIs(t, err, seawall.ErrPersist)
		setFull(false)
		restored, err := seawall.Restore(&backup, options)
		require.NoError(t, err)
		require.NoError(t, restored.Close())
		assert.Equal(t, []string{"noise"}, must(cachetest.Open(t, options).Keys("*")))
	})
}

func runOutOfRoom(t *testing.T, dir string, setFull func(bool)) {
	options := seawall.Options{Dir: dir, Logger: quiet}
	c := must(seawall.Open(options))
	defer c.Close()
	var noise strings.Builder // that a snapshot cannot compress into the room left
	for noise.Len() < 64<<10 {
		noise.WriteString(rand.Text())
	}
	fill := func() (accepted int) {
		setFull(true)
		for ; accepted < 10_000; accepted++ {
			if err := c.MSet(map[string]string{"noise": noise.String(), "last": key(accepted)}); err != nil {
				require.ErrorIs(t, err, seawall.ErrPersist)
				return accepted
			}
		}
		require.Fail(t, "the disk never filled")
		return accepted
	}
	require.NoError(t, c.MSet(map[string]string{"noise": noise.String(), "last": key(-1)}))
	require.NoError(t, c.Save()) // and so no segment is being created in the background

	accepted := fill()
	assert.Equal(t, key(accepted-1), must(c.Get("last")))
	require.ErrorIs(t, c.Set("refused", "v", 0), seawall.ErrPersist)
	require.ErrorIs(t, c.Save(), seawall.ErrPersist)
	require.ErrorIs(t, c.Health(), seawall.ErrPersist)

	setFull(false)
	require.NoError(t, c.Save())
	require.NoError(t, c.Health())
	require.NoError(t, c.Set("resumed", "v", 0))

	fill()
	want := contents(c, "*")
	assert.NotContains(t, want, "refused")
	require.ErrorIs(t, c.Close(), seawall.ErrPersist)
	setFull(false)
	assert.Equal(t, want, contents(cachetest.Open(t, options), "*"))
}
