package guard_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	config = guard.Config[int, int]
	loader = guard.Loader[int, int]
)

var errDown = errors.New("the database is down")

// A source is a database whose queries read their row at once and answer after delay.
type source struct {
	mu           sync.Mutex
	rows         map[int]int
	err          error
	delay        time.Duration
	active, peak int
	loads, scans atomic.Int64
}

// newSource has rows 0 to n-1, each with the value 1.
func newSource(n int) *source {
	s := &source{rows: map[int]int{}}
	for key := range n {
		s.rows[key] = 1
	}
	return s
}

func (s *source) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *source) put(key, value int)         { s.locked(func() { s.rows[key] = value }) }
func (s *source) remove(key int)             { s.locked(func() { delete(s.rows, key) }) }
func (s *source) fail(err error)             { s.locked(func() { s.err = err }) }
func (s *source) slowTo(delay time.Duration) { s.locked(func() { s.delay = delay }) }

// load ignores its context, as the worst drivers do.
func (s *source) load(_ context.Context, key int) (int, error) {
	s.loads.Add(1)
	s.mu.Lock()
	value, ok := s.rows[key]
	err, delay := s.err, s.delay
	s.active++
	s.peak = max(s.peak, s.active)
	s.mu.Unlock()
	time.Sleep(delay)
	s.locked(func() { s.active-- })
	if err == nil && !ok {
		err = guard.ErrNotFound
	}
	return value, err
}

// keys takes its snapshot when it is called, as a query does.
func (s *source) keys(context.Context) iter.Seq2[int, error] {
	s.scans.Add(1)
	var rows map[int]int
	s.locked(func() { rows = maps.Clone(s.rows) })
	return func(yield func(int, error) bool) {
		for key := range rows {
			if !yield(key, nil) {
				return
			}
		}
	}
}

func openCache(t testing.TB, options seawall.Options) *seawall.Cache {
	t.Helper()
	options.Logger = slog.New(slog.DiscardHandler)
	c, err := seawall.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

// openIn gives the loader a name, a TTL of a minute and no jitter, unless the test has chosen.
func openIn[V any](t testing.TB, c *seawall.Cache, settings guard.Config[int, V]) *guard.Loader[int, V] {
	t.Helper()
	if settings.Name == "" {
		settings.Name = "rows"
	}
	if settings.TTL == 0 {
		settings.TTL = time.Minute
	}
	if settings.Jitter == 0 {
		settings.Jitter = guard.Off
	}
	l, err := guard.New(c, settings)
	require.NoError(t, err)
	return l
}

func open[V any](t testing.TB, settings guard.Config[int, V]) *guard.Loader[int, V] {
	t.Helper()
	return openIn(t, openCache(t, seawall.Options{}), settings)
}

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func wantValue(t testing.TB, l *loader, key, want int) {
	t.Helper()
	if got, err := l.Get(t.Context(), key); err != nil || got != want {
		assert.Failf(t, "wrong answer", "key %d: got %d, %v; want %d", key, got, err, want)
	}
}

func wantError(t testing.TB, l *loader, key int, want error) {
	t.Helper()
	_, err := l.Get(t.Context(), key)
	assert.ErrorIs(t, err, want)
}

// together runs f(0) to f(n-1) at once and waits for them.
func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

// meanwhile runs f until it blocks, and returns a function that waits for its end.
func meanwhile(f func()) (wait func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	synctest.Wait()
	return wg.Wait
}

// pass lets time go by, and everything that it causes happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
