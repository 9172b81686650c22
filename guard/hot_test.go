package guard_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
)

func TestHotKeysCountsEveryKindOfReadAndForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const absent, malformed = 500, -1
		b := newBulkhead(t, guard.BackendConfig{})
		l := b.open(t, config{Load: newSource(100).load, Valid: func(key int) bool { return key >= 0 }})
		assert.Empty(t, l.HotKeys(3))
		for range 25 {
			for i := range 2000 {
				for _, key := range []int{7, 7, absent, 7, 7, absent, 7, malformed, 7, absent, 10 + i%64} {
					_, _ = l.Get(t.Context(), key)
				}
			}
			b.advance(time.Second)
		}
		top := l.HotKeys(3)
		require.Len(t, top, 3)
		for i, want := range []guard.HotKey[int]{{7, 12_000}, {absent, 6000}, {malformed, 2000}} {
			assert.Equal(t, want.Key, top[i].Key)
			assert.InEpsilon(t, want.PerSecond, top[i].PerSecond, 0.4)
		}
		b.advance(5 * time.Minute)
		assert.Empty(t, l.HotKeys(3))
	})
}

// A countingClock counts the timers that were started.
type countingClock struct {
	expire.System
	mu     sync.Mutex
	timers int
}

func (c *countingClock) AfterFunc(d time.Duration, f func()) expire.Timer {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers++
	return c.System.AfterFunc(d, f)
}

func TestAlertsComeOncePerEpisode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			clock  countingClock
			l      *loader
			alerts = make(chan guard.Alert, 10)
			db     = newSource(50_000)
			next   = 100
		)
		l = openIn(t, openCache(t, seawall.Options{Clock: &clock}), config{Load: db.load, TTL: 24 * time.Hour, OnAlert: func(a guard.Alert) {
			assert.NoError(t, l.Invalidate(t.Context(), 0), "no lock is held")
			alerts <- a
			panic("which is logged")
		}})
		usual := func(i int) int { return i % 100 }
		unseen := func(int) int { next++; return next }
		absent := func(int) int { next++; return -next }
		traffic := func(seconds int, key func(int) int) {
			for range seconds {
				for i := range 400 {
					_, _ = l.Get(t.Context(), key(i))
				}
				pass(time.Second)
			}
		}
		wantAlert := func(kind guard.AlertKind, ratio float64) {
			require.Len(t, alerts, 1)
			a := <-alerts
			assert.Equal(t, guard.Alert{Loader: "rows", Kind: kind, Ratio: ratio, Usual: a.Usual, Reads: 400}, a)
			assert.InDelta(t, 1-ratio, a.Usual, 0.2)
		}

		traffic(10, unseen)
		traffic(20, usual)
		assert.Empty(t, alerts, "a cold start is no collapse")
		for range 2 {
			traffic(5, unseen)
			traffic(3, usual)
			traffic(5, unseen)
			wantAlert(guard.HitRatioCollapsed, 0)
			traffic(20, usual)
		}
		traffic(10, absent)
		wantAlert(guard.AbsentKeysSurged, 1)

		pass(time.Minute)
		timers := clock.timers
		pass(time.Hour)
		assert.Equal(t, timers, clock.timers, "an idle loader has no timer")
	})
}
