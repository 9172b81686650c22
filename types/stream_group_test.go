package types_test

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// streamTake reads new entries of "s" in group "g".
func streamTake(c types.Commands, consumer string, count int64) []int {
	streams := cachetest.Must(c.XReadGroup(types.XReadGroupArgs{Group: "g", Consumer: consumer, Count: count}, types.XFrom{Key: "s", New: true}))
	if len(streams) == 0 {
		return nil
	}
	return streamTimes(streams[0].Entries, nil)
}

// streamRule runs a subtest in which "s" has five entries, of which ann took the first three a second ago.
func streamRule(t *testing.T, name string, test func(*testing.T, fixture)) {
	rule(t, name, func(t *testing.T, f fixture) {
		fillStream(f.Commands, 5)
		require.NoError(t, f.XGroupCreate("s", "g", types.XGroupStart{}))
		require.Equal(t, []int{1, 2, 3}, streamTake(f.Commands, "ann", 3))
		f.clock.Advance(time.Second)
		test(t, f)
	})
}

func TestStreamGroups(t *testing.T) {
	streamRule(t, "deliver each entry once, and track the lag", func(t *testing.T, f fixture) {
		known := func(n int64) types.Maybe[int64] { return types.Maybe[int64]{Value: n, OK: true} }
		want := types.XGroup{Name: "g", Consumers: 1, Pending: 3, LastDeliveredID: xid(3), EntriesRead: known(3), Lag: known(2)}
		assert.Equal(t, []types.XGroup{want}, cachetest.Must(f.XInfoGroups("s")))
		cachetest.Must(f.XDel("s", xid(4)))
		assert.False(t, cachetest.Must(f.XInfoGroups("s"))[0].Lag.OK)
		assert.Equal(t, []int{5}, streamTake(f.Commands, "bo", 0))
		assert.Empty(t, streamTake(f.Commands, "bo", 0))
		assert.Equal(t, known(0), cachetest.Must(f.XInfoGroups("s"))[0].Lag)
	})
	streamRule(t, "deliver pending entries again until they are acknowledged", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 1, cachetest.Must(f.XAck("s", "g", xid(1), xid(1), xid(5))))
		cachetest.Must(f.XDel("s", xid(2)))
		streams := cachetest.Must(f.XReadGroup(types.XReadGroupArgs{Group: "g", Consumer: "ann"}, types.XFrom{Key: "s"}))
		assert.Equal(t, []types.XEntry{{ID: xid(2)}, {ID: xid(3), Fields: []string{"n", "3"}}}, streams[0].Entries)
		pending := cachetest.Must(f.XPendingExt("s", "g", types.XPendingArgs{}))
		assert.Equal(t, []int64{1, 2}, []int64{pending[0].Deliveries, pending[1].Deliveries})
		assert.Equal(t, pending[:1], cachetest.Must(f.XPendingExt("s", "g", types.XPendingArgs{MinIdle: time.Second})))
	})
	streamRule(t, "read several streams or none", func(t *testing.T, f fixture) {
		args := types.XReadGroupArgs{Group: "g", Consumer: "bo"}
		assert.ErrorIs(t, errOf(f.XReadGroup(args, types.XFrom{Key: "s", New: true}, types.XFrom{Key: "missing"})), types.ErrNoGroup)
		assert.Len(t, cachetest.Must(f.XInfoConsumers("s", "g")), 1)
		assert.Equal(t, []int{4, 5}, streamTake(f.Commands, "bo", 0))
	})
	streamRule(t, "lose a consumer with its pending entries", func(t *testing.T, f fixture) {
		assert.False(t, cachetest.Must(f.XGroupCreateConsumer("s", "g", "ann")))
		assert.EqualValues(t, 3, cachetest.Must(f.XGroupDelConsumer("s", "g", "ann")))
		assert.Zero(t, cachetest.Must(f.XPending("s", "g")))
	})
	streamRule(t, "say what is missing", func(t *testing.T, f fixture) {
		assert.ErrorIs(t, f.XGroupCreate("s", "g", types.XGroupStart{}), types.ErrGroupExists)
		for _, err := range []error{
			f.XGroupCreate("missing", "g", types.XGroupStart{}), errOf(f.XGroupDestroy("missing", "g")), errOf(f.XInfoStream("missing")),
			errOf(f.XInfoStreamFull("missing", 0)), errOf(f.XInfoGroups("missing")),
		} {
			assert.ErrorIs(t, err, seawall.ErrNotFound)
		}
		for _, key := range []string{"s", "missing"} {
			assert.Zero(t, cachetest.Must(f.XAck(key, "h", xid(1))))
			for _, err := range []error{
				f.XGroupSetID(key, "h", types.XGroupStart{}), errOf(f.XGroupCreateConsumer(key, "h", "c")), errOf(f.XGroupDelConsumer(key, "h", "c")),
				errOf(f.XPending(key, "h")), errOf(f.XPendingExt(key, "h", types.XPendingArgs{})), errOf(f.XInfoConsumers(key, "h")),
				errOf(f.XClaim(key, types.XClaimArgs{Group: "h"})), errOf(f.XAutoClaim(key, types.XAutoClaimArgs{Group: "h"})),
			} {
				assert.ErrorIs(t, err, types.ErrNoGroup)
			}
		}
	})
}

func TestStreamClaims(t *testing.T) {
	streamRule(t, "take only what has been idle", func(t *testing.T, f fixture) {
		args := types.XClaimArgs{Group: "g", Consumer: "bo", MinIdle: time.Second}
		assert.Equal(t, []int{1}, streamTimes(f.XClaim("s", args, xid(1), xid(1), xid(5))))
		args.Force = true
		assert.Equal(t, []int{5}, streamTimes(f.XClaim("s", args, xid(1), xid(5), xid(6))))
		summary := cachetest.Must(f.XPending("s", "g"))
		assert.Equal(t, []int64{4, 2, 2}, []int64{summary.Count, summary.Consumers[0].Pending, summary.Consumers[1].Pending})
	})
	streamRule(t, "walk the pending entries, and drop the deleted", func(t *testing.T, f fixture) {
		cachetest.Must(f.XDel("s", xid(1)))
		args := types.XAutoClaimArgs{Group: "g", Consumer: "bo", Count: 2, JustID: true}
		want := types.XAutoClaimResult{Entries: []types.XEntry{{ID: xid(2)}}, Deleted: []types.XID{xid(1)}, Next: xid(3)}
		assert.Equal(t, want, cachetest.Must(f.XAutoClaim("s", args)))
		args.Start, args.Count = want.Next, math.MaxInt64
		assert.Equal(t, types.XAutoClaimResult{Entries: []types.XEntry{{ID: xid(3)}}}, cachetest.Must(f.XAutoClaim("s", args)))
	})
}

func TestFullQueueDrains(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 256 << 10})
	require.NoError(t, c.XGroupCreateMkStream("s", "g", types.XGroupStart{}))
	var err error
	for err == nil {
		_, err = c.XAdd("s", "job", "some work to do")
	}
	require.ErrorIs(t, err, seawall.ErrOutOfMemory)
	args, from := types.XReadGroupArgs{Group: "g", Consumer: "ann"}, types.XFrom{Key: "s", New: true}
	require.Len(t, streamTake(c.Commands, "ann", 0), 1)
	require.ErrorIs(t, errOf(c.XReadGroup(args, from)), seawall.ErrOutOfMemory)
	first := cachetest.Must(c.XPending("s", "g")).First
	cachetest.Must(c.XAck("s", "g", first))
	cachetest.Must(c.XDel("s", first))
	for cachetest.Must(c.XLen("s")) > 0 {
		entries := cachetest.Must(c.XReadGroup(args, from))[0].Entries
		for _, e := range entries {
			cachetest.Must(c.XAck("s", "g", e.ID))
			cachetest.Must(c.XDel("s", e.ID))
		}
	}
}

// streamWaiter starts a blocking read, and returns where its outcome will be.
func streamWaiter(read func() ([]types.XStream, error)) (times *[]int, err *error) {
	times, err = new([]int), new(error)
	go func() {
		var streams []types.XStream
		if streams, *err = read(); *err == nil {
			*times = streamTimes(streams[0].Entries, nil)
		}
	}()
	synctest.Wait()
	return times, err
}

func TestStreamBlockingReads(t *testing.T) {
	fresh := types.XFrom{Key: "s", New: true}
	inGroup := func(ctx context.Context, c *seawall.Cache) func() ([]types.XStream, error) {
		return func() ([]types.XStream, error) {
			return c.XReadGroupBlock(ctx, types.XReadGroupArgs{Group: "g", Consumer: "c"}, fresh)
		}
	}
	run := func(name string, test func(*testing.T, *seawall.Cache)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := cachetest.Open(t, seawall.Options{})
				fillStream(c.Commands, 1)
				require.NoError(t, c.XGroupCreate("s", "g", types.XGroupStart{New: true}))
				test(t, c)
			})
		})
	}
	run("give every reader what is new, and a group's first waiter", func(t *testing.T, c *seawall.Cache) {
		plain := func() ([]types.XStream, error) {
			return c.XReadBlock(t.Context(), 0, types.XFrom{Key: "missing"}, fresh)
		}
		a, _ := streamWaiter(plain)
		first, _ := streamWaiter(inGroup(t.Context(), c))
		second, _ := streamWaiter(inGroup(t.Context(), c))
		b, _ := streamWaiter(plain)
		for ms := 2; ms <= 3; ms++ {
			cachetest.Must(c.XAddArgs("s", types.XAddArgs{ID: xid(ms)}, "a", "1"))
		}
		synctest.Wait()
		assert.Equal(t, [][]int{{2}, {2}, {2}, {3}}, [][]int{*a, *b, *first, *second})
	})
	run("end with the context", func(t *testing.T, c *seawall.Cache) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.ErrorIs(t, errOf(inGroup(ctx, c)()), context.DeadlineExceeded)
	})
	for name, end := range map[string]struct {
		do   func(*seawall.Cache) error
		want error
	}{
		"is deleted":      {func(c *seawall.Cache) error { return errOf(c.Del("s")) }, types.ErrNoGroup},
		"loses the group": {func(c *seawall.Cache) error { return errOf(c.XGroupDestroy("s", "g")) }, types.ErrNoGroup},
		"is overwritten":  {func(c *seawall.Cache) error { return c.Set("s", "v", 0) }, seawall.ErrWrongType},
	} {
		run("fail in a group when the key "+name, func(t *testing.T, c *seawall.Cache) {
			_, err := streamWaiter(inGroup(t.Context(), c))
			require.NoError(t, end.do(c))
			synctest.Wait()
			assert.ErrorIs(t, *err, end.want)
		})
	}
}
