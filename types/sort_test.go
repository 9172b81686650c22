package types_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func sortFixture(t *testing.T) fixture {
	f := newFixture(t, seawall.Options{})
	cachetest.Must(f.RPush("list", "2", "10", "1"))
	cachetest.Must(f.SAdd("set", "2", "10", "1"))
	cachetest.Must(f.ZAdd("zset", types.Z{Member: "2", Score: 1}, types.Z{Member: "10", Score: 2}, types.Z{Member: "1", Score: 3}))
	require.NoError(t, f.MSet(map[string]string{"w:1": "5", "w:2": "-5"}))
	cachetest.Must(f.HSet("h:10", "name", "ann"))
	return f
}

func TestSortOrders(t *testing.T) {
	f := sortFixture(t)
	for args, want := range map[types.SortArgs]string{
		{}:                                "1 2 10",
		{Alpha: true}:                     "1 10 2",
		{Desc: true, Offset: 1}:           "2 1",
		{Count: 2}:                        "1 2",
		{Offset: math.MaxInt64, Count: 9}: "",
		{Offset: 2, Count: math.MaxInt64}: "10",
		{By: "w:*"}:                       "2 10 1",
		{By: "w:*", Alpha: true}:          "10 2 1",
		{By: "h:*->name", Alpha: true}:    "1 2 10",
	} {
		for _, key := range []string{"list", "set", "zset"} {
			assert.Equal(t, want, strings.Join(cachetest.Must(f.Sort(key, args)), " "), "%s, %+v", key, args)
		}
	}
	for _, key := range []string{"list", "zset"} {
		assert.Equal(t, []string{"1", "10"}, cachetest.Must(f.Sort(key, types.SortArgs{By: "nosort", Desc: true, Count: 2})))
	}
	assert.Empty(t, cachetest.Must(f.Sort("no", types.SortArgs{})))
	assert.ErrorIs(t, errOf(f.Sort("k", types.SortArgs{})), seawall.ErrWrongType)
	assert.ErrorIs(t, errOf(f.Sort("list", types.SortArgs{By: "h:*->name"})), seawall.ErrInvalid)
	assert.ErrorIs(t, errOf(f.Sort("list", types.SortArgs{Count: -1})), seawall.ErrInvalid)
}

func TestSortGivesAnyPageOfALongList(t *testing.T) {
	c, sorted := cachetest.Open(t, seawall.Options{}), listOfNumbers(3000)
	shuffled := slices.Clone(sorted)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	cachetest.Must(c.RPush("l", shuffled...))
	for _, offset := range []int64{0, 7, 700, 1490, 2990} {
		assert.Equal(t, sorted[offset:][:10], cachetest.Must(c.Sort("l", types.SortArgs{Offset: offset, Count: 10})))
	}
}

func TestSortGetFollowsPatterns(t *testing.T) {
	values := cachetest.Must(sortFixture(t).SortGet("set", types.SortArgs{Offset: 1}, "#", "w:*", "h:*->name", "h:*"))
	assert.Equal(t, []types.Maybe[string]{some("2"), some("-5"), {}, {}, some("10"), {}, some("ann"), {}}, values)
}

func TestSortStoreReplacesTheDestination(t *testing.T) {
	f := sortFixture(t)
	assert.EqualValues(t, 3, cachetest.Must(f.SortStore("list", "k", types.SortArgs{}, "w:*")))
	assert.Equal(t, "5 -5 ", listAt(f.Cache, "k"))
	assert.Equal(t, time.Duration(0), cachetest.Must(f.TTL("k")))
	cachetest.Must(f.SortStore("set", "set", types.SortArgs{By: "nosort"}))
	assert.Equal(t, "1 10 2", listAt(f.Cache, "set"))
	assert.Zero(t, cachetest.Must(f.SortStore("no", "k", types.SortArgs{})))
	f.lacks("k")
}

func TestSortStoreThatDoesNotFitChangesNothing(t *testing.T) {
	f := newFixture(t, seawall.Options{MaxMemory: 4 << 20})
	require.NoError(t, f.Set("w:1", strings.Repeat("x", 1<<20), 0))
	cachetest.Must(f.RPush("l", slices.Repeat([]string{"1"}, 100_000)...))
	assert.ErrorIs(t, errOf(f.SortStore("l", "k", types.SortArgs{}, "w:*")), seawall.ErrOutOfMemory)
	f.holds("k", "hello", time.Minute)
}

func TestOnlySortPatternsNeedEveryKey(t *testing.T) {
	f := sortFixture(t)
	require.NoError(t, f.Update([]string{"list", "to"}, func(tx *seawall.Tx) error {
		assert.ErrorContains(t, errOf(tx.Sort("list", types.SortArgs{By: "w:*"})), "UpdateAll")
		return errOf(tx.SortStore("list", "to", types.SortArgs{By: "nosort"}, "#"))
	}))
	assert.NoError(t, f.UpdateAll(func(tx *seawall.Tx) error { return errOf(tx.SortGet("list", types.SortArgs{}, "w:*")) }))
}
