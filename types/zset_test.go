package types_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// zladder returns n members, whose names and scores both rise with their ranks.
func zladder(n int) []types.Z {
	members := make([]types.Z, n)
	for i := range members {
		members[i] = types.Z{Member: fmt.Sprintf("m%06d", i), Score: float64(i)}
	}
	return members
}

func zreversed(members []types.Z) []types.Z {
	members = slices.Clone(members)
	slices.Reverse(members)
	return members
}

func zall(f fixture, key string) []types.Z {
	return cachetest.Must(f.ZRangeWithScores(key, types.ZSpan{}))
}

func zcollect(members iter.Seq2[types.Z, error]) (all []types.Z) {
	for z, err := range members {
		all = append(all, cachetest.Must(z, err))
	}
	return all
}

// zrule runs a subtest on both forms. The key "z" holds the members m.
func zrule(t *testing.T, name string, test func(t *testing.T, f fixture, m []types.Z)) {
	for _, n := range []int{10, 300} {
		rule(t, fmt.Sprint(name, "/", n), func(t *testing.T, f fixture) {
			m := zladder(n)
			require.EqualValues(t, n, cachetest.Must(f.ZAdd("z", zreversed(m)...)))
			test(t, f, m)
		})
	}
}

func TestZAdd(t *testing.T) {
	for _, c := range []struct {
		args               types.ZAddArgs
		count              int64
		raised, low, added float64 // the scores afterwards; 0 is absent
	}{
		{types.ZAddArgs{}, 1, 9, -1, 5},
		{types.ZAddArgs{Ch: true}, 3, 9, -1, 5},
		{types.ZAddArgs{NX: true}, 1, 1, 2, 5},
		{types.ZAddArgs{XX: true, Ch: true}, 2, 9, -1, 0},
		{types.ZAddArgs{GT: true}, 1, 9, 2, 5},
		{types.ZAddArgs{LT: true, Ch: true}, 2, 1, -1, 5},
	} {
		zrule(t, fmt.Sprintf("%+v", c.args), func(t *testing.T, f fixture, m []types.Z) {
			assert.Equal(t, c.count, cachetest.Must(f.ZAddArgs("z", c.args, types.Z{Member: m[1].Member, Score: 9},
				types.Z{Member: m[2].Member, Score: -1}, types.Z{Member: "new", Score: 5}, m[3])))
			assert.Equal(t, []types.Maybe[float64]{{Value: c.raised, OK: true}, {Value: c.low, OK: true}, {Value: c.added, OK: c.added != 0}},
				cachetest.Must(f.ZMScore("z", m[1].Member, m[2].Member, "new")))
		})
	}
	zrule(t, "increments, unless an option prevents it", func(t *testing.T, f fixture, m []types.Z) {
		assert.Equal(t, 3.5, cachetest.Must(f.ZIncrBy("z", 2.5, m[1].Member)))
		assert.Equal(t, 2.5, cachetest.Must(f.ZIncrBy("other", 2.5, "new")))
		assert.ErrorIs(t, errOf(f.ZAddArgsIncr("z", types.ZAddArgs{LT: true}, m[1])), seawall.ErrNotFound)
		assert.ErrorIs(t, errOf(f.ZAddArgsIncr("none", types.ZAddArgs{XX: true}, m[1])), seawall.ErrNotFound)
		assert.Equal(t, 3.5, cachetest.Must(f.ZScore("z", m[1].Member)))
		f.lacks("none")
	})
	t.Run("a full cache refuses members and still increments", func(t *testing.T) {
		f := newFixture(t, seawall.Options{MaxMemory: 1 << 20, Evict: evict.NoEviction})
		var err error
		for m := zladder(50_000); err == nil; m = m[1:] {
			_, err = f.ZAdd("z", m[0])
		}
		assert.ErrorIs(t, err, seawall.ErrOutOfMemory)
		assert.Equal(t, 0.5, cachetest.Must(f.ZIncrBy("z", 0.5, "m000000")))
	})
}

func TestZSetRefusesBadInputAndChangesNothing(t *testing.T) {
	zrule(t, "ErrInvalid", func(t *testing.T, f fixture, m []types.Z) {
		nan, open, z := types.Including(math.NaN()), types.ZBound[float64]{}, []string{"z"}
		m[len(m)-1].Score = cachetest.Must(f.ZIncrBy("z", math.Inf(1), m[len(m)-1].Member))
		for i, err := range []error{
			errOf(f.ZAdd("z", types.Z{Member: "fine"}, types.Z{Score: math.NaN()})),
			errOf(f.ZIncrBy("z", math.NaN(), "new")),
			errOf(f.ZIncrBy("z", math.Inf(-1), m[len(m)-1].Member)),
			errOf(f.ZAddArgs("z", types.ZAddArgs{NX: true, XX: true})),
			errOf(f.ZAddArgs("z", types.ZAddArgs{NX: true, GT: true})),
			errOf(f.ZAddArgs("z", types.ZAddArgs{GT: true, LT: true})),
			errOf(f.ZRange("z", types.ByScore(nan, open))),
			errOf(f.ZRemRangeByScore("z", open, nan)),
			errOf(f.ZPopMin("z", -1)),
			errOf(f.ZUnionStore("z", types.ZStore{})),
			errOf(f.ZUnionStore("z", types.ZStore{Keys: z, Weights: []float64{math.NaN()}})),
			errOf(f.ZInterStore("z", types.ZStore{Keys: z, Weights: []float64{1, 2}})),
			errOf(f.ZInter(types.ZStore{Keys: z, Aggregate: 9})),
			errOf(f.ZInterCard(-1, "z")),
			zerrOf(f.ZMPop(types.ZMin, 0, "z")),
			zerrOf(f.BZPopMin(t.Context())),
		} {
			assert.ErrorIs(t, err, seawall.ErrInvalid, i)
		}
		assert.ErrorIs(t, errOf(f.ZRandMemberN("z", math.MinInt64)), seawall.ErrTooLarge)
		assert.Equal(t, m, zall(f, "z"))
	})
	rule(t, "ErrWrongType", func(t *testing.T, f fixture) {
		for i, err := range []error{
			errOf(f.ZAdd("k", types.Z{})), errOf(f.ZCard("k")), errOf(f.ZRank("k", "")), errOf(f.ZRange("k", types.ZSpan{})),
			errOf(f.ZRangeStore("p", "k", types.ZSpan{})), errOf(f.ZDiffStore("p", "none", "k")), zerrOf(f.BZPopMax(t.Context(), "k")),
		} {
			assert.ErrorIs(t, err, seawall.ErrWrongType, i)
		}
		for _, err := range f.ZRangeAll("k", types.ZSpan{}) {
			assert.ErrorIs(t, err, seawall.ErrWrongType)
		}
		f.unchanged()
	})
}

func zerrOf[A, B any](_ A, _ B, err error) error { return err }

func TestZSetOnAMissingKey(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	for _, err := range []error{errOf(f.ZScore("z", "")), errOf(f.ZRevRank("z", "")), errOf(f.ZRandMember("z")), zerrOf(f.ZMPop(types.ZMax, 1, "z"))} {
		assert.ErrorIs(t, err, seawall.ErrNotFound)
	}
	assert.Zero(t, cachetest.Must(f.ZCard("z")))
	assert.Zero(t, cachetest.Must(f.ZRem("z", "a")))
	assert.Zero(t, cachetest.Must(f.ZRemRangeByRank("z", 0, -1)))
	assert.Empty(t, cachetest.Must(f.ZPopMax("z", 1)))
	assert.Empty(t, cachetest.Must(f.ZRandMemberN("z", -5)))
	assert.Empty(t, zcollect(f.ZRangeAll("z", types.ZSpan{})))
	assert.Empty(t, zcollect(f.ZScanAll("z", "")))
	f.unchanged()
}

func TestZSetRanges(t *testing.T) {
	zrule(t, "a span means the same to every command", func(t *testing.T, f fixture, m []types.Z) {
		n, open := len(m), types.ZBound[float64]{}
		for i, c := range []struct {
			span types.ZSpan
			want []types.Z
		}{
			{types.ByRank(math.MinInt64, math.MaxInt64), m},
			{types.ByRank(1, -2), m[1 : n-1]},
			{types.ByRank(0, 2).Rev(), zreversed(m[n-3:])},
			{types.ByRank(3, 2), nil},
			{types.ByScore(types.Excluding(1.0), types.Including(4.0)), m[2:5]},
			{types.ByScore(types.Including(4.0), types.Including(1.0)), nil},
			{types.ByScore(open, types.Excluding(4.0)).Rev().Limit(1, 2), zreversed(m[1:3])},
			{types.ZSpan{}.Rev().Limit(2, -1), zreversed(m[:n-2])},
			{types.ZSpan{}.Limit(1, 130), m[1:min(n, 131)]},
			{types.ZSpan{}.Limit(-1, 5), nil},
		} {
			assert.Equal(t, c.want, cachetest.Must(f.ZRangeWithScores("z", c.span)), i)
			assert.Equal(t, c.want, zcollect(f.ZRangeAll("z", c.span)), i)
			assert.Len(t, cachetest.Must(f.ZRange("z", c.span)), len(c.want), i)
			assert.EqualValues(t, len(c.want), cachetest.Must(f.ZRangeStore("k", "z", c.span)), i)
			assert.ElementsMatch(t, c.want, zall(f, "k"), i)
		}
		f.lacks("k")
	})
	zrule(t, "ranks count from either end", func(t *testing.T, f fixture, m []types.Z) {
		assert.EqualValues(t, 3, cachetest.Must(f.ZRank("z", m[3].Member)))
		rank, score, err := f.ZRevRankWithScore("z", m[3].Member)
		assert.Equal(t, []any{int64(len(m) - 4), 3.0, nil}, []any{rank, score, err})
	})
	zrule(t, "counts and removals agree, and the key goes with its last member", func(t *testing.T, f fixture, m []types.Z) {
		low, high := types.Including(2.0), types.Excluding(5.0)
		assert.EqualValues(t, 3, cachetest.Must(f.ZCount("z", low, high)))
		assert.EqualValues(t, 3, cachetest.Must(f.ZRemRangeByScore("z", low, high)))
		assert.EqualValues(t, 1, cachetest.Must(f.ZRem("z", m[0].Member, m[2].Member)))
		assert.Equal(t, slices.Concat(m[1:2], m[5:]), zall(f, "z"))
		assert.EqualValues(t, len(m)-4, cachetest.Must(f.ZRemRangeByRank("z", 0, -1)))
		f.unchanged()
	})
	zrule(t, "equal scores go by their members", func(t *testing.T, f fixture, m []types.Z) {
		cachetest.Must(f.ZUnionStore("z", types.ZStore{Keys: []string{"z"}, Weights: []float64{0}}))
		low, high := types.Excluding(m[1].Member), types.Including(m[3].Member)
		assert.Equal(t, []string{m[3].Member, m[2].Member}, cachetest.Must(f.ZRange("z", types.ByLex(low, high).Rev())))
		assert.EqualValues(t, 2, cachetest.Must(f.ZRemRangeByLex("z", low, high)))
		assert.EqualValues(t, len(m)-4, cachetest.Must(f.ZLexCount("z", low, types.ZBound[string]{})))
	})
}

func TestZSetResultsOutliveLaterEdits(t *testing.T) {
	for name, read := range map[string]func(fixture) ([]types.Z, error){
		"range":  func(f fixture) ([]types.Z, error) { return f.ZRangeWithScores("z", types.ZSpan{}) },
		"union":  func(f fixture) ([]types.Z, error) { return f.ZUnionWithScores(types.ZStore{Keys: []string{"z"}}) },
		"random": func(f fixture) ([]types.Z, error) { return f.ZRandMemberWithScores("z", 2) },
		"pop":    func(f fixture) ([]types.Z, error) { return f.ZPopMin("z", 2) },
		"scan": func(f fixture) ([]types.Z, error) {
			found, _, err := f.ZScan("z", 0, "", 0)
			return found, err
		},
	} {
		zrule(t, name, func(t *testing.T, f fixture, m []types.Z) {
			got := cachetest.Must(read(f))
			cachetest.Must(f.ZRemRangeByRank("z", 0, 0))
			assert.NotEmpty(t, got)
			assert.Subset(t, m, got)
		})
	}
}

func TestZSetIteratorsSurviveEdits(t *testing.T) {
	for _, reverse := range []bool{false, true} {
		zrule(t, fmt.Sprint("in order, reverse ", reverse), func(t *testing.T, f fixture, m []types.Z) {
			span, got := types.ByRank(0, -1), []types.Z{}
			if reverse {
				span, m = span.Rev(), zreversed(m)
			}
			for z, err := range f.ZRangeAll("z", span) {
				got = append(got, cachetest.Must(z, err))
				cachetest.Must(f.ZRem("z", z.Member))
				cachetest.Must(f.ZAdd("z", types.Z{Member: "low" + z.Member, Score: -1}, types.Z{Member: "high" + z.Member, Score: 1e9}))
			}
			assert.Equal(t, m, got)
		})
	}
	zrule(t, "by scan", func(t *testing.T, f fixture, m []types.Z) {
		var got []types.Z
		for z, err := range f.ZScanAll("z", "m*") {
			got = append(got, cachetest.Must(z, err))
			cachetest.Must(f.ZAdd("z", types.Z{Member: "a" + z.Member}, types.Z{Member: "b" + z.Member}))
		}
		assert.ElementsMatch(t, m, got)
	})
}

func TestZRandMember(t *testing.T) {
	zrule(t, "draws different members unless the count is negative", func(t *testing.T, f fixture, m []types.Z) {
		assert.ElementsMatch(t, m, cachetest.Must(f.ZRandMemberWithScores("z", math.MaxInt64)))
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(cachetest.Must(f.ZRandMemberN("z", 8))))), 8)
		assert.Len(t, cachetest.Must(f.ZRandMemberN("z", -400)), 400)
		assert.NoError(t, errOf(f.ZScore("z", cachetest.Must(f.ZRandMember("z")))))
	})
}

func TestZSetAlgebra(t *testing.T) {
	zrule(t, "weighs and aggregates sorted and plain sets", func(t *testing.T, f fixture, m []types.Z) {
		cachetest.Must(f.SAdd("s", m[2].Member, m[4].Member, "extra"))
		in := types.ZStore{Keys: []string{"z", "s"}, Weights: []float64{2, 5}}
		for aggregate, want := range map[types.ZAggregate][2]float64{types.AggregateSum: {9, 13}, types.AggregateMin: {4, 5}, types.AggregateMax: {5, 8}} {
			in.Aggregate = aggregate
			common := []types.Z{{Member: m[2].Member, Score: want[0]}, {Member: m[4].Member, Score: want[1]}}
			assert.Equal(t, common, cachetest.Must(f.ZInterWithScores(in)))
			assert.EqualValues(t, len(m)+1, cachetest.Must(f.ZUnionStore("k", in)))
			assert.Subset(t, zall(f, "k"), append(common, types.Z{Member: "extra", Score: 5}))
		}
		assert.Equal(t, cachetest.Must(f.TTL("p")), cachetest.Must(f.TTL("k")), "the destination loses its TTL")
		assert.EqualValues(t, 2, cachetest.Must(f.ZInterCard(0, "z", "s")))
		assert.EqualValues(t, 1, cachetest.Must(f.ZInterCard(1, "z", "s")))
		assert.Equal(t, []string{"extra"}, cachetest.Must(f.ZDiff("s", "none", "z")))
		assert.EqualValues(t, len(m)-2, cachetest.Must(f.ZDiffStore("z", "z", "s")))
		assert.Equal(t, slices.Concat(m[:2], m[3:4], m[5:]), zall(f, "z"))
		assert.Zero(t, cachetest.Must(f.ZInterStore("z", in)))
		f.lacks("z")
	})
	rule(t, "what would be NaN is 0", func(t *testing.T, f fixture) {
		cachetest.Must(f.ZAdd("z", types.Z{Score: math.Inf(1)}))
		for _, weights := range [][]float64{{0, 0}, {1, -1}} {
			in := types.ZStore{Keys: []string{"z", "z"}, Weights: weights}
			assert.Equal(t, []types.Z{{}}, cachetest.Must(f.ZUnionWithScores(in)))
			assert.Equal(t, []types.Z{{}}, cachetest.Must(f.ZInterWithScores(in)))
		}
	})
}

func TestZSetPops(t *testing.T) {
	zrule(t, "take from either end of the first key that exists", func(t *testing.T, f fixture, m []types.Z) {
		assert.Empty(t, cachetest.Must(f.ZPopMin("z", 0)))
		assert.Equal(t, m[:2], cachetest.Must(f.ZPopMin("z", 2)))
		key, popped, err := f.ZMPop(types.ZMax, math.MaxInt64, "none", "z", "k")
		assert.Equal(t, []any{"z", zreversed(m[2:]), nil}, []any{key, popped, err})
		f.unchanged()
	})
	zrule(t, "are undone with their transaction", func(t *testing.T, f fixture, m []types.Z) {
		failure := errors.New("no")
		assert.ErrorIs(t, f.Update([]string{"z"}, func(tx *seawall.Tx) error {
			cachetest.Must(tx.ZPopMax("z", 3))
			cachetest.Must(tx.ZIncrBy("z", 100, m[0].Member))
			cachetest.Must(tx.ZAdd("z", zladder(500)[5:]...))
			return failure
		}), failure)
		assert.Equal(t, m, zall(f, "z"))
	})
	t.Run("wait their turn, or until the context ends", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			c, m := cachetest.Open(t, seawall.Options{}), zladder(2)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			results := make(chan []any, 3)
			for i := range cap(results) {
				go func() {
					key, z, err := c.BZPopMax(ctx, "other", "z")
					results <- []any{i, key, z, err}
				}()
				synctest.Wait()
			}
			cachetest.Must(c.ZAdd("z", m...))
			assert.ElementsMatch(t, [][]any{{0, "z", m[1], nil}, {1, "z", m[0], nil}, {2, "", types.Z{}, context.DeadlineExceeded}},
				[][]any{<-results, <-results, <-results})
		})
	})
}
