package types_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestSetBitAndGetBit(t *testing.T) {
	rule(t, "count from the top of the first byte, and keep the TTL", func(t *testing.T, f fixture) {
		assert.True(t, cachetest.Must(f.SetBit("k", 2, false)))
		assert.False(t, cachetest.Must(f.SetBit("k", 2, false)))
		assert.True(t, cachetest.Must(f.GetBit("k", 1)))
		f.holds("k", "Hello", time.Minute)
	})
	rule(t, "take missing bits for zeros, and only a write pads", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.GetBit("new", 1<<32-1)))
		f.lacks("new")
		assert.False(t, cachetest.Must(f.SetBit("new", 8, false)))
		f.holds("new", "\x00\x00", 0)
	})
	rule(t, "leave a string that was read as it was", func(t *testing.T, f fixture) {
		cachetest.Must(f.SetBit("new", 7999, false))
		before := cachetest.Must(f.Get("new"))
		cachetest.Must(f.SetBit("new", 0, true))
		assert.Equal(t, strings.Repeat("\x00", 1000), before)
	})
	rule(t, "refuse an offset out of range", func(t *testing.T, f fixture) {
		for _, offset := range []int64{-1, 1 << 32, math.MaxInt64, math.MinInt64} {
			require.ErrorIs(t, errOf(f.SetBit("k", offset, true)), seawall.ErrInvalid)
			require.ErrorIs(t, errOf(f.GetBit("k", offset)), seawall.ErrInvalid)
		}
		f.unchanged()
	})
}

func TestBitCountAndBitPos(t *testing.T) {
	rule(t, "cut a range to the string", func(t *testing.T, f fixture) {
		require.NoError(t, f.Set("b", "\x00\x0f\xff", 0))
		assert.EqualValues(t, 12, cachetest.Must(f.BitCount("b")))
		for r, want := range map[types.BitRange][3]int64{
			{Start: math.MinInt64, End: math.MaxInt64}: {12, 12, 0},
			{Start: math.MaxInt64, End: math.MaxInt64}: {0, -1, -1},
			{Start: -1, End: -1}:                       {8, 16, -1},
			{Start: 2, End: 1}:                         {0, -1, -1},
			{Start: 11, End: -11, Bits: true}:          {2, 12, 11},
			{Start: 3, End: 11, Bits: true}:            {0, -1, 3},
		} {
			assert.Equal(t, want, [3]int64{
				cachetest.Must(f.BitCountRange("b", r)),
				cachetest.Must(f.BitPosRange("b", true, r)), cachetest.Must(f.BitPosRange("b", false, r)),
			}, "%+v", r)
		}
	})
	rule(t, "find a zero past the end only without an end", func(t *testing.T, f fixture) {
		require.NoError(t, f.Set("b", "\x00\xff", 0))
		assert.EqualValues(t, 16, cachetest.Must(f.BitPos("b", false, -1)))
		assert.EqualValues(t, -1, cachetest.Must(f.BitPos("b", false, 2)))
	})
	rule(t, "take a missing key for zeros", func(t *testing.T, f fixture) {
		assert.Zero(t, cachetest.Must(f.BitCount("none")))
		assert.Zero(t, cachetest.Must(f.BitPos("none", false, 5)))
		assert.EqualValues(t, -1, cachetest.Must(f.BitPos("none", true, 0)))
	})
}

func TestBitOp(t *testing.T) {
	rule(t, "pads with zeros, and replaces a source and its TTL", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 5, cachetest.Must(f.BitOpAnd("and", "k", "p")))
		f.holds("and", "  \x00\x00\x00", 0)
		cachetest.Must(f.BitOpOr("or", "p", "none", "k"))
		f.holds("or", "yullo", 0)
		cachetest.Must(f.BitOpNot("not", "p"))
		f.holds("not", "\xce\xcf", 0)
		cachetest.Must(f.BitOpXor("k", "k", "p"))
		f.holds("k", "YUllo", 0)
	})
	rule(t, "inverts a large string onto itself", func(t *testing.T, f fixture) {
		cachetest.Must(f.SetBit("big", 799_999, true))
		cachetest.Must(f.BitOpNot("big", "big"))
		assert.EqualValues(t, 799_999, cachetest.Must(f.BitCount("big")))
	})
	rule(t, "spares a large result that was read, or that a transaction must restore", func(t *testing.T, f fixture) {
		const bits = 800_000
		cachetest.Must(f.SetBit("big", bits-1, false))
		cachetest.Must(f.BitOpOr("out", "big"))
		cachetest.Must(f.BitOpNot("out", "big"))
		require.Error(t, f.Update([]string{"out", "big"}, func(tx *seawall.Tx) error {
			cachetest.Must(tx.BitOpOr("out", "big"))
			return assert.AnError
		}))
		ones := cachetest.Must(f.Get("out"))
		cachetest.Must(f.BitOpOr("out", "big"))
		assert.Equal(t, bits/8, strings.Count(ones, "\xff"))
		assert.Zero(t, cachetest.Must(f.BitCount("out")))
	})
	rule(t, "deletes with an empty result", func(t *testing.T, f fixture) {
		assert.Zero(t, cachetest.Must(f.BitOpOr("k", "none")))
		f.lacks("k")
	})
	rule(t, "needs a source", func(t *testing.T, f fixture) {
		require.ErrorIs(t, errOf(f.BitOpOr("k")), seawall.ErrInvalid)
		f.unchanged()
	})
}

func TestBitField(t *testing.T) {
	number := func(n int64) types.Maybe[int64] { return types.Maybe[int64]{Value: n, OK: true} }
	rule(t, "runs its steps in order, and keeps the TTL", func(t *testing.T, f fixture) {
		results := cachetest.Must(f.BitField("k",
			types.BitFieldOp{Action: types.BitFieldSet, Bits: 8, Value: 'i'},
			types.BitFieldOp{Action: types.BitFieldIncrBy, Bits: 8, Value: 1},
			types.BitFieldOp{Bits: 3, Offset: 1, Signed: true}))
		assert.Equal(t, []types.Maybe[int64]{number('h'), number('j'), number(-2)}, results)
		f.holds("k", "jello", time.Minute)
	})
	rule(t, "wraps, saturates or fails, and pads in any case", func(t *testing.T, f fixture) {
		for overflow, want := range map[types.Overflow]types.Maybe[int64]{
			types.OverflowWrap: number(-56), types.OverflowSat: number(127), types.OverflowFail: {},
		} {
			op := types.BitFieldOp{Action: types.BitFieldIncrBy, Overflow: overflow, Signed: true, Bits: 8, Value: 200}
			assert.Equal(t, want, cachetest.Must(f.BitField("new", op))[0])
			assert.Equal(t, string([]byte{byte(want.Value)}), cachetest.Must(f.GetDel("new")))
		}
	})
	rule(t, "saturates a negative number upwards only if the field is unsigned", func(_ *testing.T, f fixture) {
		op := types.BitFieldOp{Action: types.BitFieldSet, Overflow: types.OverflowSat, Bits: 8, Value: math.MinInt64}
		signed := op
		signed.Signed, signed.Offset = true, 8
		cachetest.Must(f.BitField("new", op, signed))
		f.holds("new", "\xff\x80", 0)
	})
	rule(t, "reads without creating", func(t *testing.T, f fixture) {
		assert.Equal(t, []int64{0}, cachetest.Must(f.BitFieldRO("none", types.BitFieldOp{Bits: 63, Offset: 1<<32 - 1})))
		f.unchanged()
	})
	rule(t, "changes nothing if any step is refused", func(t *testing.T, f fixture) {
		set := types.BitFieldOp{Action: types.BitFieldSet, Bits: 8}
		for _, bad := range []types.BitFieldOp{
			{}, {Bits: 64}, {Bits: 65, Signed: true}, {Bits: 1, Offset: -1}, {Bits: 1, Action: 3}, {Bits: 1, Overflow: 3},
		} {
			require.ErrorIs(t, errOf(f.BitField("k", set, bad)), seawall.ErrInvalid)
		}
		require.ErrorIs(t, errOf(f.BitFieldRO("k", set)), seawall.ErrInvalid)
		past := types.BitFieldOp{Action: types.BitFieldSet, Bits: 8, Offset: 1<<32 - 1}
		require.ErrorIs(t, errOf(f.BitField("k", set, past)), seawall.ErrTooLarge)
		f.unchanged()
	})
}

func TestBitmapCommandsRefuseOtherTypes(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	cachetest.Must(f.ZAdd("z", types.Z{}))
	for _, err := range []error{
		errOf(f.SetBit("z", 0, true)), errOf(f.GetBit("z", 0)), errOf(f.BitCount("z")), errOf(f.BitPos("z", true, 0)),
		errOf(f.BitOpAnd("k", "p", "z")), errOf(f.BitField("z")), errOf(f.BitFieldRO("z")),
	} {
		assert.ErrorIs(t, err, seawall.ErrWrongType)
	}
	f.holds("k", "hello", time.Minute)
}

func TestABitmapBeyondTheMemoryLimitIsRefused(t *testing.T) {
	f := newFixture(t, seawall.Options{MaxMemory: 16 << 20})
	assert.Error(t, errOf(f.SetBit("k", 1<<32-1, true)))
	f.unchanged()
}

func BenchmarkBitmap(b *testing.B) {
	c := cachetest.Open(b, seawall.Options{})
	for _, key := range []string{"a", "b"} {
		require.NoError(b, c.Set(key, strings.Repeat(key, 1<<20), 0))
	}
	run := func(name string, call func(i int64)) {
		b.Run(name, func(b *testing.B) {
			for i := int64(0); b.Loop(); i++ {
				call(i)
			}
		})
	}
	run("SetBit/small", func(i int64) { _, _ = c.SetBit("small", i%16, i&16 == 0) })
	run("SetBit/large", func(i int64) { _, _ = c.SetBit("large", i*77%(1<<17), i&(1<<17) == 0) })
	run("GetBit", func(i int64) { _, _ = c.GetBit("a", i*77%(1<<17)) })
	run("BitField", func(i int64) {
		_, _ = c.BitField("large", types.BitFieldOp{Action: types.BitFieldIncrBy, Bits: 12, Offset: i % 1024 * 12, Value: 1})
	})
	run("BitCount/1MiB", func(int64) { _, _ = c.BitCount("a") })
	run("BitOpAnd/1MiB", func(int64) { _, _ = c.BitOpAnd("both", "a", "b") })
}
