package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/command"
)

func TestEveryCommandHasASweepRowOrAReason(t *testing.T) {
	const noData, noCall = "it uses no data", "it has no Go call"
	reasons := map[string]string{
		"ping": noData, "echo": noData, "time": noData, "select": noData, "wait": noData,
		"object|help": noData, "pubsub|help": noData, "xgroup|help": noData, "xinfo|help": noData,
		"object|refcount": noCall, "object|idletime": noCall, "object|freq": noCall,
	}
	table, swept := command.NewTable(), map[string]bool{}
	for _, c := range sweepCases(sweepMiddling, false) {
		found, err := table.Find(c.size.parse(c.commands)[0])
		require.NoError(t, err, c.name)
		swept[found.Name] = true
	}
	for _, c := range table.Commands() {
		leaves := c.Subcommands
		if len(leaves) == 0 {
			leaves = []command.Command{c}
		}
		for _, leaf := range leaves {
			assert.NotEqual(t, swept[leaf.Name], reasons[leaf.Name] != "", "%s needs either a row or a reason", leaf.Name)
		}
	}
}

func TestOneCommandIsSweptAndProfiled(t *testing.T) {
	s := tiny()
	s.Run, s.Peers, s.Sizes, s.CPUProfile = "^Sweep HGET ", nil, []int{1000}, filepath.Join(t.TempDir(), "cpu.prof")
	var out strings.Builder
	require.NoError(t, report(&out, s))
	assert.Equal(t, 2, strings.Count(out.String(), "\n| Sweep "))
	assert.Contains(t, out.String(), "(1,000 fields)")
	profile, err := os.ReadFile(s.CPUProfile)
	require.NoError(t, err)
	assert.NotEmpty(t, profile)
}

func TestAGoCallThatDisagreesWithItsCommandFailsTheSweep(t *testing.T) {
	s := tiny()
	s.Peers, s.Scratch = nil, t.TempDir()
	c := sweepCases(sweepMiddling, false)[0]
	c.commands, c.call = "GET k", func(c sweepDB) int64 { return asText(c.Get("n")) }
	_, err := runSweep(s, []sweepCase{c})
	assert.ErrorContains(t, err, "a result of size 4, where the protocol gave 30")
}

func TestTheSweepPutsTheWorstFirstAndCountsTheLosses(t *testing.T) {
	score := func(name string, own float64) sweepScore {
		return sweepScore{sweepCase{name: sweepPrefix + name}, results{
			"Go call": {figures: []float64{own}}, protocolWay: {figures: []float64{1}}, redisName: {figures: []float64{2}},
		}}
	}
	scores := []sweepScore{score("FAST", 8), score("SLOW", 1)}
	assert.Regexp(t, `(?s)SLOW \|  \| 1000 \(0\.50x\).*FAST \|  \| 125 \(4\.00x\)`, sweepLines(scores))
	assert.Contains(t, sweepSummary(scores), "- Go call: 1 of 2 are slower than pipelined Redis.")
}
