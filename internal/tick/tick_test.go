package tick

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/expire"
)

func TestNowLiesBetweenTwoReadingsOfTheSystemClock(t *testing.T) {
	var (
		s       Source
		readers sync.WaitGroup
	)
	s.Init(expire.System{})
	for range 3 {
		readers.Go(func() {
			for range 200_000 {
				// The wall and the monotonic clock are read a moment apart.
				before := time.Now().Add(-50 * time.Microsecond).UnixMilli()
				now := s.Now()
				if after := time.Now().Add(50 * time.Microsecond).UnixMilli(); now < before || now > after {
					t.Errorf("Now is %d, between readings of %d and %d", now, before, after)
					return
				}
			}
		})
	}
	readers.Wait()
}

func TestFollowsTheWallClockAheadButNotBack(t *testing.T) {
	var s Source
	assert.Equal(t, int64(1000), s.steady(1000, 0))
	assert.Equal(t, int64(5010), s.steady(5010, 10), "after a suspend")
	assert.Equal(t, int64(5020), s.steady(1020, 20), "after the wall clock was set back")
}

func TestFollowsFakeClocksAtOnce(t *testing.T) {
	check := func(t *testing.T, clock expire.Clock, advance func(time.Duration)) {
		var s Source
		s.Init(clock)
		start := s.Now()
		advance(time.Hour)
		assert.Equal(t, time.Hour.Milliseconds(), s.Now()-start)
	}
	manual := expire.NewManual(time.Now())
	check(t, manual, manual.Advance)
	synctest.Test(t, func(t *testing.T) { check(t, expire.System{}, time.Sleep) })
}
