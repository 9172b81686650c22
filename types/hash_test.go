package types_test

import (
	"errors"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// hashRule runs a rule on "h" = {b: 2, a: 1, text: x}, once packed and once as a table.
func hashRule(t *testing.T, name string, test func(*testing.T, fixture)) {
	for form, padding := range map[string]int{"small": 0, "large": 200} {
		rule(t, name+"/"+form, func(t *testing.T, f fixture) {
			cachetest.Must(f.HSetFields("h", hashOf("b", "2", "a", "1", "text", "x")...))
			for _, field := range setSeries("pad", padding) {
				cachetest.Must(f.HSet("h", field, ""))
			}
			cachetest.Must(f.HDel("h", setSeries("pad", padding)...))
			test(t, f)
		})
	}
}

func hashOf(texts ...string) (fields []types.HashField) {
	for i := 0; i < len(texts); i += 2 {
		fields = append(fields, types.HashField{Name: texts[i], Value: texts[i+1]})
	}
	return fields
}

func hashUnchanged(t *testing.T, f fixture) {
	t.Helper()
	assert.Equal(t, map[string]string{"a": "1", "b": "2", "text": "x"}, cachetest.Must(f.HGetAll("h")))
}

func TestHashWrites(t *testing.T) {
	hashRule(t, "count the new fields and keep the key's TTL", func(t *testing.T, f fixture) {
		cachetest.Must(f.Expire("h", time.Hour))
		assert.EqualValues(t, 0, cachetest.Must(f.HSet("h", "a", "one")))
		assert.EqualValues(t, 1, cachetest.Must(f.HSetFields("h", hashOf("", "first", "", "")...)))
		assert.EqualValues(t, 1, cachetest.Must(f.HSetMap("h", map[string]string{"b": "two", "c": "3"})))
		assert.False(t, cachetest.Must(f.HSetNX("h", "c", "no")))
		assert.True(t, cachetest.Must(f.HSetNX("h", "d", "4")))
		assert.Equal(t, map[string]string{"": "", "a": "one", "b": "two", "c": "3", "d": "4", "text": "x"}, cachetest.Must(f.HGetAll("h")))
		assert.Equal(t, time.Hour, cachetest.Must(f.TTL("h")))
	})
	hashRule(t, "delete the key with its last field", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 3, cachetest.Must(f.HDel("h", "a", "a", "b", "none", "text")))
		assert.Zero(t, cachetest.Must(f.HSetMap("h", nil)))
		f.unchanged()
	})
	hashRule(t, "add numbers", func(t *testing.T, f fixture) {
		assert.EqualValues(t, -4, cachetest.Must(f.HIncrBy("h", "a", -5)))
		assert.EqualValues(t, 5, cachetest.Must(f.HIncrBy("new", "n", 5)))
		assert.Equal(t, 0.1, cachetest.Must(f.HIncrByFloat("h", "f", 0.1)))
		assert.Equal(t, "0.3", cachetest.Must(f.HIncrByFloatText("h", "f", "0.2")))
	})
	hashRule(t, "refuse a bad sum", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, errOf(f.HIncrBy("h", "text", 1)), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.HIncrBy("h", "a", math.MaxInt64)), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.HIncrByFloat("h", "text", 1)), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.HIncrByFloat("h", "new", math.NaN())), seawall.ErrInvalid)
		hashUnchanged(t, f)
	})
	hashRule(t, "are undone with their transaction", func(t *testing.T, f fixture) {
		cachetest.Must(f.HExpire("h", time.Hour, "a"))
		assert.ErrorIs(t, f.Update([]string{"h"}, func(tx *seawall.Tx) error {
			cachetest.Must(tx.HSet("h", "a", "changed"))
			cachetest.Must(tx.HExpire("h", time.Second, "b"))
			cachetest.Must(tx.HDel("h", "a", "b", "text"))
			return errors.ErrUnsupported
		}), errors.ErrUnsupported)
		hashUnchanged(t, f)
		f.clock.Advance(time.Hour)
		assert.ElementsMatch(t, []string{"b", "text"}, cachetest.Must(f.HKeys("h")))
	})
	t.Run("store nothing unless all fits", func(t *testing.T) {
		f := newFixture(t, seawall.Options{MaxMemory: 1 << 20})
		assert.ErrorIs(t, errOf(f.HSetFields("h", hashOf("a", "1", "b", string(make([]byte, 2<<20)))...)), seawall.ErrOutOfMemory)
		f.unchanged()
	})
}

func TestHashReads(t *testing.T) {
	hashRule(t, "find fields", func(t *testing.T, f fixture) {
		assert.Equal(t, "1", cachetest.Must(f.HGet("h", "a")))
		assert.ErrorIs(t, errOf(f.HGet("h", "2")), seawall.ErrNotFound)
		assert.Equal(t, []types.Maybe[string]{some("2"), {}}, cachetest.Must(f.HMGet("h", "b", "none")))
		assert.True(t, cachetest.Must(f.HExists("h", "a")))
		assert.EqualValues(t, 1, cachetest.Must(f.HStrLen("h", "text")))
		assert.EqualValues(t, 3, cachetest.Must(f.HLen("h")))
	})
	rule(t, "keep the order of insertion in a small hash", func(t *testing.T, f fixture) {
		cachetest.Must(f.HSet("h", "z", "0"))
		cachetest.Must(f.HSetMap("h", map[string]string{"b": "2", "a": "1", "z": "26"}))
		assert.Equal(t, hashOf("z", "26", "a", "1", "b", "2"), cachetest.Must(f.HFields("h")))
		assert.Equal(t, []string{"z", "a", "b"}, cachetest.Must(f.HKeys("h")))
		assert.Equal(t, []string{"26", "1", "2"}, cachetest.Must(f.HVals("h")))
	})
	rule(t, "take a missing key as empty", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, errOf(f.HGet("none", "a")), seawall.ErrNotFound)
		assert.Equal(t, []types.Maybe[string]{{}}, cachetest.Must(f.HMGet("none", "a")))
		assert.Equal(t, map[string]string{}, cachetest.Must(f.HGetAll("none")))
		assert.False(t, cachetest.Must(f.HExists("none", "")))
		assert.Zero(t, cachetest.Must(f.HStrLen("none", "a"))+cachetest.Must(f.HLen("none"))+cachetest.Must(f.HDel("none", "a")))
		assert.Empty(t, cachetest.Must(f.HRandField("none", -5)))
		f.unchanged()
	})
	rule(t, "refuse another type", func(t *testing.T, f fixture) {
		for _, err := range []error{
			errOf(f.HGet("k", "a")), errOf(f.HSet("k", "a", "1")), errOf(f.HLen("k")), errOf(f.HTTL("k", "a")), errOf(f.HPersist("k", "a")),
		} {
			assert.ErrorIs(t, err, seawall.ErrWrongType)
		}
		f.unchanged()
	})
	hashRule(t, "draw fields", func(t *testing.T, f fixture) {
		all := cachetest.Must(f.HFields("h"))
		assert.ElementsMatch(t, all, cachetest.Must(f.HRandFieldWithValues("h", math.MaxInt64)))
		assert.Subset(t, all, cachetest.Must(f.HRandFieldWithValues("h", 1)))
		assert.Len(t, cachetest.Must(f.HRandField("h", -7)), 7)
		assert.ErrorIs(t, errOf(f.HRandField("h", math.MinInt64)), seawall.ErrTooLarge)
	})
}

func TestHashScan(t *testing.T) {
	hashRule(t, "filters by name and refuses a negative count", func(t *testing.T, f fixture) {
		fields, next, err := f.HScan("h", 0, "[ab]", math.MaxInt64)
		require.NoError(t, err)
		assert.Zero(t, next)
		assert.ElementsMatch(t, hashOf("a", "1", "b", "2"), fields)
		_, _, err = f.HScan("h", 0, "", -1)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	})
	hashRule(t, "gives a field as it is at its turn", func(t *testing.T, f fixture) {
		turn := 0
		for field, err := range f.HScanAll("h", "") {
			require.NoError(t, err)
			if turn++; turn == 1 {
				cachetest.Must(f.HSetFields("h", hashOf("a", "new", "b", "new", "text", "new")...))
			} else {
				assert.Equal(t, "new", field.Value)
				cachetest.Must(f.Del("h"))
			}
		}
		assert.Equal(t, 2, turn)
	})
	rule(t, "ends with an error", func(t *testing.T, f fixture) {
		var last error
		for _, err := range f.HScanAll("k", "") {
			last = err
		}
		assert.ErrorIs(t, last, seawall.ErrWrongType)
	})
}

func TestFieldExpiry(t *testing.T) {
	type statuses = []types.FieldStatus
	hashRule(t, "hides a field from its deadline on", func(t *testing.T, f fixture) {
		assert.Equal(t, statuses{types.FieldChanged, types.FieldMissing}, cachetest.Must(f.HExpire("h", time.Second, "a", "none")))
		assert.Equal(t, []types.Maybe[time.Time]{{Value: f.in(time.Second).Local(), OK: true}, {OK: true}, {}}, cachetest.Must(f.HExpireTime("h", "a", "b", "none")))
		f.clock.Advance(999 * time.Millisecond)
		assert.Equal(t, []types.Maybe[time.Duration]{{Value: time.Millisecond, OK: true}, {OK: true}, {}}, cachetest.Must(f.HTTL("h", "a", "b", "none")))
		f.clock.Advance(time.Millisecond)
		assert.ErrorIs(t, errOf(f.HGet("h", "a")), seawall.ErrNotFound)
		assert.EqualValues(t, 2, cachetest.Must(f.HLen("h")))
	})
	hashRule(t, "takes the key with the last field", func(t *testing.T, f fixture) {
		assert.Equal(t, statuses{types.FieldDeleted}, cachetest.Must(f.HExpire("h", 0, "a")))
		assert.Equal(t, statuses{types.FieldDeleted}, cachetest.Must(f.HExpireAt("h", f.in(0), "b")))
		cachetest.Must(f.HExpireAt("h", f.in(time.Second), "text"))
		f.clock.Advance(time.Second)
		assert.Zero(t, cachetest.Must(f.Exists("h")))
		assert.Equal(t, statuses{types.FieldMissing}, cachetest.Must(f.HExpire("h", time.Second, "a")))
	})
	hashRule(t, "obeys conditions", func(t *testing.T, f fixture) {
		for condition, want := range map[types.ExpireCondition]statuses{types.NX: {0, 0, 1}, types.XX: {1, 1, 0}, types.GT: {1, 0, 0}, types.LT: {0, 1, 1}} {
			cachetest.Must(f.HExpire("h", time.Second, "a"))
			cachetest.Must(f.HExpire("h", time.Hour, "b"))
			cachetest.Must(f.HPersist("h", "text"))
			assert.Equal(t, want, cachetest.Must(f.HExpireWithArgs("h", time.Minute, condition, "a", "b", "text")))
		}
		assert.ErrorIs(t, errOf(f.HExpireAtWithArgs("h", f.in(0), types.NX|types.GT, "a")), seawall.ErrInvalid)
	})
	hashRule(t, "is kept by sums and copies, and ended by HSet and HPersist", func(t *testing.T, f fixture) {
		cachetest.Must(f.HExpire("h", time.Second, "a", "b", "text"))
		cachetest.Must(f.HIncrBy("h", "a", 1))
		cachetest.Must(f.HIncrByFloat("h", "a", 1))
		cachetest.Must(f.HSet("h", "b", "2"))
		assert.Equal(t, statuses{types.FieldChanged, types.FieldNoTTL, types.FieldMissing}, cachetest.Must(f.HPersist("h", "text", "b", "none")))
		cachetest.Must(f.Copy("h", "copy", false))
		f.clock.Advance(time.Second)
		assert.ElementsMatch(t, []string{"b", "text"}, cachetest.Must(f.HKeys("copy")))
	})
	t.Run("frees memory without being asked", func(t *testing.T) {
		clock := cachetest.Clock()
		c := cachetest.Open(t, seawall.Options{Clock: clock})
		cachetest.Must(c.HSet("h", "stays", ""))
		for i := range 10_000 {
			cachetest.Must(c.HSet("h", strconv.Itoa(i), "v"))
			cachetest.Must(c.HExpire("h", time.Duration(1+i%3)*time.Second, strconv.Itoa(i)))
		}
		full := cachetest.Must(c.Stats()).Memory
		clock.Advance(4 * time.Second)
		assert.Less(t, cachetest.Must(c.Stats()).Memory, full/10)
	})
}
