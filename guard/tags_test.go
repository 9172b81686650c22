package guard_test

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/racetest"
)

func tagByKey(key, _ int) []string { return []string{"all", strconv.Itoa(key), "all"} }

func TestInvalidateTags(t *testing.T) {
	bubble(t, "erases values and backups in every loader of one cache", func(t *testing.T) {
		c, db := openCache(t, seawall.Options{}), newSource(3)
		settings := config{Load: db.load, Backup: time.Hour, Tags: tagByKey}
		first, foreign := openIn(t, c, settings), open(t, settings)
		settings.Name = "second"
		second := openIn(t, c, settings)
		for _, l := range []*loader{first, second, foreign} {
			cachetest.Must(l.GetMany(t.Context(), keysBelow(3)))
		}
		require.NoError(t, second.MarkStale(t.Context(), 0))
		require.NoError(t, guard.InvalidateTags(t.Context(), c, "0", "1", "unknown"))
		db.fail(errDown)
		for _, l := range []*loader{first, second} {
			wantError(t, l, 0, errDown)
			wantError(t, l, 1, errDown)
			wantValue(t, l, 2, 1)
		}
		wantValue(t, foreign, 0, 1)
		require.NoError(t, first.Close())
		require.NoError(t, guard.InvalidateTags(t.Context(), c, "all"))
		wantError(t, second, 2, errDown)
		require.NoError(t, c.Close())
		assert.ErrorIs(t, guard.InvalidateTags(t.Context(), c, "all"), guard.ErrClosed)
	})
	bubble(t, "beats the running loads that turn out to have the tag, and no others", func(t *testing.T) {
		c, db := openCache(t, seawall.Options{}), newSource(2)
		db.slowTo(time.Second)
		l := openIn(t, c, config{Load: db.load, Tags: tagByKey})
		defer meanwhile(func() { wantRows(t, l, keysBelow(3), map[int]int{0: 1, 1: 1}) })()
		db.put(0, 2)
		db.put(2, 2)
		require.NoError(t, guard.InvalidateTags(t.Context(), c, "0", "2"))
		defer meanwhile(func() { wantValue(t, l, 0, 2) })()
		wantRows(t, l, keysBelow(3), map[int]int{0: 2, 1: 1, 2: 2})
		assert.EqualValues(t, 5, db.loads.Load())
		assert.Equal(t, 3, l.Stats().Entries)
	})
	bubble(t, "follows a value's present tags", func(t *testing.T) {
		c := openCache(t, seawall.Options{})
		l := openIn(t, c, config{Load: newSource(1).load, Tags: func(_, value int) []string { return []string{strconv.Itoa(value)} }})
		wantValue(t, l, 0, 1)
		require.NoError(t, l.Set(t.Context(), 0, 2))
		require.NoError(t, guard.InvalidateTags(t.Context(), c, "1"))
		wantValue(t, l, 0, 2)
		require.NoError(t, guard.InvalidateTags(t.Context(), c, "2"))
		wantValue(t, l, 0, 1)
	})
}

func TestNoNestedLoadCarriesAValuePastItsTag(t *testing.T) {
	c := openCache(t, seawall.Options{})
	var row, invalidated atomic.Int64
	l := openIn(t, c, config{Tags: tagByKey, Load: func(context.Context, int) (int, error) { return int(row.Load()), nil }})
	for _, name := range []string{"middle", "outer"} {
		l = openIn(t, c, config{Name: name, Tags: tagByKey, Load: l.Get})
	}
	const rounds = 10_000 / racetest.Thinning
	together(3, func(i int) {
		for least := invalidated.Load(); least < rounds; least = invalidated.Load() {
			if i == 0 {
				row.Add(1)
				assert.NoError(t, guard.InvalidateTags(t.Context(), c, "all"))
				invalidated.Add(1)
			}
			assert.GreaterOrEqual(t, cachetest.Must(l.Get(t.Context(), 0)), int(least))
			runtime.Gosched() // or readers that hit keep the writer and the loads off the processors
		}
	})
}

func TestTagsCountAsMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tag := strings.Repeat("x", 10<<10)
		c := openCache(t, seawall.Options{MaxMemory: 1 << 20})
		l := openIn(t, c, config{Load: newSource(500).load, Tags: func(int, int) []string { return []string{tag} }})
		cachetest.Must(l.GetMany(t.Context(), keysBelow(500)))
		assert.InDelta(t, 90, l.Stats().Entries, 12)
	})
}

func TestSavedValuesKeepTheirTags(t *testing.T) {
	for name, early := range map[string]bool{"before": true, "after": false} {
		t.Run("invalidated "+name+" the loader is made", func(t *testing.T) {
			s := newSite(t)
			s.config.Tags = tagByKey
			c := s.open()
			if early {
				require.NoError(t, guard.InvalidateTags(t.Context(), c, "0"))
			}
			l := cachetest.Must(guard.New(c, s.config))
			if !early {
				require.NoError(t, guard.InvalidateTags(t.Context(), c, "0"))
			}
			assert.False(t, s.cached(l, 0))
			assert.True(t, s.cached(l, 1))
		})
	}
}
