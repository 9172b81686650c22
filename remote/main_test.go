package remote_test

import (
	"flag"
	"log"
	"testing"

	"github.com/seawall/seawall/internal/racetest"
)

// TestMain runs more tests at once than a small machine has cores, since they mostly wait for servers.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// onTopologies begins a test that waits for Sentinels or a Cluster.
func onTopologies(t *testing.T) {
	t.Helper()
	if racetest.Thinning > 1 {
		t.Skip("too slow with the race detector")
	}
	t.Parallel()
}
