package main

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// play runs a scenario in virtual time, where no round trip ends before every client has had its turn. That makes the
// counts independent of the machine's load.
func play(t *testing.T, s scenario, open opener) (r result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		db, err := createDatabase(t.Context(), filepath.Join(t.TempDir(), "users.db"))
		require.NoError(t, err)
		defer db.Close()
		r, err = s.run(t.Context(), db, open)
		require.NoError(t, err)
	})
	return r
}

func TestStampedeBecomesOneQuery(t *testing.T) {
	assert.Equal(t, result{requests: 1000, queries: 1000, peak: 1000}, play(t, stampede, openPlain))
	assert.Equal(t, result{requests: 1000, queries: 1, peak: 1}, play(t, stampede, openSeawall))
}

func TestFloodStopsAtTheFilter(t *testing.T) {
	assert.Equal(t, result{requests: 10_000, queries: 10_000, peak: 1000}, play(t, flood, openPlain))

	r := play(t, flood, openSeawall)
	assert.Equal(t, 10_000, r.requests)
	assert.LessOrEqual(t, r.queries, 200)
	assert.LessOrEqual(t, r.peak, 64)
	assert.Zero(t, r.failed)
}

func TestMassExpiryReloadsAFewAtATime(t *testing.T) {
	assert.Equal(t, result{requests: 1000, queries: 1000, peak: 1000}, play(t, massExpiry, openPlain))
	assert.Equal(t, result{requests: 1000, queries: 1000, peak: 64}, play(t, massExpiry, openSeawall))
}

func TestOutageFailsNoRequest(t *testing.T) {
	assert.Equal(t, result{requests: 5000, failed: 5000, queries: 5000, peak: 1000}, play(t, outage, openPlain))

	r := play(t, outage, openSeawall)
	assert.Equal(t, 5000, r.requests)
	assert.LessOrEqual(t, r.queries, 1000)
	assert.LessOrEqual(t, r.peak, 64)
	assert.Zero(t, r.failed)
}

func TestTableHasARowForEachCacheInEachScenario(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, withDatabase(t.Context(), func(db *database) error { return compare(t.Context(), &out, db) }))
		assert.Regexp(t, `Stampede.*\n +plain cache +1000 +1000 +1000 +0\n +Seawall +1000 +1 +1 +0\n`, out.String())
		assert.Equal(t, len(scenarios), strings.Count(out.String(), "Seawall"))
	})
}
