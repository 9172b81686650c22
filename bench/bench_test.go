package main

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	serveIfEntrant()
	// The race detector otherwise waits a second at the end of every entrant's process.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	m.Run()
}

func tiny() settings {
	return settings{
		Peers: allPeers, Rounds: 2, Slice: time.Millisecond,
		FewKeys: 100, ManyKeys: 200, MemoryLimits: []int64{1 << 20}, Sizes: []int{10},
	}
}

// traceFolder has two traces of five requests for three keys, and files that are not traces.
func traceFolder(t *testing.T) string {
	t.Helper()
	trace := []byte("7\n8\r\n7\n\nnine\n8")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(trace)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	dir := t.TempDir()
	for name, data := range map[string][]byte{"a.txt": trace, "b.gz": zipped.Bytes(), "about.tsv": []byte("name\tsource\n"), "empty": nil} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func TestEveryRowRunsAndIsPrintedOnce(t *testing.T) {
	s := tiny()
	s.Traces = traceFolder(t)
	if err := findRedis(); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), err)
		t.Log("running without Redis:", err)
		s.Peers = slices.DeleteFunc(slices.Clone(allPeers), func(peer string) bool { return peer == redisName })
		if _, err := exec.LookPath(benchmarkProgram); err != nil {
			t.Skip("the protocol's rows need", benchmarkProgram)
		}
	}
	var out strings.Builder
	require.NoError(t, report(&out, s))
	all, err := tables(s)
	require.NoError(t, err)
	for _, table := range all {
		if table.onRedis && findRedis() != nil {
			continue
		}
		for _, r := range table.rows {
			assert.Equal(t, 1, strings.Count(out.String(), "\n| "+r.name+" |"), r.name)
		}
	}
	assert.Equal(t, 6, strings.Count(out.String(), "| 1.00x | met | 60.00% | 60.00% | 60.00% | 60.00% |"), out.String())
}

func TestFlagsChooseRowsAndPeersAndWriteAProfile(t *testing.T) {
	s := tiny()
	s.Run, s.Peers, s.CPUProfile = "^Get, 100 ", []string{otterName}, filepath.Join(t.TempDir(), "cpu.prof")
	var out strings.Builder
	require.NoError(t, report(&out, s))
	assert.Contains(t, out.String(), "| Verdict | Seawall | otter |\n")
	assert.Equal(t, 1, strings.Count(out.String(), " keys |"))
	profile, err := os.ReadFile(s.CPUProfile)
	require.NoError(t, err)
	assert.NotEmpty(t, profile)
}

func TestBadSettingsAreNamedBeforeAnythingRuns(t *testing.T) {
	for want, spoil := range map[string]func(*settings){
		"-rounds":        func(s *settings) { s.Rounds = 0 },
		"-peers":         func(s *settings) { s.Peers = []string{"beaver"} },
		"-run":           func(s *settings) { s.Run = "(" },
		"no row matches": func(s *settings) { s.Run = "nothing" },
		"-traces":        func(s *settings) { s.Traces = t.TempDir() },
	} {
		s := tiny()
		spoil(&s)
		var out strings.Builder
		require.ErrorContains(t, report(&out, s), want)
		assert.Empty(t, out.String())
	}
}

func TestResultIsTheMedianOfPerRoundRatios(t *testing.T) {
	// The ratio of the medians would be 2.5, and meet the target.
	scored := results{seawallName: {figures: []float64{3, 10, 30}}, otterName: {figures: []float64{2, 4, 20}}}
	r := row{"work", timed([]contender[loader]{seawallLoader}, loaderHits(1)), "%.0f", timesFaster(2, otterName)}
	assert.Equal(t, []string{"work", "2x", "1.50x (1.50 to 2.00)", "**missed**", "10", "4 (1.50x)", ""},
		r.cells(scored, []string{seawallName, otterName, theineName}))
	assert.Equal(t, "met", timesFaster(1.5, otterName).verdict(scored))
	assert.Empty(t, timesFaster(1.5, theineName).verdict(scored), "the peer did not run")
}

func TestATargetWithTwoPeersNeedsBoth(t *testing.T) {
	both := timesFaster(5, redisName).and(timesFaster(2, miniredisName))
	scored := results{seawallName: {figures: []float64{10}}, redisName: {figures: []float64{2}}}
	assert.Equal(t, "met", both.verdict(scored), "miniredis did not run")
	scored[miniredisName] = result{figures: []float64{6}}
	assert.Equal(t, "**missed**", both.verdict(scored))
}

func TestATableIsSkippedWithoutTheRedisThatItNeeds(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	s := tiny()
	s.Run = "^HGet, "
	var out strings.Builder
	require.NoError(t, report(&out, s))
	assert.NotContains(t, out.String(), "HGet")
}

func TestTurnsAlternateAndReverse(t *testing.T) {
	var order []string
	scored, err := alternate([]string{"a", "b"}, 3, func(name string) (reading, error) {
		order = append(order, name)
		return reading{Figure: float64(len(order)), Tally: tally{Ops: 10, Misses: 1}}, nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "b", "a", "a", "b"}, order)
	assert.Equal(t, result{figures: []float64{1, 4, 5}, tally: tally{Ops: 30, Misses: 3}}, scored["a"])
}

func TestAWrongValueFailsTheRow(t *testing.T) {
	s := newScript([]int64{1, 2}, 0)
	got := tally{Ops: 2}
	got.read(s.key(0), s.value(s.key(0)), true)
	got.read(s.key(0), s.value(s.key(1)), true)
	_, err := alternate([]string{"a"}, 1, func(string) (reading, error) { return reading{Tally: got}, nil })
	assert.EqualError(t, err, "a: 1 wrong results in 2 operations")
}

func TestThroughputIsAllGoroutinesOperationsOverTheSlice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func() tally {
			time.Sleep(time.Millisecond)
			return tally{Ops: 1000}
		}
		got := runSlice([]step{slow, slow}, 10*time.Millisecond)
		assert.Equal(t, tally{Ops: 20_000}, got.Tally)
		assert.InDelta(t, 2, got.Figure, 1e-9)
	})
}

func TestTapeFollowsZipfAndMixesWrites(t *testing.T) {
	tape := zipfTape(1000)
	counts := make([]float64, 1000)
	for _, id := range tape {
		counts[id]++
	}
	slices.Sort(counts)
	assert.InEpsilon(t, math.Pow(10, zipfSkew), counts[999]/counts[990], 0.01)
	assert.Positive(t, counts[0])
	reads := slices.DeleteFunc(newScript(tape, 0.25).writes, func(write bool) bool { return write })
	assert.InDelta(t, 0.75, float64(len(reads))/float64(len(tape)), 0.01)
}

func TestTraceSummaryFailsOnOneBadRow(t *testing.T) {
	misses := func(own, otter float64) results {
		return results{seawallName: {figures: []float64{own}}, otterName: {figures: []float64{otter}}}
	}
	assert.Regexp(t, `(?s)0\.500x.*\+0\.00 points.*: met`, traceSummary([]results{misses(10, 40), misses(20, 20)}))
	assert.Contains(t, traceSummary([]results{misses(10, 40), misses(23, 20)}), "missed")
}
