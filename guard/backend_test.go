package guard_test

import (
	"context"
	"math"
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

// A bulkhead is a backend and its cache, which follows a manual clock.
type bulkhead struct {
	*guard.Backend
	cache *seawall.Cache
	clock *expire.Manual
}

func newBulkhead(t *testing.T, settings guard.BackendConfig) bulkhead {
	t.Helper()
	clock := expire.NewManual(time.Time{})
	c := openCache(t, seawall.Options{Clock: clock})
	b, err := guard.NewBackend(c, settings)
	require.NoError(t, err)
	return bulkhead{b, c, clock}
}

func (b bulkhead) open(t *testing.T, settings config) *loader {
	t.Helper()
	settings.Backend = b.Backend
	return openIn(t, b.cache, settings)
}

func (b bulkhead) advance(d time.Duration) {
	b.clock.Advance(d)
	synctest.Wait()
}

// A turnstile is a source whose loads each wait for a turn, and which records their order.
type turnstile struct {
	turns chan struct{}
	mu    sync.Mutex
	order []int
}

func newTurnstile() *turnstile { return &turnstile{turns: make(chan struct{})} }

func (s *turnstile) load(ctx context.Context, key int) (int, error) {
	s.mu.Lock()
	s.order = append(s.order, key)
	s.mu.Unlock()
	select {
	case <-s.turns:
		return 1, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// drain lets every load through, and returns their order.
func (s *turnstile) drain() []int {
	close(s.turns)
	synctest.Wait()
	return s.order
}

func TestBackendRejectsBadSettings(t *testing.T) {
	c := openCache(t, seawall.Options{})
	for field, settings := range map[string]guard.BackendConfig{
		"Concurrency":      {Concurrency: -2},
		"Rate: must be po": {Rate: math.NaN()},
		"Rate: must be fi": {Rate: math.Inf(1)},
		"Burst":            {Burst: 5},
		"Queue":            {Queue: -2},
		"Breaker.Failures": {Breaker: guard.Breaker{Failures: -2}},
		"Breaker.Cooldown": {Breaker: guard.Breaker{Cooldown: guard.Off}},
	} {
		_, err := guard.NewBackend(c, settings)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
		assert.ErrorContains(t, err, field)
	}
	_, err := guard.NewBackend(nil, guard.BackendConfig{})
	assert.ErrorIs(t, err, seawall.ErrInvalid)
	for _, foreign := range []*guard.Backend{{}, newBulkhead(t, guard.BackendConfig{}).Backend} {
		_, err = guard.New(c, config{Name: "rows", TTL: time.Hour, Load: newSource(0).load, Backend: foreign})
		assert.ErrorContains(t, err, "Backend")
	}
}

func TestSharedBackend(t *testing.T) {
	for limit, peak := range map[int]int{3: 3, guard.Off: 200} {
		bubble(t, "limits its loaders together", func(t *testing.T) {
			b, db := newBulkhead(t, guard.BackendConfig{Concurrency: limit}), newSource(200)
			db.slowTo(time.Millisecond)
			loaders := []*loader{b.open(t, config{Name: "a", Load: db.load}), b.open(t, config{Name: "b", Load: db.load})}
			together(200, func(key int) { wantValue(t, loaders[key%2], key, 1) })
			assert.Equal(t, peak, db.peak)
		})
	}
	bubble(t, "outlives a loader, whose Close waits only for its own loads", func(t *testing.T) {
		b, slow, db := newBulkhead(t, guard.BackendConfig{Concurrency: 2}), newTurnstile(), newSource(2)
		db.slowTo(time.Second)
		stays, goes := b.open(t, config{Name: "a", Load: slow.load}), b.open(t, config{Name: "b", Load: db.load})
		for key := range 2 {
			defer meanwhile(func() { wantValue(t, stays, key, 1) })()
			defer meanwhile(func() { wantError(t, goes, key, guard.ErrClosed) })()
		}
		assert.Equal(t, guard.BackendStats{Running: 2, Queued: 2}, b.Stats())
		assert.Equal(t, 1, goes.Stats().Queued)

		start := time.Now()
		require.NoError(t, goes.Close())
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, guard.BackendStats{Running: 2}, b.Stats())
		assert.Equal(t, []int{0, 1}, slow.drain())
		wantValue(t, stays, 2, 1)
	})
}

func TestRateFollowsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Rate: 10, Burst: 5}), newSource(30)
		l := b.open(t, config{Load: db.load})
		defer meanwhile(func() { together(30, func(key int) { wantValue(t, l, key, 1) }) })()
		pass(time.Hour)
		assert.EqualValues(t, 5, db.loads.Load())
		for range 200 {
			b.advance(10 * time.Millisecond)
		}
		assert.EqualValues(t, 25, db.loads.Load())
		b.advance(time.Second)
	})
}

func TestQueue(t *testing.T) {
	// Key 0 runs, and the refreshes of 10 and 11 are queued.
	busy := func(t *testing.T, room int) (bulkhead, *loader, *turnstile) {
		b, db := newBulkhead(t, guard.BackendConfig{Concurrency: 1, Queue: room}), newTurnstile()
		l := b.open(t, config{Load: db.load})
		require.NoError(t, l.Set(t.Context(), 10, 0))
		require.NoError(t, l.Set(t.Context(), 11, 0))
		b.advance(50 * time.Second)
		meanwhile(func() { wantValue(t, l, 0, 1) })
		wantValue(t, l, 10, 0)
		wantValue(t, l, 11, 0)
		return b, l, db
	}
	bubble(t, "puts callers before refreshes", func(t *testing.T) {
		_, l, db := busy(t, 0)
		meanwhile(func() { wantValue(t, l, 1, 1) })
		meanwhile(func() { wantValue(t, l, 2, 1) })
		assert.Equal(t, []int{0, 1, 2, 10, 11}, db.drain())
	})
	bubble(t, "promotes a refresh that a caller joins", func(t *testing.T) {
		b, l, db := busy(t, 0)
		b.advance(10 * time.Second)
		meanwhile(func() { wantValue(t, l, 11, 1) })
		assert.Equal(t, []int{0, 11, 10}, db.drain())
	})
	bubble(t, "displaces refreshes when it is full, then refuses", func(t *testing.T) {
		b, l, db := busy(t, 2)
		meanwhile(func() { wantValue(t, l, 1, 1) })
		meanwhile(func() { wantValue(t, l, 2, 1) })
		wantError(t, l, 3, guard.ErrUnavailable)
		assert.Equal(t, guard.BackendStats{Running: 1, Queued: 2, Refused: 3}, b.Stats())
		assert.Equal(t, []int{0, 1, 2}, db.drain())
		wantValue(t, l, 11, 0)
	})
	bubble(t, "can be off", func(t *testing.T) {
		_, l, db := busy(t, guard.Off)
		wantError(t, l, 1, guard.ErrUnavailable)
		assert.Equal(t, []int{0}, db.drain())
		for key := 100; key < 2000; key++ {
			wantValue(t, l, key, 1)
		}
	})
	bubble(t, "drops a load that nobody waits for", func(t *testing.T) {
		_, l, db := busy(t, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := l.Get(ctx, 1)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []int{0, 10, 11}, db.drain())
	})
}

func TestDegradeShedsAllButEssentialLoaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Name: "shop", Concurrency: 1}), newTurnstile()
		orders := b.open(t, config{Name: "orders", Load: db.load, Essential: true})
		reviews := b.open(t, config{Name: "reviews", Load: db.load, Backup: time.Hour})
		require.NoError(t, reviews.Set(t.Context(), 9, 7))
		b.advance(time.Minute)
		meanwhile(func() { wantValue(t, reviews, 0, 1) })
		meanwhile(func() { wantValue(t, orders, 1, 1) })
		shed := meanwhile(func() { wantError(t, reviews, 2, guard.ErrUnavailable) })

		b.Degrade(true)
		shed()
		wantValue(t, reviews, 9, 7)
		_, err := reviews.Get(t.Context(), 3)
		assert.EqualError(t, err, `seawall: the source is unavailable: "shop": its backend is degraded`)
		assert.Equal(t, guard.BackendStats{Running: 1, Queued: 1, Refused: 3, Degraded: true}, b.Stats())
		assert.Equal(t, []int{0, 1}, db.drain())
		wantValue(t, orders, 4, 1)

		b.Degrade(false)
		wantValue(t, reviews, 3, 1)
	})
}
