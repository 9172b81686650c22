package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
)

func TestWritersSpinOnlyForAStepThatCanEndMeanwhile(t *testing.T) {
	s := New(Config{Clock: expire.System{}})
	defer s.Close()
	table, err := NewTable(s, TableConfig[int, int]{Name: "m"})
	require.NoError(t, err)
	sh := table.space.Shard(0)
	s.procs = 2
	assert.False(t, sh.inStep())
	s.background.saving.Store(sh)
	assert.True(t, sh.inStep())

	require.NoError(t, sh.Hold())
	assert.True(t, sh.inStep(), "a command on several keys is short")
	require.NoError(t, s.RunHolding(func() error {
		assert.False(t, sh.inStep(), "a user's function may take any time")
		return nil
	}))
	sh.Unhold()

	s.procs = 1
	assert.False(t, sh.inStep())
}
