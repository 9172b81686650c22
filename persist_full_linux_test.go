package seawall_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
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

func TestALimitOnFileSizeRefusesWritesUntilItIsLifted(t *testing.T) {
	if os.Getenv("SEAWALL_LIMITED_WRITER") == "" { // the limit is the whole process's
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SEAWALL_LIMITED_WRITER=1")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	runOutOfRoom(t, t.TempDir(), func(full bool) {
		limit := usual
		if full {
			limit.Cur = 4096
		}
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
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
