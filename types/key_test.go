package types_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestCountingKeys(t *testing.T) {
	rule(t, "Del and Unlink count a key once", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 1, cachetest.Must(f.Del("k", "no", "k")))
		assert.EqualValues(t, 1, cachetest.Must(f.Unlink("p")))
		assert.Zero(t, cachetest.Must(f.Del()))
		assert.Zero(t, cachetest.Must(f.DBSize()))
	})
	t.Run("Del and Rename work in a full cache", func(t *testing.T) {
		f := newFixture(t, seawall.Options{MaxKeys: 2})
		cachetest.Must(f.Persist("k"))
		require.ErrorIs(t, errOf(f.Copy("k", "new", false)), seawall.ErrOutOfMemory)
		require.NoError(t, f.Rename("k", "new"))
		assert.EqualValues(t, 2, cachetest.Must(f.Del("new", "p")))
	})
	rule(t, "Exists and Touch count a key each time, and Touch reads", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 2, cachetest.Must(f.Exists("k", "no", "k")))
		assert.Zero(t, cachetest.Must(f.Stats()).Hits)
		assert.EqualValues(t, 2, cachetest.Must(f.Touch("k", "no", "k")))
		assert.EqualValues(t, 2, cachetest.Must(f.Stats()).Hits)
	})
	rule(t, "Type names the type", func(t *testing.T, f fixture) {
		assert.Equal(t, "string", cachetest.Must(f.Type("k")))
		assert.Equal(t, "none", cachetest.Must(f.Type("no")))
	})
}

func TestOneKeyCommandsAllocateOnlyWhatTheyStore(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		cachetest.Must(f.Exists("k"))
		cachetest.Must(f.Touch("k"))
		cachetest.Must(f.Del("no"))
		cachetest.Must(f.Unlink("no"))
		cachetest.Must(f.Persist("p"))
		_, _ = f.Incr("k")
	}))
	assert.InDelta(t, 0, testing.AllocsPerRun(100, func() { cachetest.Must(f.IncrBy("p", 1000)) }), 0)
}

func TestRenameAndCopy(t *testing.T) {
	rule(t, "Rename moves value and TTL over another key", func(t *testing.T, f fixture) {
		require.NoError(t, f.Rename("k", "p"))
		f.holds("p", "hello", time.Minute)
		f.lacks("k")
	})
	rule(t, "Rename needs the key, and leaves it alone under its own name", func(t *testing.T, f fixture) {
		require.ErrorIs(t, f.Rename("no", "no"), seawall.ErrNotFound)
		require.ErrorIs(t, errOf(f.RenameNX("no", "k")), seawall.ErrNotFound)
		require.NoError(t, f.Rename("k", "k"))
		f.unchanged()
	})
	rule(t, "RenameNX needs a free name", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.RenameNX("k", "p")))
		assert.False(t, cachetest.Must(f.RenameNX("k", "k")))
		f.unchanged()
		assert.True(t, cachetest.Must(f.RenameNX("k", "new")))
		f.holds("new", "hello", time.Minute)
	})
	rule(t, "Copy takes value and TTL", func(t *testing.T, f fixture) {
		assert.True(t, cachetest.Must(f.Copy("k", "p", true)))
		f.holds("k", "hello", time.Minute)
		f.holds("p", "hello", time.Minute)
	})
	rule(t, "Copy needs a source and another, free name", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.Copy("no", "p", true)))
		assert.False(t, cachetest.Must(f.Copy("k", "p", false)))
		require.ErrorIs(t, errOf(f.Copy("k", "k", true)), seawall.ErrInvalid)
		f.unchanged()
	})
}

func TestWholeKeyspace(t *testing.T) {
	rule(t, "RandomKey gives each key about as often", func(t *testing.T, f fixture) {
		seen := map[string]int{}
		for range 1000 {
			seen[cachetest.Must(f.RandomKey())]++
		}
		assert.InDeltaMapValues(t, map[string]int{"k": 500, "p": 500}, seen, 150)
	})
	rule(t, "DBSize and FlushAll leave maps out", func(t *testing.T, f fixture) {
		m := cachetest.Must(seawall.NewMap(f.Cache, seawall.MapConfig[int, int]{Name: "m"}))
		require.NoError(t, m.Set(1, 2, 0))
		f.unchanged()
		require.NoError(t, f.FlushAll())
		require.ErrorIs(t, errOf(f.RandomKey()), seawall.ErrNotFound)
		assert.Equal(t, 2, cachetest.Must(m.Get(1)))
	})
}
