//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/redistest"
)

// asProgram is the variable that makes the test binary be the program.
const asProgram = "SEAWALL_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	m.Run()
}

// startServer runs seawall serve as a process, which the end of the test kills.
func startServer(t *testing.T, password string, flags ...string) (*exec.Cmd, *redistest.Client) {
	server := exec.CommandContext(t.Context(), must(os.Executable()), append([]string{"serve", "-addr", "127.0.0.1:0"}, flags...)...)
	server.Env, server.Stderr = append(os.Environ(), asProgram+"=1", passwordVariable+"="+password), os.Stderr
	stdout := bufio.NewReader(must(server.StdoutPipe()))
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	addr, ok := strings.CutPrefix(must(stdout.ReadString('\n')), "listening on ")
	require.True(t, ok, addr)
	return server, redistest.Dial(t, strings.TrimSpace(addr), 2)
}

func TestServeStopsCleanlyAndKeepsItsData(t *testing.T) {
	dir := t.TempDir()
	for i, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt, syscall.SIGTERM} {
		server, client := startServer(t, "", "-dir", dir, "-sync", "no")
		assert.EqualValues(t, i+1, client.Do("INCR", "runs").Int())
		require.NoError(t, server.Process.Signal(signal))
		require.NoError(t, server.Wait(), signal)
	}
}

func TestServeAppliesItsPasswordAndLimit(t *testing.T) {
	_, client := startServer(t, "from the environment", "-memory", "1mb", "-policy", "noeviction")
	assert.Contains(t, client.Do("GET", "k").Text, "NOAUTH")
	assert.Equal(t, "OK", client.Do("AUTH", "from the environment").Text)
	assert.Contains(t, client.Do("SET", "k", strings.Repeat("x", 2<<20)).Text, "OOM")

	_, client = startServer(t, "from the environment", "-password", "from the flag")
	assert.Equal(t, "OK", client.Do("AUTH", "from the flag").Text)
}
