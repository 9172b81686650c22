package seawall_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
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
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/types"
)

func mapM[K comparable, V any](c *seawall.Cache) (*seawall.Map[K, V], error) {
	return seawall.NewMap(c, seawall.MapConfig[K, V]{Name: "m"})
}

// leaveMap stores the map "m" in a new directory.
func leaveMap[K comparable, V any](t *testing.T, entries map[K]V) seawall.Options {
	t.Helper()
	options := seawall.Options{Dir: t.TempDir()}
	c := cachetest.Open(t, options)
	m := must(mapM[K, V](c))
	for key, value := range entries {
		require.NoError(t, m.Set(key, value, 0))
	}
	require.NoError(t, c.Close())
	return options
}

func TestAStoredMapIsTheSameAfterConcurrentWritesAndSnapshots(t *testing.T) {
	for _, snapshotOnly := range []bool{false, true} {
		clock := cachetest.Clock()
		options := seawall.Options{Dir: t.TempDir(), Clock: clock, Persist: persist.Options{SnapshotOnly: snapshotOnly}, MaxKeys: 150, Evict: evict.AllKeys}
		type entry struct {
			value int
			ttl   time.Duration
		}
		contents := func(m *seawall.Map[int, int]) map[int]entry {
			all := map[int]entry{}
			for key, value := range m.All() {
				all[key] = entry{value, must(m.TTL(key))}
			}
			return all
		}
		want := map[int]entry{}
		for run := range uint64(4) {
			c := cachetest.Open(t, options)
			m := must(mapM[int, int](c))
			require.Equal(t, want, contents(m))
			var wg sync.WaitGroup
			for writer := range uint64(3) {
				wg.Go(func() { changeMapAtRandom(m, rand.New(rand.NewPCG(run, writer))) })
			}
			require.NoError(t, c.Save())
			wg.Wait()
			clock.Advance(2 * time.Second)
			want = contents(m)
			require.NoError(t, c.Close())
		}
	}
}

func changeMapAtRandom(m *seawall.Map[int, int], r *rand.Rand) {
	for range 2000 {
		switch key, ttl, op := r.IntN(300), time.Duration(r.IntN(5))*time.Second, r.IntN(1000); {
		case op == 0:
			_ = m.Clear()
		case op < 100:
			must(m.Delete(key))
		case op < 200:
			must(m.Expire(key, ttl))
		case op < 300:
			must(m.Persist(key))
		case op < 500:
			must(m.Compute(key, ttl, func(n int, _ bool) (int, types.Action) { return n + 1, types.Action(op % 3) }))
		case op < 700:
			must(m.SetNX(key, op, ttl))
		default:
			_ = m.Set(key, op, ttl)
		}
	}
}

func TestAMapThatIsNotOpenedIsCarriedAlongUntilDropped(t *testing.T) {
	want := map[string]string{"": "", "large": strings.Repeat("x", 100_000)}
	options := leaveMap(t, want)
	c := cachetest.Open(t, options)
	assert.Equal(t, []string{"m"}, must(c.StoredMaps()))
	_, err := seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "m", Transient: true})
	require.ErrorContains(t, err, "DropMap")
	require.NoError(t, c.Save())
	require.NoError(t, c.Close())

	c = cachetest.Open(t, options)
	assert.Equal(t, want, maps.Collect(must(mapM[string, string](c)).All()))
	assert.EqualValues(t, 2, must(c.Stats()).Entries)
	_, err = c.DropMap("m")
	require.ErrorContains(t, err, "is open")
	require.NoError(t, c.Close())

	options.Persist.SnapshotOnly = true
	c = cachetest.Open(t, options)
	assert.True(t, must(c.DropMap("m")))
	assert.False(t, must(c.DropMap("m")))
	transient := must(seawall.NewMap(c, seawall.MapConfig[int, func()]{Name: "m", Transient: true}))
	require.NoError(t, transient.Set(1, nil, 0))
	require.NoError(t, c.Close())
	assert.Empty(t, must(cachetest.Open(t, options).StoredMaps()))
}

func TestAStoredMapThatDoesNotFitItsTypesIsLeftAsItIs(t *testing.T) {
	type user struct{ Name, Mail string }
	type later struct{ Phone, Mail, Name string }
	c := cachetest.Open(t, leaveMap(t, map[int]user{1: {"Al", "a@b"}, 2: {Name: "Bo"}}))
	_, err := mapM[string, user](c)
	require.ErrorIs(t, err, seawall.ErrInvalid)
	require.ErrorContains(t, err, "key type has changed")
	_, err = mapM[int, struct{ Name string }](c)
	require.ErrorContains(t, err, ".Mail, which is gone")
	assert.Equal(t, map[int64]later{1: {Name: "Al", Mail: "a@b"}, 2: {Name: "Bo"}}, maps.Collect(must(mapM[int64, later](c)).All()))
}

func TestOpeningAMapOverTheLimitDropsNothing(t *testing.T) {
	want := map[int][]int{}
	for i := range 2000 {
		want[i] = make([]int, 50)
	}
	for _, limit := range []seawall.Options{{MaxMemory: 10_000}, {MaxMemory: 500_000, Evict: evict.AllKeys}} {
		limit.Dir = leaveMap(t, want).Dir
		assert.EqualValues(t, len(want), must(must(mapM[int, []int](cachetest.Open(t, limit))).Len()))
	}
}

type counter struct{ n int }

type counterCodec struct{}

func (counterCodec) Encode(c counter) ([]byte, error) { return []byte(strconv.Itoa(c.n)), nil }

func (counterCodec) Decode(data []byte) (counter, error) {
	n, err := strconv.ParseUint(string(data), 10, 16)
	return counter{int(n)}, err
}

func TestATypeNeedsACodecOnlyWhereItIsStored(t *testing.T) {
	must(mapM[int, counter](cachetest.Open(t, seawall.Options{})))
	options := seawall.Options{Dir: t.TempDir()}
	c := cachetest.Open(t, options)
	_, err := mapM[int, counter](c)
	require.ErrorContains(t, err, "counter.n is unexported")
	require.ErrorContains(t, err, "set Codec, or make the map Transient")

	config := seawall.MapConfig[int, counter]{Name: "m", Codec: counterCodec{}}
	m := must(seawall.NewMap(c, config))
	require.NoError(t, m.Set(1, counter{7}, 0))
	require.ErrorIs(t, m.Set(1, counter{-1}, 0), seawall.ErrInvalid)
	require.NoError(t, c.Close())
	assert.Equal(t, counter{7}, must(must(seawall.NewMap(cachetest.Open(t, options), config)).Get(1)))
}

func TestABackupHasEveryMapThatIsNotTransientOrFails(t *testing.T) {
	var backup bytes.Buffer
	c := cachetest.Open(t, leaveMap(t, map[int]int{1: 1}))
	for want := 1; want <= 3; want++ {
		m := must(mapM[int, int](c))
		assert.Equal(t, want, must(m.Get(1)))
		require.NoError(t, m.Set(1, want+1, 0))
		require.NoError(t, c.Backup(&backup))
		require.NoError(t, c.Close())
		c = must(seawall.Restore(&backup, seawall.Options{}))
	}
	defer c.Close()
	must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "scratch", Transient: true}))
	require.NoError(t, c.Backup(&backup))
	must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: "new"}))
	require.ErrorContains(t, c.Backup(&backup), `["new"]`)
}

func BenchmarkStoredMap(b *testing.B) {
	type user struct {
		ID         int64
		Name, Mail string
		Joined     time.Time
	}
	const keys = 100_000
	options, value := seawall.Options{Dir: b.TempDir()}, user{1, "Al", "al@example.com", time.Unix(1<<30, 0)}
	c := cachetest.Open(b, options)
	m := must(mapM[int, user](c))
	for key := range keys {
		require.NoError(b, m.Set(key, value, 0))
	}
	b.Run("Set", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			_ = m.Set(i%keys, value, 0)
		}
	})
	require.NoError(b, c.Save())
	require.NoError(b, c.Close())
	b.Run("Open100k", func(b *testing.B) {
		for b.Loop() {
			c := must(seawall.Open(options))
			must(mapM[int, user](c))
			require.NoError(b, c.Close())
		}
	})
}
