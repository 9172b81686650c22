package types_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func setSeries(prefix string, n int) (members []string) {
	for i := range n {
		members = append(members, prefix+strconv.Itoa(i))
	}
	return members
}

// setRule runs a rule on "s" = {1, 2, 3} and "t" = {2, 3, 4}, in each of a set's forms.
func setRule(t *testing.T, name string, test func(*testing.T, fixture)) {
	for form, padding := range map[string]int{"integers": 0, "strings": 1, "large": 200} {
		rule(t, name+"/"+form, func(t *testing.T, f fixture) {
			for key, members := range map[string][]string{"s": {"3", "1", "2"}, "t": {"2", "3", "4"}} {
				cachetest.Must(f.SAdd(key, append(members, setSeries("pad", padding)...)...))
				cachetest.Must(f.SRem(key, setSeries("pad", padding)...))
			}
			test(t, f)
		})
	}
}

func setHolds(f fixture, key string, members ...string) {
	f.t.Helper()
	assert.ElementsMatch(f.t, members, cachetest.Must(f.SMembers(key)))
	assert.EqualValues(f.t, len(members), cachetest.Must(f.SCard(key)))
	assert.EqualValues(f.t, min(1, len(members)), cachetest.Must(f.Exists(key)))
}

func TestSetMembers(t *testing.T) {
	setRule(t, "are added once, and the key keeps its TTL", func(t *testing.T, f fixture) {
		cachetest.Must(f.Expire("s", time.Hour))
		assert.EqualValues(t, 2, cachetest.Must(f.SAdd("s", "1", "01", "", "")))
		setHolds(f, "s", "1", "2", "3", "01", "")
		assert.Equal(t, time.Hour, cachetest.Must(f.TTL("s")))
	})
	setRule(t, "are found by their exact text", func(t *testing.T, f fixture) {
		assert.True(t, cachetest.Must(f.SIsMember("s", "1")))
		assert.Equal(t, []bool{true, false, false}, cachetest.Must(f.SMIsMember("s", "2", "+2", "")))
	})
	setRule(t, "take the key along when they go", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 3, cachetest.Must(f.SRem("s", "1", "2", "3", "4", "")))
		assert.Zero(t, cachetest.Must(f.SAdd("s"))+cachetest.Must(f.SRem("s", "1")))
		assert.False(t, cachetest.Must(f.SIsMember("s", "1")))
		setHolds(f, "s")
	})
	rule(t, "ascend if they are a few integers", func(t *testing.T, f fixture) {
		cachetest.Must(f.SAdd("s", "10", "-70000", "9"))
		cachetest.Must(f.SAdd("t", "0"))
		assert.Equal(t, []string{"-70000", "9", "10"}, cachetest.Must(f.SMembers("s")))
		assert.Equal(t, []string{"-70000", "0", "9", "10"}, cachetest.Must(f.SUnion("s", "t")))
	})
	setRule(t, "come back when a transaction fails", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, f.Update([]string{"s", "t"}, func(tx *seawall.Tx) error {
			cachetest.Must(tx.SAdd("s", setSeries("m", 300)...))
			cachetest.Must(tx.SMove("s", "t", "1"))
			cachetest.Must(tx.SPopN("t", 10))
			return errors.ErrUnsupported
		}), errors.ErrUnsupported)
		setHolds(f, "s", "1", "2", "3")
		setHolds(f, "t", "2", "3", "4")
	})
	setRule(t, "can be removed while they are scanned", func(t *testing.T, f fixture) {
		cachetest.Must(f.SAdd("s", setSeries("m", 5000)...))
		for member, err := range f.SScanAll("s", "m*") {
			require.NoError(t, err)
			require.EqualValues(t, 1, cachetest.Must(f.SRem("s", member)))
		}
		setHolds(f, "s", "1", "2", "3")
	})
	t.Run("are not stored unless all fit", func(t *testing.T) {
		f := newFixture(t, seawall.Options{MaxMemory: 1 << 20})
		assert.ErrorIs(t, errOf(f.SAdd("s", "a", string(make([]byte, 2<<20)))), seawall.ErrOutOfMemory)
		f.unchanged()
	})
}

func TestSMove(t *testing.T) {
	setRule(t, "moves a member that the source has", func(t *testing.T, f fixture) {
		assert.True(t, cachetest.Must(f.SMove("s", "new", "1")))
		assert.True(t, cachetest.Must(f.SMove("s", "t", "2")))
		assert.True(t, cachetest.Must(f.SMove("s", "s", "3")))
		assert.False(t, cachetest.Must(f.SMove("s", "t", "9")))
		setHolds(f, "s", "3")
		setHolds(f, "t", "2", "3", "4")
		setHolds(f, "new", "1")
	})
	setRule(t, "refuses another type unless the source is missing", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, errOf(f.SMove("s", "k", "1")), seawall.ErrWrongType)
		assert.ErrorIs(t, errOf(f.SMove("s", "k", "9")), seawall.ErrWrongType)
		assert.ErrorIs(t, errOf(f.SMove("k", "s", "1")), seawall.ErrWrongType)
		assert.False(t, cachetest.Must(f.SMove("none", "k", "1")))
		setHolds(f, "s", "1", "2", "3")
	})
}

func TestSetDraws(t *testing.T) {
	all := []string{"1", "2", "3"}
	setRule(t, "leave the set as it is", func(t *testing.T, f fixture) {
		assert.Contains(t, all, cachetest.Must(f.SRandMember("s")))
		assert.ElementsMatch(t, all, cachetest.Must(f.SRandMemberN("s", math.MaxInt64)))
		assert.Len(t, cachetest.Must(f.SRandMemberN("s", -9)), 9)
		assert.ErrorIs(t, errOf(f.SRandMemberN("s", math.MinInt64)), seawall.ErrTooLarge)
		assert.ErrorIs(t, errOf(f.SPopN("s", -1)), seawall.ErrInvalid)
		setHolds(f, "s", all...)
	})
	setRule(t, "pop each member once, and then find none", func(t *testing.T, f fixture) {
		assert.ElementsMatch(t, all, slices.Concat([]string{cachetest.Must(f.SPop("s"))}, cachetest.Must(f.SPopN("s", 1)), cachetest.Must(f.SPopN("s", math.MaxInt64))))
		assert.ErrorIs(t, errOf(f.SPop("s")), seawall.ErrNotFound)
		assert.ErrorIs(t, errOf(f.SRandMember("s")), seawall.ErrNotFound)
		assert.Empty(t, cachetest.Must(f.SPopN("s", 1)))
		assert.Empty(t, cachetest.Must(f.SRandMemberN("s", -1)))
		setHolds(f, "s")
	})
}

func TestSetAlgebra(t *testing.T) {
	setRule(t, "takes a missing key as empty", func(t *testing.T, f fixture) {
		assert.ElementsMatch(t, []string{"2", "3"}, cachetest.Must(f.SInter("s", "t", "s")))
		assert.ElementsMatch(t, []string{"1", "2", "3", "4"}, cachetest.Must(f.SUnion("none", "s", "t")))
		assert.Equal(t, []string{"1"}, cachetest.Must(f.SDiff("s", "none", "t")))
		assert.Empty(t, cachetest.Must(f.SInter("s", "none")))
	})
	setRule(t, "counts up to a limit", func(t *testing.T, f fixture) {
		for limit, want := range []int64{2, 1, 2, 2} {
			assert.Equal(t, want, cachetest.Must(f.SInterCard(int64(limit), "s", "t")))
		}
	})
	setRule(t, "stores over any value and its TTL, even a source", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 2, cachetest.Must(f.SInterStore("k", "s", "t")))
		assert.Zero(t, cachetest.Must(f.TTL("k")))
		assert.EqualValues(t, 4, cachetest.Must(f.SUnionStore("s", "s", "t")))
		assert.Zero(t, cachetest.Must(f.SDiffStore("t", "t", "s")))
		setHolds(f, "k", "2", "3")
		setHolds(f, "s", "1", "2", "3", "4")
		setHolds(f, "t")
	})
	setRule(t, "refuses bad arguments", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, errOf(f.SUnion()), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.SDiffStore("s")), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.SInterCard(-1, "s")), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.SInterStore("s", "none", "k")), seawall.ErrWrongType)
		setHolds(f, "s", "1", "2", "3")
	})
}
