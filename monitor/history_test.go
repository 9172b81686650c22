package monitor

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestFirstVisitHasTheHistory(t *testing.T) {
	s := newSite(t)
	users := s.loader("user")
	require.NoError(t, s.Set("key", secret, 0))
	for range 4 {
		cachetest.Must(s.Get("key"))
	}
	s.ask(users, "a", 10)
	s.ask(users, "absent", 6)
	s.pass(time.Minute)

	history := s.figures().History
	require.Len(t, history, 30)
	assert.Equal(t, []float64{10, 6.5, 1}, []float64{history[0].Requests, history[0].Hits, history[0].Loads})
	assert.Zero(t, history[1].Requests)
	assert.Equal(t, cachetest.Must(s.Stats()).Memory, history[29].Memory)
}

func TestLoaderShowsWhereTheLastMinuteEnded(t *testing.T) {
	s := newSite(t)
	users := s.loader("user")
	s.ask(users, "old", 1000)
	s.pass(loaderSpan)
	s.ask(users, "a", 5)
	s.ask(users, "absent", 3)
	s.ask(users, "", 2)
	s.pass(sampleEvery)

	assert.Equal(t, map[string]int64{
		"hit": 4, "null_hit": 2, "invalid": 2, "source": 2, "filtered": 0,
		"shared_load": 0, "tier": 0, "backup": 0, "fallback": 0, "error": 0,
	}, s.figures().Loaders[0].LastMinute)
	assert.Contains(t, s.get("/"), `<rect class="null_hit" x="40.00%" width="20.00%"`)

	s.pass(loaderSpan)
	assert.Contains(t, s.get("/"), "1,010 requests so far")
}

func TestReplacedLoaderCountsFromZero(t *testing.T) {
	s := newSite(t)
	first := s.loader("user")
	s.ask(first, "a", 100)
	s.pass(sampleEvery)
	require.NoError(t, first.Close())
	s.ask(s.loader("user"), "a", 10)
	s.pass(sampleEvery)
	assert.Equal(t, 5.0, s.figures().History[1].Requests)
}

func TestLeapOfTheClockSpreadsTheRate(t *testing.T) {
	s := newSite(t)
	s.pass(time.Minute)
	s.ask(s.loader("user"), "a", 3600)
	s.clock.Advance(time.Hour)
	history := s.figures().History
	require.Len(t, history, 1)
	assert.Equal(t, 1.0, history[0].Requests)
}

func TestSamplerOutlivesAClockMovedInATransaction(t *testing.T) {
	s := newSite(t)
	require.NoError(t, s.Update([]string{"key"}, func(*seawall.Tx) error {
		s.pass(sampleEvery)
		return nil
	}))
	s.pass(sampleEvery)
	assert.Len(t, s.figures().History, 1)
}

func TestHistoryIsBounded(t *testing.T) {
	s := newSite(t)
	s.pass(time.Hour)
	steps := s.handler.(*handler).steps
	assert.Len(t, steps, 150)
	assert.Nil(t, steps[119].loaders)
}

func TestOneSamplerServesAllHandlersAndEndsWithTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { Handler(c) })
		}
		callers.Wait()
		h := Handler(c).(*handler)
		time.Sleep(5*sampleEvery + time.Second)
		assert.Len(t, h.within(historySpan, h.now()), 5)

		require.NoError(t, c.Close())
		time.Sleep(time.Minute)
		assert.Len(t, h.within(historySpan, h.now()), 5)
	})
}

func TestChartScalesItsAxesAndLeavesGaps(t *testing.T) {
	now := cachetest.Clock().Now()
	all := charts([]point{
		{At: now.Add(-45 * time.Second), Requests: 3000, Hits: 1500, Memory: 3 << 20},
		{At: now.Add(-30 * time.Second), Requests: 1000, Hits: 1000},
		{At: now.Add(-15 * time.Second)},
		{At: now, Requests: 2000},
	}, now)
	assert.Equal(t, "M217,50.0 250,50.0 500,0.0M967,100.0 1000,100.0", all[0].Lines[0].Path)
	assert.Equal(t, []string{"−60 s", "−45 s", "−30 s", "−15 s", "now"}, all[0].X)
	assert.Equal(t, []string{"0", "1k", "2k", "3k", "4k"}, all[1].Y)
	assert.Equal(t, []string{"0 B", "1 MiB", "2 MiB", "3 MiB", "4 MiB"}, all[2].Y)
}
