package main

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoFloodFailsARequestToSeawall(t *testing.T) {
	const rows = 500
	for _, f := range floods(rows) {
		synctest.Test(t, func(t *testing.T) { // where a busy machine cannot use up floodPatience
			counts, err := f.run(rows, seawallShield)
			require.NoError(t, err)
			assert.Zero(t, counts.failed, f.name)
			assert.LessOrEqual(t, counts.peak, int64(64), f.name)
			if f.ttl != shortTTL {
				assert.Zero(t, counts.stale, f.name)
			}
		})
	}
}

func TestFloodCountsLoadsFailuresAndStaleAnswers(t *testing.T) {
	f := flood{clients: 1, rounds: 3, id: func(_, round int) int { return round }}
	counts, err := f.run(10, func(db *floodSource, _ time.Duration) (shield, error) {
		return shield{get: func(ctx context.Context, id int64) (int64, error) {
			db.down.Store(id == 0)
			version, err := db.loadOr(nil)(ctx, id)
			return version - id%2, err
		}}, nil
	})
	require.NoError(t, err)
	assert.Equal(t, floodCounts{loads: 3, peak: 1, failed: 1, stale: 1}, counts)
}
