package guard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/guard"
)

// withBadKeys is db, but for the negative keys, which always fail.
func withBadKeys(db *source) func(context.Context, int) (int, error) {
	return func(ctx context.Context, key int) (int, error) {
		if key < 0 {
			return 0, errDown
		}
		return db.load(ctx, key)
	}
}

// trip begins an outage, and reads the keys 0 to 9.
func trip(t *testing.T, db *source, l *loader) {
	t.Helper()
	db.fail(errDown)
	for key := range 10 {
		wantError(t, l, key, errDown)
	}
}

func TestBreakerOpensInAnOutageAndAProbeClosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{}), newSource(1000)
		l := b.open(t, config{Load: db.load})
		trip(t, db, l)
		wantError(t, l, 10, guard.ErrUnavailable)
		for range 3 {
			b.advance(time.Second)
			together(1000, func(key int) {
				_, err := l.Get(t.Context(), key)
				assert.Error(t, err)
			})
		}
		assert.InDelta(t, 10+3*4, db.loads.Load(), 1)
		assert.True(t, b.Stats().Open)

		db.fail(nil)
		b.advance(time.Second)
		for key := range 1000 {
			wantValue(t, l, key, 1)
		}
		assert.False(t, b.Stats().Open)
		assert.EqualValues(t, 1, b.Stats().Trips)

		require.NoError(t, l.Clear(t.Context()))
		trip(t, db, l)
		assert.EqualValues(t, 2, b.Stats().Trips)
	})
}

func TestBreakerStaysClosed(t *testing.T) {
	for name, c := range map[string]struct {
		breaker guard.Breaker
		key     func(i int) int
	}{
		"for one bad key that is the only one loaded": {key: func(int) int { return -1 }},
		"for bad keys among good ones":                {key: func(i int) int { return []int{i, -i, -i}[i%3] }},
		"for absent keys":                             {key: func(i int) int { return 1000 + i }},
		"when it is off":                              {breaker: guard.Breaker{Failures: guard.Off}, key: func(i int) int { return -i }},
	} {
		bubble(t, name, func(t *testing.T) {
			b := newBulkhead(t, guard.BackendConfig{Breaker: c.breaker})
			l := b.open(t, config{Load: withBadKeys(newSource(1000))})
			for i := range 999 {
				_, err := l.Get(t.Context(), c.key(i))
				require.NotErrorIs(t, err, guard.ErrUnavailable)
			}
			wantValue(t, l, 999, 1)
		})
	}
	bubble(t, "for loads that fail because they need one bad key", func(t *testing.T) {
		b := newBulkhead(t, guard.BackendConfig{})
		inner := b.open(t, config{Name: "inner", Load: withBadKeys(nil)})
		outer := b.open(t, config{Load: func(ctx context.Context, _ int) (int, error) { return inner.Get(ctx, -1) }})
		for key := range 100 {
			wantError(t, outer, key, errDown)
		}
	})
	bubble(t, "for loads that spent their time in the queue", func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Concurrency: 20}), newTurnstile()
		l := b.open(t, config{Load: db.load})
		wait := meanwhile(func() { together(100, func(key int) { _, _ = l.Get(t.Context(), key) }) })
		b.advance(29 * time.Second)
		for range 20 {
			db.turns <- struct{}{}
		}
		synctest.Wait()
		b.advance(time.Second)
		wait()
		assert.Zero(t, b.Stats().Trips)
	})
}

func TestOpeningBreakerRefusesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{Concurrency: 1}), newSource(0)
		db.fail(errDown)
		db.slowTo(time.Second)
		l := b.open(t, config{Load: db.load})
		together(1000, func(key int) {
			_, err := l.Get(t.Context(), key)
			assert.Error(t, err)
		})
		assert.EqualValues(t, 10, db.loads.Load())
		assert.EqualValues(t, 990, b.Stats().Refused)
	})
}

func TestBadKeysCannotMonopoliseTheProbes(t *testing.T) {
	for name, c := range map[string]struct{ bad, good, rounds int }{
		"one, against a key that failed in the outage":  {1, 0, 1},
		"many, against a key that has not failed":       {20, 50, 1},
		"many, against a key that failed in the outage": {20, 0, 32},
	} {
		bubble(t, name, func(t *testing.T) {
			b, db := newBulkhead(t, guard.BackendConfig{}), newSource(100)
			l := b.open(t, config{Load: withBadKeys(db)})
			round := func(good int) error {
				b.advance(time.Second)
				for i := range 100 {
					_, _ = l.Get(t.Context(), -1-i%c.bad)
				}
				_, err := l.Get(t.Context(), good)
				return err
			}
			trip(t, db, l)
			for range 100 {
				require.Error(t, round(0))
			}
			db.fail(nil)
			for range c.rounds - 1 {
				_ = round(c.good)
			}
			assert.NoError(t, round(c.good))
		})
	}
}

func TestProbeMayNest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, db := newBulkhead(t, guard.BackendConfig{}), newSource(100)
		var l *loader
		l = b.open(t, config{Load: func(ctx context.Context, key int) (int, error) {
			if key > 10 {
				return l.Get(ctx, key-1)
			}
			return db.load(ctx, key)
		}})
		trip(t, db, l)
		db.fail(nil)
		b.advance(time.Second)
		wantValue(t, l, 30, 1)
	})
}
