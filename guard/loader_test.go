package guard_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func TestBadSettingNamesItsField(t *testing.T) {
	c := openCache(t, seawall.Options{})
	for field, spoil := range map[string]func(*config){
		"Name":          func(c *config) { c.Name = "" },
		"Load":          func(c *config) { c.Load = nil },
		"TTL":           func(c *config) { c.TTL = 0 },
		"Refresh":       func(c *config) { c.Refresh = 80 },
		"Jitter":        func(c *config) { c.Jitter = math.NaN() },
		"NullTTL":       func(c *config) { c.NullTTL = -time.Second },
		"Backup":        func(c *config) { c.Backup = -time.Second },
		"BackupAfter":   func(c *config) { c.BackupAfter = -time.Second },
		"Timeout":       func(c *config) { c.Timeout = -time.Second },
		"MaxEntries":    func(c *config) { c.MaxEntries = -2 },
		"Bloom.Keys":    func(c *config) { c.Bloom.Rebuild = time.Hour },
		"Bloom.Rebuild": func(c *config) { c.Bloom.Rebuild = -time.Hour },
	} {
		settings := config{Name: "n", Load: newSource(0).load, TTL: time.Minute}
		spoil(&settings)
		_, err := guard.New(c, settings)
		assert.ErrorContains(t, err, field+":")
	}
}

func TestLongestDurationsDoNotOverflow(t *testing.T) {
	const longest = time.Duration(math.MaxInt64)
	db := newSource(1)
	l := open(t, config{Load: db.load, TTL: longest, Backup: longest, Timeout: longest, NullTTL: longest, Jitter: 0.1})
	for range 2 {
		wantValue(t, l, 0, 1)
		wantError(t, l, 1, guard.ErrNotFound)
	}
	assert.EqualValues(t, 2, db.loads.Load())
}

func TestNameIsTakenUntilClose(t *testing.T) {
	c, settings := openCache(t, seawall.Options{}), config{Name: "n", Load: newSource(0).load, TTL: time.Minute}
	first := openIn(t, c, settings)
	_, err := guard.New(c, settings)
	require.ErrorContains(t, err, `loader named "n"`)
	require.NoError(t, first.Close())
	openIn(t, c, settings)
	require.NoError(t, c.Close())
	_, err = guard.New(c, settings)
	assert.ErrorIs(t, err, guard.ErrClosed)
}

func TestCloseCancelsWhatIsRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := openCache(t, seawall.Options{})
		l := openIn(t, c, config{
			Load: func(ctx context.Context, _ int) (int, error) {
				<-ctx.Done()
				time.Sleep(time.Second)
				return 1, nil
			},
			Bloom: guard.Bloom[int]{Keys: func(ctx context.Context) iter.Seq2[int, error] {
				return func(func(int, error) bool) { <-ctx.Done() }
			}},
		})
		defer meanwhile(func() { together(100, func(key int) { wantError(t, l, key, guard.ErrClosed) }) })()
		defer meanwhile(func() { assert.ErrorIs(t, l.Ready(t.Context()), guard.ErrClosed) })()
		start := time.Now()
		require.NoError(t, c.Close())
		assert.Equal(t, time.Second, time.Since(start), "it waits for the loads")
		wantError(t, l, 0, guard.ErrClosed)
		for name, overrule := range overrulers {
			assert.ErrorIs(t, overrule(t.Context(), l), guard.ErrClosed, name)
		}
	})
}

func TestCloseUnderLoad(t *testing.T) {
	for range 20 {
		c, db := openCache(t, seawall.Options{}), newSource(64)
		l := openIn(t, c, config{Load: db.load, TTL: time.Millisecond, Backup: time.Hour, Bloom: guard.Bloom[int]{Keys: db.keys}})
		together(34, func(i int) {
			if i < 2 {
				for l.Stats().Loads < 50 {
					runtime.Gosched()
				}
				assert.NoError(t, []func() error{c.Close, l.Close}[i]())
				assert.Zero(t, l.Stats().Running)
				return
			}
			var err error
			for key := i; err == nil; key = (key + 1) % 64 {
				_, err = l.Get(t.Context(), key)
				err = errors.Join(err, l.Set(t.Context(), key, 1), l.Invalidate(t.Context(), key))
			}
			assert.ErrorIs(t, err, guard.ErrClosed)
		})
	}
}
