package types_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func listAt(c *seawall.Cache, key string) string {
	return strings.Join(cachetest.Must(c.LRange(key, 0, -1)), " ")
}

func listOfNumbers(n int) []string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	return numbers
}

// listRule runs a rule with "l" = a b c a b, once packed and once large.
func listRule(t *testing.T, name string, test func(*testing.T, fixture)) {
	for form, padding := range map[string]int{"packed": 0, "large": 200} {
		rule(t, name+"/"+form, func(t *testing.T, f fixture) {
			cachetest.Must(f.RPush("l", append(strings.Fields("a b c a b"), listOfNumbers(padding)...)...))
			require.NoError(t, f.LTrim("l", 0, 4))
			test(t, f)
		})
	}
}

func TestListPushesAndPops(t *testing.T) {
	listRule(t, "pushes add in turn and create a key", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 7, cachetest.Must(f.LPush("l", "1", "2")))
		assert.EqualValues(t, 9, cachetest.Must(f.RPushX("l", "3", "4")))
		assert.Equal(t, "2 1 a b c a b 3 4", listAt(f.Cache, "l"))
		assert.EqualValues(t, 1, cachetest.Must(f.LPush("new", "")))
		assert.ErrorIs(t, errOf(f.RPush("l")), seawall.ErrInvalid)
	})
	listRule(t, "pops delete a list that they empty", func(t *testing.T, f fixture) {
		assert.Equal(t, "a", cachetest.Must(f.LPop("l")))
		assert.Equal(t, "b", cachetest.Must(f.RPop("l")))
		assert.Empty(t, cachetest.Must(f.LPopCount("l", 0)))
		assert.ErrorIs(t, errOf(f.LPopCount("l", math.MinInt64)), seawall.ErrInvalid)
		assert.Equal(t, []string{"a", "c", "b"}, cachetest.Must(f.RPopCount("l", math.MaxInt64)))
		assert.Zero(t, cachetest.Must(f.Exists("l")))
	})
	listRule(t, "LMPop takes from the first key that is there", func(t *testing.T, f fixture) {
		key, elements, err := f.LMPop(types.Left, 2, "no", "l", "k")
		assert.Equal(t, []any{"l", []string{"a", "b"}, nil}, []any{key, elements, err})
		for want, keys := range map[error][]string{seawall.ErrNotFound: {"no"}, seawall.ErrWrongType: {"k", "l"}, seawall.ErrInvalid: nil} {
			_, _, err = f.LMPop(types.Left, 1, keys...)
			assert.ErrorIs(t, err, want)
		}
		_, _, err = f.LMPop(types.Left, 0, "l")
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	})
	listRule(t, "LMove moves, or changes nothing", func(t *testing.T, f fixture) {
		assert.Equal(t, "b", cachetest.Must(f.LMove("l", "to", types.Right, types.Left)))
		assert.Equal(t, "a", cachetest.Must(f.LMove("l", "to", types.Left, types.Right)))
		assert.ErrorIs(t, errOf(f.LMove("l", "k", types.Left, types.Left)), seawall.ErrWrongType)
		assert.ErrorIs(t, errOf(f.LMove("no", "k", types.Left, types.Left)), seawall.ErrNotFound)
		assert.Equal(t, "b c a, b a", listAt(f.Cache, "l")+", "+listAt(f.Cache, "to"))
	})
	listRule(t, "LMove rotates and keeps the TTL", func(t *testing.T, f fixture) {
		cachetest.Must(f.Expire("l", time.Hour))
		assert.Equal(t, "a", cachetest.Must(f.LMove("l", "l", types.Left, types.Right)))
		assert.Equal(t, "b c a b a", listAt(f.Cache, "l"))
		require.NoError(t, f.LTrim("l", 1, 1))
		only := cachetest.Must(f.LMove("l", "l", types.Left, types.Right))
		require.NoError(t, f.LSet("l", 0, "z"))
		assert.Equal(t, "c", only)
		assert.Equal(t, time.Hour, cachetest.Must(f.TTL("l")))
	})
}

func TestListIndexes(t *testing.T) {
	listRule(t, "negative ones count from the tail", func(t *testing.T, f fixture) {
		require.NoError(t, f.LSet("l", -2, "longer"))
		assert.Equal(t, "longer", cachetest.Must(f.LIndex("l", 3)))
		assert.Equal(t, "a", cachetest.Must(f.LIndex("l", -5)))
		for _, i := range []int64{5, -6, math.MinInt64, math.MaxInt64} {
			assert.ErrorIs(t, errOf(f.LIndex("l", i)), seawall.ErrNotFound)
			assert.ErrorIs(t, f.LSet("l", i, "x"), seawall.ErrNotFound)
		}
	})
	listRule(t, "a range is cut to the list", func(t *testing.T, f fixture) {
		assert.Len(t, cachetest.Must(f.LRange("l", math.MinInt64, math.MaxInt64)), 5)
		assert.Equal(t, []string{"c", "a"}, cachetest.Must(f.LRange("l", -3, 3)))
		assert.Empty(t, cachetest.Must(f.LRange("l", 0, -6)))
		require.NoError(t, f.LTrim("l", 1, -2))
		assert.Equal(t, "b c a", listAt(f.Cache, "l"))
		require.NoError(t, f.LTrim("l", 3, 9))
		assert.Zero(t, cachetest.Must(f.Exists("l")))
	})
}

func TestListSearches(t *testing.T) {
	listRule(t, "LInsert uses the first pivot", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 6, cachetest.Must(f.LInsertBefore("l", "a", "<")))
		assert.EqualValues(t, 7, cachetest.Must(f.LInsertAfter("l", "b", ">")))
		assert.ErrorIs(t, errOf(f.LInsertAfter("l", "z", "x")), seawall.ErrNotFound)
		assert.Equal(t, "< a b > c a b", listAt(f.Cache, "l"))
	})
	for count, want := range map[int64]string{1: "b c a b", -1: "a b c b", 0: "b c b", math.MinInt64: "b c b"} {
		listRule(t, "LRem "+strconv.FormatInt(count, 10), func(t *testing.T, f fixture) {
			assert.EqualValues(t, 5-len(strings.Fields(want)), cachetest.Must(f.LRem("l", count, "a")))
			assert.Equal(t, want, listAt(f.Cache, "l"))
		})
	}
	listRule(t, "LPos has a rank, a count and a limit", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 1, cachetest.Must(f.LPos("l", "b", types.LPosArgs{})))
		assert.EqualValues(t, 4, cachetest.Must(f.LPos("l", "b", types.LPosArgs{Rank: 2})))
		assert.Equal(t, []int64{3, 0}, cachetest.Must(f.LPosCount("l", "a", 0, types.LPosArgs{Rank: -1})))
		assert.Equal(t, []int64{0}, cachetest.Must(f.LPosCount("l", "a", 1, types.LPosArgs{})))
		assert.ErrorIs(t, errOf(f.LPos("l", "c", types.LPosArgs{MaxLen: 2})), seawall.ErrNotFound)
		assert.ErrorIs(t, errOf(f.LPos("l", "c", types.LPosArgs{Rank: math.MinInt64})), seawall.ErrNotFound)
		assert.ErrorIs(t, errOf(f.LPos("l", "c", types.LPosArgs{MaxLen: -1})), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.LPosCount("l", "c", -1, types.LPosArgs{})), seawall.ErrInvalid)
	})
}

func TestListCommandsOnMissingKeysAndOtherTypes(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	calls := func(key string) (quiet, notFound []error) {
		return []error{
				errOf(f.LPushX(key, "x")), errOf(f.RPushX(key, "x")), errOf(f.LLen(key)), errOf(f.LRange(key, 0, -1)),
				errOf(f.LRem(key, 0, "x")), f.LTrim(key, 0, 1), errOf(f.LPosCount(key, "x", 0, types.LPosArgs{})),
			}, []error{
				errOf(f.LPop(key)), errOf(f.RPopCount(key, 0)), errOf(f.LIndex(key, 0)), f.LSet(key, 0, "x"),
				errOf(f.LInsertBefore(key, "x", "y")), errOf(f.LPos(key, "x", types.LPosArgs{})),
			}
	}
	quiet, notFound := calls("no")
	assert.NoError(t, errors.Join(quiet...))
	for _, err := range notFound {
		assert.ErrorIs(t, err, seawall.ErrNotFound)
	}
	assert.Zero(t, cachetest.Must(f.Exists("no")))
	for _, err := range slices.Concat(calls("k")) {
		assert.ErrorIs(t, err, seawall.ErrWrongType)
	}
}

func TestListIteration(t *testing.T) {
	rule(t, "what stays comes once while both ends change", func(t *testing.T, f fixture) {
		cachetest.Must(f.RPush("l", listOfNumbers(3000)...))
		var seen []string
		for element, err := range f.LElements("l") {
			require.NoError(t, err)
			if seen = append(seen, element); len(seen) < 1500 {
				cachetest.Must(f.LPop("l"))
			} else {
				cachetest.Must(f.LPush("l", "new"))
			}
			cachetest.Must(f.RPush("l", "new"))
		}
		assert.Equal(t, listOfNumbers(3000), seen)
	})
	rule(t, "a missing key gives none and another type an error", func(t *testing.T, f fixture) {
		var failures []error
		for _, key := range []string{"no", "k"} {
			for _, err := range f.LElements(key) {
				failures = append(failures, err)
			}
		}
		assert.Equal(t, []error{seawall.ErrWrongType}, failures)
	})
}

func TestListEditsRollBack(t *testing.T) {
	listRule(t, "also when the list was emptied", func(t *testing.T, f fixture) {
		err := f.Update([]string{"l", "to"}, func(tx *seawall.Tx) error {
			cachetest.Must(tx.LMove("l", "to", types.Left, types.Left))
			cachetest.Must(tx.LRem("l", 0, "b"))
			cachetest.Must(tx.LPush("l", listOfNumbers(2000)...))
			cachetest.Must(tx.LPopCount("l", 5000))
			cachetest.Must(tx.RPush("l", "again"))
			return assert.AnError
		})
		assert.ErrorIs(t, err, assert.AnError)
		assert.Equal(t, "a b c a b", listAt(f.Cache, "l")+listAt(f.Cache, "to"))
	})
}

func TestAFullCacheRefusesListGrowthButNotPops(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 1 << 20})
	element, pushed := strings.Repeat("x", 100), int64(0)
	for errOf(c.RPush("l", element)) == nil {
		pushed++
	}
	assert.ErrorIs(t, errOf(c.LPush("l", element)), seawall.ErrOutOfMemory)
	assert.ErrorIs(t, errOf(c.LInsertAfter("l", element, element)), seawall.ErrOutOfMemory)
	assert.Len(t, cachetest.Must(c.LPopCount("l", math.MaxInt64)), int(pushed))
	assert.Greater(t, pushed, int64(9000))
}

func BenchmarkList(b *testing.B) {
	const element = "sixteen bytes ok"
	for _, size := range []int{0, 10, 100, 1000, 100_000} {
		for _, op := range []struct {
			name string
			run  func(c *seawall.Cache, i int64) error
		}{
			{"RPush+LPop", func(c *seawall.Cache, _ int64) error {
				return errors.Join(errOf(c.RPush("l", element)), errOf(c.LPop("l")))
			}},
			{"LPush+RPop", func(c *seawall.Cache, _ int64) error {
				return errors.Join(errOf(c.LPush("l", element)), errOf(c.RPop("l")))
			}},
			{"RPush+BLPop", func(c *seawall.Cache, _ int64) error {
				cachetest.Must(c.RPush("l", element))
				_, _, err := c.BLPop(b.Context(), "l")
				return err
			}},
			{"LIndex", func(c *seawall.Cache, i int64) error { return errOf(c.LIndex("l", i)) }},
			{"LSet", func(c *seawall.Cache, i int64) error { return c.LSet("l", i, element) }},
			{"LRange10", func(c *seawall.Cache, _ int64) error { return errOf(c.LRange("l", 0, 9)) }},
		} {
			if size == 0 && !strings.Contains(op.name, "+") {
				continue
			}
			b.Run(op.name+"/"+strconv.Itoa(size), func(b *testing.B) {
				c := cachetest.Open(b, seawall.Options{})
				for range size {
					cachetest.Must(c.RPush("l", element))
				}
				for i := uint32(0); b.Loop(); i += 0x9e3779b9 {
					if err := op.run(c, int64(i)*int64(size)>>32); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
