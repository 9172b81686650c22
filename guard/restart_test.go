package guard_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

// A site is a directory and a source that outlast the runs of a program.
type site struct {
	*testing.T
	dir    string
	clock  *expire.Manual
	config config
}

// newSite has had one run, which cached the keys 0 and 1 with the value 1.
func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{t, t.TempDir(), cachetest.Clock(), config{
		Name: "row", Load: newSource(2).load, TTL: time.Minute, Jitter: guard.Off, Refresh: guard.Off, WarmRestart: true,
	}}
	c, l := s.run()
	require.False(t, s.cached(l, 0) || s.cached(l, 1))
	require.NoError(t, c.Close())
	return s
}

func (s *site) open() *seawall.Cache {
	return cachetest.Open(s, seawall.Options{Dir: s.dir, Clock: s.clock, Logger: slog.New(slog.DiscardHandler)})
}

func (s *site) run() (*seawall.Cache, *loader) {
	c := s.open()
	return c, cachetest.Must(guard.New(c, s.config))
}

func (s *site) cached(l *loader, key int) bool {
	r := cachetest.Must(l.Lookup(s.Context(), key))
	assert.Equal(s, 1, r.Value)
	return r.Origin == guard.FromCache
}

func TestAWarmRestartKeepsAgesAndDeadlines(t *testing.T) {
	s := newSite(t)
	s.clock.Advance(59 * time.Second)
	_, l := s.run()
	assert.Equal(t, guard.Result[int]{Value: 1, Origin: guard.FromCache, Age: 59 * time.Second}, cachetest.Must(l.Lookup(t.Context(), 0)))
	s.clock.Advance(time.Second)
	assert.False(t, s.cached(l, 0))
}

func TestSavedValuesFollowChangedSettings(t *testing.T) {
	for name, change := range map[string]func(*config){
		"Version":     func(c *config) { c.Version = "2" },
		"WarmRestart": func(c *config) { c.WarmRestart = false },
		"TTL":         func(c *config) { c.TTL = time.Second },
	} {
		s := newSite(t)
		s.clock.Advance(time.Second)
		change(&s.config)
		_, l := s.run()
		assert.False(t, s.cached(l, 0), name)
	}
}

func TestSavedValuesOfAnotherTypeAreDropped(t *testing.T) {
	l := cachetest.Must(guard.New(newSite(t).open(), guard.Config[int, int64]{
		Name: "row", TTL: time.Minute, WarmRestart: true, Load: func(context.Context, int) (int64, error) { return 2, nil },
	}))
	assert.EqualValues(t, 2, cachetest.Must(l.Get(t.Context(), 0)))
}

func TestSavedValuesAreUsedOnce(t *testing.T) {
	t.Run("by one loader", func(t *testing.T) {
		s := newSite(t)
		c, l := s.run()
		require.NoError(t, l.Close())
		l = cachetest.Must(guard.New(c, s.config))
		assert.False(t, s.cached(l, 0))
		require.NoError(t, l.Close())
		require.NoError(t, c.Close())
		_, l = s.run()
		assert.False(t, s.cached(l, 0))
	})
	t.Run("by the next run", func(t *testing.T) {
		s := newSite(t)
		require.NoError(t, s.open().Close())
		_, l := s.run()
		assert.False(t, s.cached(l, 0))
	})
}

func TestAKeyThatIsBeingWrittenIsNotSaved(t *testing.T) {
	s := newSite(t)
	c, l := s.run()
	require.NoError(t, l.Write(t.Context(), 0, func(context.Context) error { return c.Close() }))
	_, l = s.run()
	assert.False(t, s.cached(l, 0))
	assert.True(t, s.cached(l, 1))
}

func TestWarmRestartRefusesATypeOnlyWithADir(t *testing.T) {
	config := guard.Config[int, error]{
		Name: "e", TTL: time.Minute, WarmRestart: true, Load: func(context.Context, int) (error, error) { return errDown, nil },
	}
	_, err := guard.New(cachetest.Open(t, seawall.Options{}), config)
	require.NoError(t, err)
	_, err = guard.New(newSite(t).open(), config)
	require.ErrorContains(t, err, "is an interface")
}
