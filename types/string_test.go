package types_test

import (
	"math"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// unswept is a manual clock whose timers never fire, so that only commands can notice a deadline.
type unswept struct{ *expire.Manual }

func (unswept) AfterFunc(d time.Duration, f func()) expire.Timer {
	return new(expire.Manual).AfterFunc(d, f)
}

// fixture is a cache that starts with "k" = "hello" for a minute, and "p" = "10" for good.
type fixture struct {
	*seawall.Cache
	t     *testing.T
	clock unswept
}

func newFixture(t *testing.T, options seawall.Options) fixture {
	clock := unswept{cachetest.Clock()}
	options.Clock = clock
	f := fixture{cachetest.Open(t, options), t, clock}
	require.NoError(t, f.Set("k", "hello", time.Minute))
	require.NoError(t, f.Set("p", "10", 0))
	return f
}

// rule runs a subtest with a fixture of its own.
func rule(t *testing.T, name string, test func(*testing.T, fixture)) {
	t.Run(name, func(t *testing.T) { test(t, newFixture(t, seawall.Options{})) })
}

func (f fixture) in(d time.Duration) time.Time { return f.clock.Now().Add(d) }

func (f fixture) holds(key, value string, ttl time.Duration) {
	f.t.Helper()
	assert.Equal(f.t, value, cachetest.Must(f.Get(key)))
	assert.Equal(f.t, ttl, cachetest.Must(f.TTL(key)))
}

func (f fixture) lacks(key string) {
	f.t.Helper()
	assert.ErrorIs(f.t, errOf(f.Get(key)), seawall.ErrNotFound)
}

func (f fixture) unchanged() {
	f.t.Helper()
	f.holds("k", "hello", time.Minute)
	f.holds("p", "10", 0)
	assert.EqualValues(f.t, 2, cachetest.Must(f.DBSize()))
}

func errOf[T any](_ T, err error) error { return err }

func some(s string) types.Maybe[string] { return types.Maybe[string]{Value: s, OK: true} }

func TestSetArgs(t *testing.T) {
	rule(t, "sets the lifetime that is given", func(t *testing.T, f fixture) {
		for args, ttl := range map[types.SetArgs]time.Duration{
			{}: 0, {TTL: time.Second}: time.Second, {ExpireAt: f.in(time.Hour)}: time.Hour,
			{KeepTTL: true}: time.Minute, {TTL: types.KeepTTL}: time.Minute,
		} {
			require.NoError(t, f.Set("k", "hello", time.Minute))
			assert.Equal(t, types.SetResult{Stored: true}, cachetest.Must(f.SetArgs("k", "v", args)))
			f.holds("k", "v", ttl)
		}
	})
	rule(t, "deletes with a time that has come", func(t *testing.T, f fixture) {
		result := cachetest.Must(f.SetArgs("k", "v", types.SetArgs{Get: true, ExpireAt: f.in(0)}))
		assert.Equal(t, types.SetResult{Stored: true, Old: some("hello")}, result)
		f.lacks("k")
	})
	rule(t, "gets the old value whether or not it stores", func(t *testing.T, f fixture) {
		nx := types.SetArgs{NX: true, Get: true}
		assert.Equal(t, types.SetResult{Stored: true}, cachetest.Must(f.SetArgs("new", "", nx)))
		assert.Equal(t, types.SetResult{Old: some("")}, cachetest.Must(f.SetArgs("new", "v", nx)))
	})
	rule(t, "refuses options that exclude each other", func(t *testing.T, f fixture) {
		for _, args := range []types.SetArgs{
			{NX: true, XX: true}, {TTL: 1, KeepTTL: true}, {TTL: 1, ExpireAt: f.in(1)}, {ExpireAt: f.in(1), KeepTTL: true}, {TTL: -2},
		} {
			require.ErrorIs(t, errOf(f.SetArgs("k", "v", args)), seawall.ErrInvalid)
		}
		f.unchanged()
	})
	rule(t, "SetNX needs a missing key and SetXX one that exists", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.SetNX("k", "v", 0)))
		assert.False(t, cachetest.Must(f.SetXX("new", "v", 0)))
		f.unchanged()
		assert.True(t, cachetest.Must(f.SetNX("new", "a", time.Second)))
		assert.True(t, cachetest.Must(f.SetXX("new", "b", types.KeepTTL)))
		f.holds("new", "b", time.Second)
	})
}

func TestGetDelAndGetEx(t *testing.T) {
	rule(t, "GetDel takes the key", func(t *testing.T, f fixture) {
		assert.Equal(t, "hello", cachetest.Must(f.GetDel("k")))
		assert.ErrorIs(t, errOf(f.GetDel("k")), seawall.ErrNotFound)
	})
	rule(t, "GetEx sets the lifetime that is given", func(t *testing.T, f fixture) {
		for args, ttl := range map[types.GetExArgs]time.Duration{
			{}: time.Minute, {TTL: time.Second}: time.Second, {ExpireAt: f.in(time.Hour)}: time.Hour, {Persist: true}: 0,
		} {
			require.NoError(t, f.Set("k", "hello", time.Minute))
			assert.Equal(t, "hello", cachetest.Must(f.GetEx("k", args)))
			f.holds("k", "hello", ttl)
		}
	})
	rule(t, "GetEx deletes with a time that has come", func(t *testing.T, f fixture) {
		assert.Equal(t, "hello", cachetest.Must(f.GetEx("k", types.GetExArgs{ExpireAt: f.in(0)})))
		assert.ErrorIs(t, errOf(f.GetEx("k", types.GetExArgs{Persist: true})), seawall.ErrNotFound)
	})
	rule(t, "GetEx refuses options that exclude each other", func(t *testing.T, f fixture) {
		require.ErrorIs(t, errOf(f.GetEx("k", types.GetExArgs{TTL: 1, Persist: true})), seawall.ErrInvalid)
		f.unchanged()
	})
}

func TestMGetAndMSet(t *testing.T) {
	rule(t, "MGet tells missing from empty", func(t *testing.T, f fixture) {
		require.NoError(t, f.Set("empty", "", 0))
		assert.Equal(t, []types.Maybe[string]{some("10"), {}, some(""), some("10")}, cachetest.Must(f.MGet("p", "no", "empty", "p")))
		assert.Empty(t, cachetest.Must(f.MGet()))
	})
	rule(t, "MSet leaves no TTL", func(t *testing.T, f fixture) {
		require.NoError(t, f.MSet(map[string]string{"k": "1", "new": "2"}))
		f.holds("k", "1", 0)
		f.holds("new", "2", 0)
	})
	rule(t, "MSetNX needs every key missing", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.MSetNX(map[string]string{"k": "1", "a": "2"})))
		f.unchanged()
		assert.True(t, cachetest.Must(f.MSetNX(map[string]string{"a": "1", "b": "2"})))
		f.holds("b", "2", 0)
	})
	rule(t, "both act at one instant", func(t *testing.T, f fixture) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			for i := range 5000 {
				v := string(rune(i))
				assert.NoError(t, f.MSet(map[string]string{"a": v, "b": v, "c": v}))
			}
		}()
		for range 5000 {
			values := cachetest.Must(f.MGet("a", "b", "c"))
			assert.True(t, values[0] == values[1] && values[1] == values[2])
		}
		<-done
	})
	t.Run("a failure in a full cache changes nothing", func(t *testing.T) {
		f := newFixture(t, seawall.Options{MaxKeys: 3})
		for range 20 { // the order of a map varies
			require.ErrorIs(t, f.MSet(map[string]string{"k": "", "p": "", "a": "", "b": ""}), seawall.ErrOutOfMemory)
			stored, err := f.MSetNX(map[string]string{"a": "", "b": "", "c": ""})
			require.ErrorIs(t, err, seawall.ErrOutOfMemory)
			assert.False(t, stored)
			f.unchanged()
		}
	})
}

func TestRanges(t *testing.T) {
	rule(t, "StrLen counts bytes", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 5, cachetest.Must(f.StrLen("k")))
		assert.Zero(t, cachetest.Must(f.StrLen("no")))
	})
	rule(t, "Append keeps the TTL or creates the key", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 6, cachetest.Must(f.Append("k", "!")))
		f.holds("k", "hello!", time.Minute)
		assert.Zero(t, cachetest.Must(f.Append("new", "")))
		f.holds("new", "", 0)
	})
	rule(t, "GetRange counts from either end and cuts", func(t *testing.T, f fixture) {
		for span, want := range map[[2]int64]string{
			{0, 1}: "he", {-3, -1}: "llo", {3, 99}: "lo", {3, 2}: "", {5, 9}: "", {0, -99}: "h", {-98, -99}: "", {-99, -98}: "h",
			{math.MinInt64, math.MaxInt64}: "hello",
		} {
			assert.Equal(t, want, cachetest.Must(f.GetRange("k", span[0], span[1])), span)
			assert.Empty(t, cachetest.Must(f.GetRange("no", span[0], span[1])))
		}
	})
	rule(t, "SetRange pads and keeps the TTL", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 5, cachetest.Must(f.SetRange("k", 1, "a")))
		assert.EqualValues(t, 7, cachetest.Must(f.SetRange("k", 6, "!")))
		f.holds("k", "hallo\x00!", time.Minute)
		assert.EqualValues(t, 2, cachetest.Must(f.SetRange("new", 1, "a")))
		f.holds("new", "\x00a", 0)
	})
	rule(t, "SetRange of nothing does nothing", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 5, cachetest.Must(f.SetRange("k", math.MaxInt64, "")))
		assert.Zero(t, cachetest.Must(f.SetRange("no", 9, "")))
		f.unchanged()
	})
	rule(t, "SetRange refuses offsets out of range", func(t *testing.T, f fixture) {
		require.ErrorIs(t, errOf(f.SetRange("k", -1, "")), seawall.ErrInvalid)
		require.ErrorIs(t, errOf(f.SetRange("k", 512<<20, "a")), seawall.ErrTooLarge)
		require.ErrorIs(t, errOf(f.SetRange("no", math.MaxInt64, "a")), seawall.ErrTooLarge)
		f.unchanged()
	})
	rule(t, "edits leave earlier results and copies alone", func(t *testing.T, f fixture) {
		large := strings.Repeat("a", 100_000)
		require.NoError(t, f.Set("k", large, 0))
		part := cachetest.Must(f.GetRange("k", 0, 2))
		cachetest.Must(f.Copy("k", "copy", false))
		cachetest.Must(f.SetRange("k", 0, "b"))
		whole := cachetest.Must(f.Get("k"))
		cachetest.Must(f.Append("k", "c"))
		cachetest.Must(f.SetRange("k", 1, "d"))
		assert.Equal(t, "aaa", part)
		assert.Equal(t, "b"+large[1:], whole)
		f.holds("copy", large, 0)
		f.holds("k", "bd"+large[2:]+"c", 0)
	})
}

func TestKeysAndValuesOver512MiBAreRefused(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	block := make([]byte, 512<<20+1) // never touched, so it takes no memory
	huge := unsafe.String(&block[0], len(block))
	for i, err := range []error{
		errOf(f.SetXX("k", huge, 0)), errOf(f.Append("k", huge[5:])), errOf(f.Incr(huge)), f.Rename("k", huge),
		f.MSet(map[string]string{"a": "1", "b": huge}), errOf(f.Del("k", huge)),
	} {
		require.ErrorIs(t, err, seawall.ErrTooLarge, i)
	}
	f.unchanged()
}
