//go:build unix

package seawall_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

const frozenTTL = 2 * time.Second

func TestAFrozenProcessMissesOnItsNextRead(t *testing.T) {
	if os.Getenv("SEAWALL_FROZEN_READER") != "" {
		readUntilExpired(t)
		return
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SEAWALL_FROZEN_READER=1")
	lines := bufio.NewScanner(must(child.StdoutPipe()))
	require.NoError(t, child.Start())
	require.True(t, lines.Scan())
	require.Equal(t, "reading", lines.Text())

	require.NoError(t, child.Process.Signal(syscall.SIGSTOP))
	time.Sleep(frozenTTL + 100*time.Millisecond)
	require.NoError(t, child.Process.Signal(syscall.SIGCONT))

	require.True(t, lines.Scan())
	require.Equal(t, "0 hits after the deadline", lines.Text())
	require.NoError(t, child.Wait())
}

func readUntilExpired(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	m := must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m"}))
	require.NoError(t, errors.Join(c.Set("k", "v", frozenTTL), m.Set(1, 1, frozenTTL)))
	deadline := time.Now().Add(frozenTTL)
	fmt.Println("reading")
	late := 0
	for hit := true; hit; {
		expired := time.Now().After(deadline)
		_, keyErr := c.Get("k")
		_, mapErr := m.Get(1)
		if hit = keyErr == nil || mapErr == nil; hit && expired {
			late++
		}
	}
	fmt.Println(late, "hits after the deadline")
}
