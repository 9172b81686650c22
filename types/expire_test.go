package types_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestExpire(t *testing.T) {
	rule(t, "needs the key, and gives it at least a millisecond", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.Expire("no", time.Hour)))
		assert.True(t, cachetest.Must(f.Expire("p", 1)))
		f.holds("p", "10", time.Millisecond)
	})
	rule(t, "follows its conditions", func(t *testing.T, f fixture) {
		// Whether it acts on a key with no TTL, a shorter one, the same, and a longer one.
		for condition, want := range map[types.ExpireCondition][4]bool{
			types.NX:            {true, false, false, false},
			types.XX:            {false, true, true, true},
			types.GT:            {false, true, false, false},
			types.LT:            {true, false, false, true},
			types.XX | types.GT: {false, true, false, false},
			types.XX | types.LT: {false, false, false, true},
		} {
			for i, ttl := range []time.Duration{0, time.Second, time.Minute, time.Hour} {
				require.NoError(t, f.Set("k", "v", ttl))
				assert.Equal(t, want[i], cachetest.Must(f.Expire("k", time.Minute, condition)), "%d on %v", condition, ttl)
				if want[i] {
					ttl = time.Minute
				}
				f.holds("k", "v", ttl)
			}
		}
	})
	rule(t, "refuses conditions that exclude each other", func(t *testing.T, f fixture) {
		for _, conditions := range [][]types.ExpireCondition{{types.NX, types.XX}, {types.NX, types.LT}, {types.GT, types.LT}, {16}} {
			require.ErrorIs(t, errOf(f.Expire("k", 0, conditions...)), seawall.ErrInvalid)
		}
		f.unchanged()
	})
	rule(t, "deletes with a TTL that is not positive, if the conditions hold", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.Expire("k", 0, types.GT)))
		assert.True(t, cachetest.Must(f.Expire("k", 0)))
		assert.True(t, cachetest.Must(f.Expire("p", math.MinInt64)))
		assert.Zero(t, cachetest.Must(f.DBSize()))
	})
}

func TestExpireAt(t *testing.T) {
	rule(t, "cuts to milliseconds", func(t *testing.T, f fixture) {
		cachetest.Must(f.ExpireAt("p", f.in(time.Hour+time.Microsecond)))
		assert.WithinDuration(t, f.in(time.Hour), cachetest.Must(f.ExpireTime("p")), 0)
	})
	rule(t, "deletes with any time that has come", func(t *testing.T, f fixture) {
		for _, at := range []time.Time{f.in(0), {}, time.UnixMilli(math.MinInt64), time.Unix(math.MinInt64/700, 0)} {
			require.NoError(t, f.Set("k", "v", 0))
			assert.True(t, cachetest.Must(f.ExpireAt("k", at)))
			f.lacks("k")
		}
	})
	rule(t, "goes beyond a Duration", func(t *testing.T, f fixture) {
		cachetest.Must(f.ExpireAt("k", time.UnixMilli(math.MaxInt64-1)))
		assert.Equal(t, int64(math.MaxInt64-1), cachetest.Must(f.ExpireTime("k")).UnixMilli())
		f.holds("k", "hello", time.Duration(math.MaxInt64).Truncate(time.Millisecond))
	})
	rule(t, "takes the last millisecond and later as no expiry", func(t *testing.T, f fixture) {
		last := time.UnixMilli(math.MaxInt64)
		for _, at := range []time.Time{last, last.Add(time.Millisecond), time.Unix(math.MaxInt64, 0)} {
			cachetest.Must(f.Expire("k", time.Hour))
			assert.True(t, cachetest.Must(f.ExpireAt("k", at)))
			f.holds("k", "hello", 0)
		}
	})
}

func TestTTLAndPersist(t *testing.T) {
	rule(t, "TTL counts down to a missing key", func(t *testing.T, f fixture) {
		f.clock.Advance(time.Minute - time.Millisecond)
		f.holds("k", "hello", time.Millisecond)
		f.clock.Advance(time.Millisecond)
		require.ErrorIs(t, errOf(f.TTL("k")), seawall.ErrNotFound)
		assert.ErrorIs(t, errOf(f.ExpireTime("k")), seawall.ErrNotFound)
	})
	rule(t, "Persist reports whether there was a TTL", func(t *testing.T, f fixture) {
		assert.True(t, cachetest.Must(f.Persist("k")))
		assert.False(t, cachetest.Must(f.Persist("k")))
		assert.False(t, cachetest.Must(f.Persist("no")))
		assert.Zero(t, cachetest.Must(f.ExpireTime("k")))
	})
}

// outcome is a command's results, in a form that can be compared.
func outcome[T any](value T, err error) []any { return []any{value, err} }

// commandsOnK calls every command in a way that involves the key "k".
var commandsOnK = map[string]func(fixture) []any{
	"Get":         func(f fixture) []any { return outcome(f.Get("k")) },
	"SetArgs":     func(f fixture) []any { return outcome(f.SetArgs("k", "v", types.SetArgs{Get: true, KeepTTL: true})) },
	"SetNX":       func(f fixture) []any { return outcome(f.SetNX("k", "v", 0)) },
	"SetXX":       func(f fixture) []any { return outcome(f.SetXX("k", "v", 0)) },
	"GetDel":      func(f fixture) []any { return outcome(f.GetDel("k")) },
	"GetEx":       func(f fixture) []any { return outcome(f.GetEx("k", types.GetExArgs{Persist: true})) },
	"MGet":        func(f fixture) []any { return outcome(f.MGet("k", "p")) },
	"MSetNX":      func(f fixture) []any { return outcome(f.MSetNX(map[string]string{"k": "v", "a": "v"})) },
	"Incr":        func(f fixture) []any { return outcome(f.Incr("k")) },
	"IncrByFloat": func(f fixture) []any { return outcome(f.IncrByFloat("k", 0.5)) },
	"Append":      func(f fixture) []any { return outcome(f.Append("k", "v")) },
	"StrLen":      func(f fixture) []any { return outcome(f.StrLen("k")) },
	"GetRange":    func(f fixture) []any { return outcome(f.GetRange("k", 0, -1)) },
	"SetRange":    func(f fixture) []any { return outcome(f.SetRange("k", 1, "v")) },
	"LCS":         func(f fixture) []any { return outcome(f.LCS("k", "k", 0)) },
	"Del":         func(f fixture) []any { return outcome(f.Del("k")) },
	"Exists":      func(f fixture) []any { return outcome(f.Exists("k", "p")) },
	"Touch":       func(f fixture) []any { return outcome(f.Touch("k")) },
	"Type":        func(f fixture) []any { return outcome(f.Type("k")) },
	"Rename":      func(f fixture) []any { return outcome(0, f.Rename("k", "p")) },
	"RenameNX":    func(f fixture) []any { return outcome(f.RenameNX("p", "k")) },
	"Copy from":   func(f fixture) []any { return outcome(f.Copy("k", "p", true)) },
	"Copy to":     func(f fixture) []any { return outcome(f.Copy("p", "k", false)) },
	"Expire":      func(f fixture) []any { return outcome(f.Expire("k", time.Hour)) },
	"ExpireAt":    func(f fixture) []any { return outcome(f.ExpireAt("k", f.in(time.Hour))) },
	"ExpireTime":  func(f fixture) []any { return outcome(f.ExpireTime("k")) },
	"TTL":         func(f fixture) []any { return outcome(f.TTL("k")) },
	"Persist":     func(f fixture) []any { return outcome(f.Persist("k")) },
	"Keys":        func(f fixture) []any { return outcome(f.Keys("*")) },
	"RandomKey":   func(f fixture) []any { return outcome(f.RandomKey()) },
	"DBSize":      func(f fixture) []any { return outcome(f.DBSize()) },
	"Scan": func(f fixture) []any {
		keys, _, err := f.Scan(0, types.ScanArgs{})
		return outcome(keys, err)
	},
}

func TestAnExpiredKeyIsMissingBeforeAnySweep(t *testing.T) {
	for name, command := range commandsOnK {
		rule(t, name, func(t *testing.T, expired fixture) {
			deleted := newFixture(t, seawall.Options{})
			cachetest.Must(deleted.Del("k"))
			expired.clock.Advance(time.Minute)
			require.EqualValues(t, 2, cachetest.Must(expired.Stats()).Entries)
			assert.Equal(t, command(deleted), command(expired))
			assert.Equal(t, outcome(deleted.MGet("k", "p")), outcome(expired.MGet("k", "p")))
			assert.Equal(t, outcome(deleted.TTL("k")), outcome(expired.TTL("k")))
		})
	}
}

func TestEveryCommandReportsAClosedCache(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	require.NoError(t, f.Close())
	for name, command := range commandsOnK {
		assert.Equal(t, seawall.ErrClosed, command(f)[1], name)
	}
}
