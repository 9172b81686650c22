// Package redistest gives tests real servers on loopback: a Redis to compare with, Redis and Valkey in every
// topology, a proxy that injects faults, and a minimal client.
//
// A test that needs a server which is not installed is skipped, or fails if CI is "true".
package redistest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Start runs the redis-server on PATH until the test ends, and returns its address on loopback. It must be Redis 7.2,
// since other versions differ in their corners.
func Start(t testing.TB) (addr string) {
	t.Helper()
	return Redis(t).Single(t).addr
}

// Engine is a server program.
type Engine struct{ program string }

// Engines runs a subtest on Redis and one on Valkey.
func Engines(t *testing.T, test func(t *testing.T, e Engine)) {
	t.Run("Redis", func(t *testing.T) { test(t, Redis(t)) })
	t.Run("Valkey", func(t *testing.T) { test(t, Valkey(t)) })
}

// Valkey is the program that SEAWALL_VALKEY names, or else valkey-server.
func Valkey(t testing.TB) Engine {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("SEAWALL_VALKEY"), "valkey-server"))
	if err != nil {
		unavailable(t, "this test needs SEAWALL_VALKEY to name a valkey-server")
	}
	return Engine{program}
}

// Redis is the redis-server on PATH, which must be Redis 7.2.
func Redis(t testing.TB) Engine {
	t.Helper()
	const program = "redis-server"
	if version(program) != 7_02 {
		unavailable(t, "this test needs Redis 7.2 as redis-server on PATH")
	}
	return Engine{program}
}

// StartNewer is [Start] for Redis 7.4 or later: the program that SEAWALL_REDIS_NEWER names, or else redis-server.
func StartNewer(t testing.TB) (addr string) {
	t.Helper()
	program := cmp.Or(os.Getenv("SEAWALL_REDIS_NEWER"), "redis-server")
	if version(program) < 7_04 {
		unavailable(t, "this test needs SEAWALL_REDIS_NEWER to name a redis-server of version 7.4 or later")
	}
	return Engine{program}.Single(t).addr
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
