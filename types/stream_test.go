package types_test

import (
	"errors"
	"fmt"
	"iter"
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

func xid(ms int) types.XID { return types.XID{Ms: uint64(ms)} }

// fillStream gives "s" the entries 1-0 to n-0.
func fillStream(c types.Commands, n int) {
	for i := 1; i <= n; i++ {
		cachetest.Must(c.XAddArgs("s", types.XAddArgs{ID: xid(i)}, "n", fmt.Sprint(i)))
	}
}

// streamTimes returns the first halves of the entries' IDs.
func streamTimes(entries []types.XEntry, err error) (times []int) {
	for _, e := range cachetest.Must(entries, err) {
		times = append(times, int(e.ID.Ms))
	}
	return times
}

func TestXAdd(t *testing.T) {
	rule(t, "takes IDs from the clock, and never goes back", func(t *testing.T, f fixture) {
		now := uint64(f.in(0).UnixMilli())
		assert.Equal(t, types.XID{Ms: now}, cachetest.Must(f.XAdd("s", "a", "1")))
		assert.Equal(t, types.XID{Ms: now, Seq: 1}, cachetest.Must(f.XAdd("s", "a", "1")))
		ahead := types.XAddArgs{ID: types.XID{Ms: now + 5}, AutoSeq: true}
		assert.Equal(t, types.XID{Ms: now + 5}, cachetest.Must(f.XAddArgs("s", ahead, "a", "1")))
		assert.Equal(t, types.XID{Ms: now + 5, Seq: 1}, cachetest.Must(f.XAddArgs("s", ahead, "a", "1")))
		assert.Equal(t, types.XID{Ms: now + 5, Seq: 2}, cachetest.Must(f.XAdd("s", "a", "1")))
		assert.ErrorIs(t, errOf(f.XAddArgs("s", types.XAddArgs{ID: xid(1)}, "a", "1")), seawall.ErrInvalid)
		require.NoError(t, f.XSetID("s", types.XID{Ms: math.MaxUint64, Seq: math.MaxUint64}, types.XSetIDArgs{}))
		assert.ErrorIs(t, errOf(f.XAdd("s", "a", "1")), seawall.ErrInvalid)
	})
	rule(t, "keeps the order of fields, and their repeats", func(t *testing.T, f fixture) {
		fields := []string{"b", "1", "a", "", "b", "\x00"}
		cachetest.Must(f.XAdd("s", fields...))
		cachetest.Must(f.XAdd("s", fields...))
		e := cachetest.Must(f.XRange("s", types.XRangeArgs{}))[1]
		assert.Equal(t, fields, e.Fields)
		assert.Equal(t, "1", e.Get("b"))
		assert.Empty(t, e.Get("1"))
	})
	rule(t, "changes nothing when it fails", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, errOf(f.XAdd("s")), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.XAdd("s", "odd")), seawall.ErrInvalid)
		assert.ErrorIs(t, errOf(f.XAdd("k", "a", "1")), seawall.ErrWrongType)
		assert.ErrorIs(t, errOf(f.XAddArgs("s", types.XAddArgs{NoMkStream: true}, "a", "1")), seawall.ErrNotFound)
		for _, trim := range []types.XTrimArgs{{MaxLen: math.MinInt64}, {MaxLen: 1, MinID: xid(1)}, {MaxLen: 1, All: true}, {Limit: 1}} {
			assert.ErrorIs(t, errOf(f.XAddArgs("s", types.XAddArgs{Trim: trim}, "a", "1")), seawall.ErrInvalid)
		}
		f.unchanged()
	})
}

func TestXID(t *testing.T) {
	id := types.XID{Ms: math.MaxUint64, Seq: 7}
	assert.Equal(t, id, cachetest.Must(types.ParseXID(id.String())))
	assert.Equal(t, xid(5), cachetest.Must(types.ParseXID("5")))
	for _, bad := range []string{"", "-", "1-", "1-2-3", "$", "18446744073709551616"} {
		assert.ErrorIs(t, errOf(types.ParseXID(bad)), seawall.ErrInvalid, bad)
	}
}

func TestStreamRemoval(t *testing.T) {
	for _, c := range []struct {
		args    types.XTrimArgs
		removed int64
	}{
		{types.XTrimArgs{}, 0},
		{types.XTrimArgs{MaxLen: 30}, 220},
		{types.XTrimArgs{MaxLen: 30, Approx: true}, 200},
		{types.XTrimArgs{MaxLen: 30, Approx: true, Limit: 199}, 100},
		{types.XTrimArgs{MinID: xid(150)}, 149},
		{types.XTrimArgs{MinID: xid(150), Approx: true}, 100},
		{types.XTrimArgs{All: true}, 250},
	} {
		rule(t, fmt.Sprintf("trims by %+v", c.args), func(t *testing.T, f fixture) {
			assert.Zero(t, cachetest.Must(f.XTrim("s", c.args)))
			fillStream(f.Commands, 250)
			assert.Equal(t, c.removed, cachetest.Must(f.XTrim("s", c.args)))
			assert.Equal(t, 250-c.removed, cachetest.Must(f.XLen("s")))
			assert.Equal(t, "stream", cachetest.Must(f.Type("s")))
		})
	}
	rule(t, "remembers the IDs that it deleted", func(t *testing.T, f fixture) {
		assert.Zero(t, cachetest.Must(f.XDel("s", xid(1))))
		assert.ErrorIs(t, f.XSetID("s", xid(1), types.XSetIDArgs{}), seawall.ErrNotFound)
		fillStream(f.Commands, 3)
		assert.ErrorIs(t, f.XSetID("s", xid(2), types.XSetIDArgs{}), seawall.ErrInvalid)
		assert.EqualValues(t, 1, cachetest.Must(f.XDel("s", xid(3), xid(3), xid(9))))
		assert.ErrorIs(t, f.XSetID("s", xid(2), types.XSetIDArgs{}), seawall.ErrInvalid)
		assert.ErrorIs(t, f.XSetID("s", xid(9), types.XSetIDArgs{EntriesAdded: types.Maybe[int64]{Value: 1, OK: true}}), seawall.ErrInvalid)
		want := types.XInfo{Length: 2, Chunks: 1, FirstID: xid(1), LastID: xid(3), MaxDeletedID: xid(3), EntriesAdded: 3}
		assert.Equal(t, want, cachetest.Must(f.XInfoStream("s")).XInfo)
	})
}

func TestXRange(t *testing.T) {
	rule(t, "selects by bounds and count", func(t *testing.T, f fixture) {
		assert.Empty(t, cachetest.Must(f.XRange("s", types.XRangeArgs{})))
		fillStream(f.Commands, 5)
		args := types.XRangeArgs{Start: xid(1).Exclusive(), End: xid(4).Inclusive(), Count: math.MaxInt64}
		assert.Equal(t, []int{2, 3, 4}, streamTimes(f.XRange("s", args)))
		args.Count = 2
		assert.Equal(t, []int{4, 3}, streamTimes(f.XRevRange("s", args)))
		assert.Empty(t, streamTimes(f.XRange("s", types.XRangeArgs{End: xid(0).Exclusive()})))
		assert.ErrorIs(t, errOf(f.XRange("s", types.XRangeArgs{Count: math.MinInt64})), seawall.ErrInvalid)
	})
	rule(t, "iterates while the stream changes", func(t *testing.T, f fixture) {
		fillStream(f.Commands, 450)
		drain := func(all iter.Seq2[types.XEntry, error]) (n int) {
			for e, err := range all {
				require.NoError(t, err)
				n += int(cachetest.Must(f.XDel("s", e.ID)))
			}
			return n
		}
		assert.Equal(t, 200, drain(f.XRevRangeAll("s", types.XRangeArgs{Count: 200})))
		assert.Equal(t, xid(250), cachetest.Must(f.XInfoStream("s")).Last.Value.ID)
		assert.Equal(t, 250, drain(f.XRangeAll("s", types.XRangeArgs{})))
		for _, err := range f.XRangeAll("k", types.XRangeArgs{}) {
			assert.ErrorIs(t, err, seawall.ErrWrongType)
		}
	})
}

func TestStreamRollsBack(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	fillStream(f.Commands, 250)
	require.NoError(t, f.XGroupCreate("s", "g", types.XGroupStart{}))
	streamTake(f.Commands, "ann", 120)
	before, failure := cachetest.Must(f.XInfoStreamFull("s", 0)), errors.New("no")
	f.clock.Advance(time.Second)
	var seen string
	assert.Equal(t, failure, f.Update([]string{"s"}, func(tx *seawall.Tx) error {
		cachetest.Must(tx.XAdd("s", "n", "undone"))
		seen = cachetest.Must(tx.XInfoStream("s")).Last.Value.Get("n")
		streamTake(tx.Commands, "bo", 10)
		cachetest.Must(tx.XTrim("s", types.XTrimArgs{MaxLen: 140}))
		cachetest.Must(tx.XAutoClaim("s", types.XAutoClaimArgs{Group: "g", Consumer: "bo", Count: 115}))
		cachetest.Must(tx.XGroupDelConsumer("s", "g", "ann"))
		cachetest.Must(tx.XGroupDestroy("s", "g"))
		return failure
	}))
	after := cachetest.Must(f.XInfoStreamFull("s", 0))
	assert.Equal(t, before.XInfo, after.XInfo)
	assert.Equal(t, before.Entries, after.Entries)
	assert.Equal(t, before.Groups[0].XGroup, after.Groups[0].XGroup)
	assert.Equal(t, before.Groups[0].Members[0].SeenAt, after.Groups[0].Members[0].SeenAt)
	cachetest.Must(f.XAdd("s", "n", strings.Repeat("x", len(seen))))
	assert.Equal(t, "undone", seen, "a string that was given out never changes")
}

func BenchmarkStream(b *testing.B) {
	const length = 100_000
	capped := types.XAddArgs{Trim: types.XTrimArgs{MaxLen: length}}
	for name, op := range map[string]func(c types.Commands, i int){
		"XAdd":       func(c types.Commands, _ int) { cachetest.Must(c.XAdd("s", "n", "value")) },
		"XAddMaxLen": func(c types.Commands, _ int) { cachetest.Must(c.XAddArgs("s", capped, "n", "value")) },
		"XLen":       func(c types.Commands, _ int) { cachetest.Must(c.XLen("s")) },
		"XRangeSeek": func(c types.Commands, i int) {
			cachetest.Must(c.XRange("s", types.XRangeArgs{Start: xid(i * 7919 % length).Inclusive(), Count: 1}))
		},
		"XRangeFirst": func(c types.Commands, _ int) { cachetest.Must(c.XRange("s", types.XRangeArgs{Count: 1})) },
		"XRange10":    func(c types.Commands, _ int) { cachetest.Must(c.XRange("s", types.XRangeArgs{Count: 10})) },
		"AddReadAck": func(c types.Commands, _ int) {
			id := cachetest.Must(c.XAddArgs("s", capped, "n", "value"))
			cachetest.Must(c.XReadGroup(types.XReadGroupArgs{Group: "g", Consumer: "c", Count: 1}, types.XFrom{Key: "s", New: true}))
			cachetest.Must(c.XAck("s", "g", id))
		},
	} {
		b.Run(name, func(b *testing.B) {
			c := cachetest.Open(b, seawall.Options{}).Commands
			fillStream(c, length)
			require.NoError(b, c.XGroupCreate("s", "g", types.XGroupStart{New: true}))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				op(c, i%length)
			}
		})
	}
}
