package seawall_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// wantPartsToAddUp checks a cache that is not in use, and has no expired keys.
func wantPartsToAddUp(t *testing.T, c *seawall.Cache) seawall.Stats {
	t.Helper()
	s := cachetest.Must(c.Stats())
	var sum seawall.Counts
	for _, part := range slices.AppendSeq([]seawall.Counts{s.Keys, s.Internal}, maps.Values(s.Maps)) {
		sum = seawall.Counts{
			Entries: sum.Entries + part.Entries, Memory: sum.Memory + part.Memory, IndexMemory: sum.IndexMemory + part.IndexMemory,
			Hits: sum.Hits + part.Hits, Misses: sum.Misses + part.Misses, Evictions: sum.Evictions + part.Evictions, Expiries: sum.Expiries + part.Expiries,
		}
	}
	assert.Equal(t, s.Counts, sum)

	all, memory := cachetest.Must(c.BigKeys(math.MaxInt)), s.Keys.IndexMemory
	for _, got := range s.Types {
		want := seawall.TypeStats{Type: got.Type}
		for _, key := range all {
			if key.Type == got.Type {
				want.Keys, want.Memory = want.Keys+1, want.Memory+key.Memory
			}
		}
		assert.Equal(t, want, got)
		memory += got.Memory
	}
	assert.Equal(t, s.Keys.Memory, memory)
	return s
}

func TestStatsAddUpAfterConcurrentUse(t *testing.T) {
	const workers, rounds = 4, 1000
	clock := cachetest.Clock()
	c := cachetest.Open(t, seawall.Options{MaxKeys: 400, Evict: evict.AllKeys, Clock: clock})
	m := cachetest.Must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "squares"}))
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := range rounds {
				key, ttl := fmt.Sprint(w, ":", i), time.Duration(i%2)*time.Second
				assert.NoError(t, m.Set(w*rounds+i, i*i, ttl))
				_, _ = m.Get(w*rounds + i - i%3*rounds/4)
				assert.NoError(t, c.Set(key, "v", ttl))
				_, _ = c.Get(key + []string{"", "?"}[i%2])
				_, err := c.RPush("list"+key, strings.Repeat("x", 1+i%7*2000))
				assert.NoError(t, err)
				if i%100 == 0 {
					cachetest.Must(c.Stats())
					cachetest.Must(c.BigKeys(3))
					cachetest.Must(c.HotKeys(3))
				}
			}
		})
	}
	wg.Wait()
	clock.Advance(time.Minute)

	s := wantPartsToAddUp(t, c)
	assert.Equal(t, cachetest.Must(m.Stats()), s.Maps["squares"])
	for written, part := range map[int64]seawall.Counts{2 * workers * rounds: s.Keys, workers * rounds: s.Maps["squares"]} {
		assert.EqualValues(t, workers*rounds, part.Hits+part.Misses)
		assert.Equal(t, written, part.Entries+part.Evictions+part.Expiries)
	}
	assert.Positive(t, s.Evictions)
	assert.Positive(t, s.Expiries)
	assert.EqualValues(t, 400, s.MaxKeys)
	assert.Nil(t, s.Persist)
}

func TestStatsByTypeFollowEveryKindOfChange(t *testing.T) {
	options := seawall.Options{Dir: t.TempDir(), Clock: cachetest.Clock()}
	c := cachetest.Open(t, options)
	other := types.Commands(cachetest.Must(keyspace.Handle(c.Commands).Select(3)))
	for i := range 300 {
		member := strconv.Itoa(i) + "m"
		cachetest.Must(c.Append("string", member))
		cachetest.Must(c.HSet("hash", member, "v"))
		cachetest.Must(other.SAdd("set", member))
		cachetest.Must(c.RPush("list"+strconv.Itoa(i%2), member))
	}
	require.NoError(t, c.Set("list1", "now a string", 0))
	require.NoError(t, c.Rename("hash", "renamed"))
	undone := errors.New("undone")
	require.ErrorIs(t, c.UpdateAll(func(tx *seawall.Tx) error {
		cachetest.Must(tx.HSet("renamed", "big", strings.Repeat("x", 9000)))
		cachetest.Must(tx.Del("list0"))
		return undone
	}), undone)
	m := cachetest.Must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "stored"}))
	require.NoError(t, m.Set(1, 1, 0))

	before := wantPartsToAddUp(t, c)
	assert.Positive(t, before.Persist.Changes)
	require.NoError(t, c.Save())
	assert.Equal(t, &seawall.PersistStats{Logging: true, Saves: 1, SavedAt: options.Clock.Now()}, cachetest.Must(c.Stats()).Persist)
	require.NoError(t, c.Close())

	c = cachetest.Open(t, options)
	after := wantPartsToAddUp(t, c)
	assert.EqualValues(t, 1, after.Maps["stored"].Entries)
	for i, keys := range []int64{2, 1, 1, 1, 0, 0} {
		assert.Equal(t, [2]int64{keys, keys}, [2]int64{before.Types[i].Keys, after.Types[i].Keys}, after.Types[i].Type)
	}
	require.NoError(t, c.FlushAll())
	assert.Zero(t, wantPartsToAddUp(t, c).Keys.Entries)
}

func TestBigKeysAreTheLargestLiveKeys(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	for i := range 3000 {
		require.NoError(t, c.Set(strconv.Itoa(i), strings.Repeat("x", i%100), 0))
	}
	other := types.Commands(cachetest.Must(keyspace.Handle(c.Commands).Select(3)))
	cachetest.Must(other.RPush("second", strings.Repeat("x", 50_000)))
	require.NoError(t, c.Set("first", strings.Repeat("x", 200_000), 0))

	top := cachetest.Must(c.BigKeys(2))
	require.Len(t, top, 2)
	assert.Equal(t, []seawall.BigKey{{Key: "first", Type: "string", Memory: top[0].Memory}, {DB: 3, Key: "second", Type: "list", Memory: top[1].Memory}}, top)
	assert.InEpsilon(t, 200_000, top[0].Memory, 0.1)
	assert.Empty(t, cachetest.Must(c.BigKeys(-1)))
	assert.Zero(t, cachetest.Must(c.Stats()).Hits, "looking is no use")

	require.NoError(t, c.Close())
	_, err := c.BigKeys(1)
	assert.ErrorIs(t, err, seawall.ErrClosed)
	_, err = c.HotKeys(1)
	assert.ErrorIs(t, err, seawall.ErrClosed)
}

func TestHotKeysCountReadsAndWritesOfAnyKey(t *testing.T) {
	const uses = 30_000 // some 117 samples, so that chance cannot be 70% off
	long := strings.Repeat("k", 200)
	for name, test := range map[string]struct {
		key, want string
		use       func(c types.Commands, key string)
	}{
		"hit":          {"there", "there", func(c types.Commands, key string) { _, _ = c.Get(key) }},
		"miss":         {"", "", func(c types.Commands, key string) { _, _ = c.Get(key) }},
		"set":          {long, long, func(c types.Commands, key string) { _ = c.Set(key, "v", 0) }},
		"long miss":    {long, long[:118] + "...", func(c types.Commands, key string) { _, _ = c.HGet(key, "f") }},
		"member":       {"set", "set", func(c types.Commands, key string) { _, _ = c.SAdd(key, "m") }},
		"mere looking": {"there", "there", func(c types.Commands, key string) { _, _ = c.Exists(key) }},
	} {
		t.Run(name, func(t *testing.T) {
			clock := cachetest.Clock()
			c := cachetest.Open(t, seawall.Options{Clock: clock})
			db := types.Commands(cachetest.Must(keyspace.Handle(c.Commands).Select(2)))
			require.NoError(t, db.Set("there", "v", 0))
			for range uses {
				test.use(db, test.key)
			}
			top := cachetest.Must(c.HotKeys(5))
			require.Len(t, top, 1)
			assert.Equal(t, seawall.HotKey{DB: 2, Key: test.want, PerSecond: top[0].PerSecond}, top[0])
			assert.InEpsilon(t, uses, top[0].PerSecond, 0.7)
			clock.Advance(5 * time.Minute)
			assert.Empty(t, cachetest.Must(c.HotKeys(5)))
		})
	}
}

func TestSamplingHitsAllocatesNothing(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	require.NoError(t, c.Set("key", "v", 0))
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		for range 2000 {
			_, _ = c.Get("key")
		}
	}))
}

func BenchmarkBigKeysOfAMillion(b *testing.B) {
	c := cachetest.Open(b, seawall.Options{})
	for i := range 1_000_000 {
		require.NoError(b, c.Set(strconv.Itoa(i), strings.Repeat("x", i%64), 0))
	}
	for b.Loop() {
		cachetest.Must(c.BigKeys(10))
	}
}
