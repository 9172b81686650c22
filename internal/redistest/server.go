// Package redistest gives tests a real Redis to compare with, and a minimal client.
//
// A test that needs a server which is not installed is skipped, or fails if CI is "true".
package redistest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Start runs the redis-server on PATH until the test ends, and returns its address on loopback. It must be Redis 7.2,
// since other versions differ in their corners.
func Start(t testing.TB) (addr string) {
	t.Helper()
	const program = "redis-server"
	if version(program) != 7_02 {
		unavailable(t, "this test needs Redis 7.2 as redis-server on PATH")
	}
	return start(t, program)
}

// StartNewer is [Start] for Redis 7.4 or later: the program that SEAWALL_REDIS_NEWER names, or else redis-server.
func StartNewer(t testing.TB) (addr string) {
	t.Helper()
	program := cmp.Or(os.Getenv("SEAWALL_REDIS_NEWER"), "redis-server")
	if version(program) < 7_04 {
		unavailable(t, "this test needs SEAWALL_REDIS_NEWER to name a redis-server of version 7.4 or later")
	}
	return start(t, program)
}

// Tool returns the path of one of Redis's programs, such as redis-cli.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "this test needs "+name+" on PATH")
	}
	return path
}

func unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// version returns a hundred times the major version plus the minor one, or 0 if the program does not run.
func version(program string) int {
	out, _ := exec.Command(program, "--version").Output()
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "Redis server v=%d.%d", &major, &minor); err != nil {
		return 0
	}
	return 100*major + minor
}

func start(t testing.TB, program string) string {
	t.Helper()
	var log string
	for range 5 { // another process may take the port before the server does
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		addr := listener.Addr().String()
		require.NoError(t, listener.Close())
		var ready bool
		if log, ready = launch(t, program, addr); ready {
			return addr
		}
	}
	t.Fatalf("%s did not start:\n%s", program, log)
	return ""
}

// launch takes the server's own word that it listens, so that a test never talks to a stranger on that port.
func launch(t testing.TB, program, addr string) (log string, ready bool) {
	host, port, _ := strings.Cut(addr, ":")
	server := exec.CommandContext(t.Context(), program, "--bind", host, "--port", port, "--dir", t.TempDir(), "--save", "")
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	var lines []string
	for scanner := bufio.NewScanner(out); scanner.Scan(); {
		if strings.Contains(scanner.Text(), "Ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return "", true
		}
		lines = append(lines, scanner.Text())
	}
	return strings.Join(lines, "\n"), false
}
