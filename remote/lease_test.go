package remote_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
	"github.com/seawall/seawall/remote"
)

// stampede has every instance read the ids at once: singly, and together in both orders.
func stampede(t *testing.T, ids []int, fleet ...instance) {
	var reading sync.WaitGroup
	defer reading.Wait()
	want, backwards := map[int]int{}, slices.Clone(ids)
	for _, id := range ids {
		want[id] = 1
	}
	slices.Reverse(backwards)
	for i, in := range fleet {
		reading.Go(func() {
			got, err := in.GetMany(t.Context(), [][]int{ids, backwards}[i%2])
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
		for _, id := range ids {
			reading.Go(func() { assert.Equal(t, 1, cachetest.Must(in.Get(t.Context(), id))) })
		}
	}
}

func TestAStampedeLoadsEachKeyOnceForTheFleet(t *testing.T) {
	inSandboxes(t, map[string]func(*sandbox) rowConfig{
		"Load":      func(*sandbox) rowConfig { return rowConfig{} },
		"LoadMany":  func(s *sandbox) rowConfig { return rowConfig{LoadMany: s.loadRows, MaxBatch: 7} },
		"BatchWait": func(s *sandbox) rowConfig { return rowConfig{LoadMany: s.loadRows, BatchWait: time.Millisecond} },
	}, func(s *sandbox, config func(*sandbox) rowConfig) {
		s.slowBy(5 * time.Millisecond)
		began := time.Now()
		stampede(s.T, upTo(20), s.join(config(s)), s.join(config(s)), s.join(config(s)))
		s.loaded(20)
		assert.Less(s, time.Since(began), defaultLease/10)
	})
	redistest.Engines(t, func(t *testing.T, e redistest.Engine) {
		var (
			source table
			fleet  []instance
		)
		for _, id := range upTo(100) {
			source.put(id, 1)
		}
		server := e.Single(t)
		for range 3 {
			in := newInstance(t, server.NewClient(), remote.Options{Lease: ample}, rowConfig{Load: source.load})
			in.until(t, inTouch)
			fleet = append(fleet, in)
		}
		stampede(t, upTo(100), fleet...)
		assert.EqualValues(t, 100, source.loads.Load())
	})
}

func TestBatchesThatEachHoldALeaseOfTheOtherDoNotWaitForEachOther(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		s.slowBy(10 * time.Millisecond)
		began := time.Now()
		var reading sync.WaitGroup
		for _, ids := range [][]int{{1, 2, 3}, {5, 4, 3, 2}, {6, 5, 1}} {
			in := s.join(rowConfig{LoadMany: s.loadRows})
			reading.Go(func() { assert.Len(s, cachetest.Must(in.GetMany(s.ctx, ids)), len(ids)) })
		}
		reading.Wait()
		s.loaded(6)
		assert.Less(s, time.Since(began), 20*time.Millisecond)
	})
}

// nesting returns an instance whose load of an id first reads the id that it needs, if any.
func (s *sandbox) nesting(needs map[int]int) (in instance) {
	in = s.join(rowConfig{Load: func(ctx context.Context, id int) (int, error) {
		time.Sleep(time.Millisecond)
		if needs[id] != 0 {
			if _, err := in.Get(ctx, needs[id]); err != nil {
				return 0, err
			}
		}
		return s.loadOne(ctx, id)
	}})
	return in
}

func TestNestedLoadsRunOnceForTheFleet(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		needs := map[int]int{1: 2, 2: 3, 4: 3}
		stampede(s.T, upTo(4), s.nesting(needs), s.nesting(needs))
		s.loaded(4)
	})
}

func TestLoadsThatNeedEachOtherOnTwoInstancesEndWithACycle(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		var reading sync.WaitGroup
		for _, id := range upTo(2) {
			in := s.nesting(map[int]int{1: 2, 2: 1})
			reading.Go(func() {
				_, err := in.Get(s.ctx, id)
				assert.ErrorIs(s, err, guard.ErrCycle)
			})
		}
		reading.Wait()
	})
}

func TestALongLoadKeepsItsLease(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{})
		finish := s.hold(a, 1)
		time.AfterFunc(3*defaultLease, func() { cachetest.Must(finish()) })
		assert.Equal(s, guard.FromTier, cachetest.Must(b.Lookup(s.ctx, 1)).Origin)
		s.loaded(1)
	})
}

func TestAWaiterKeepsHalfOfItsTimeoutToLoadByItself(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.join(rowConfig{}), s.join(rowConfig{Timeout: time.Second})
		s.hold(a, 1)
		assert.Equal(s, guard.FromSource, cachetest.Must(b.Lookup(s.ctx, 1)).Origin)
	})
}

func TestAnotherInstanceTakesOverWithinTheLeaseOfOneThatDied(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		client := s.client()
		a, b := s.joinWith(client, rowConfig{}), s.join(rowConfig{})
		s.hold(a, 1)
		s.must(client.Close())
		died := time.Now()
		assert.Equal(s, guard.FromSource, cachetest.Must(b.Lookup(s.ctx, 1)).Origin)
		assert.Equal(s, defaultLease, time.Since(died).Truncate(time.Millisecond))
		s.reads(s.join(rowConfig{}), 1, 1, guard.FromTier)
	})
}

func TestALoadThatLostItsLeaseDoesNotWriteBack(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{})
		finish := s.hold(a, 1)
		s.server.Advance(defaultLease)
		s.put(1, 2)
		s.reads(b, 1, 2, guard.FromSource)
		cachetest.Must(finish())
		s.reads(s.join(rowConfig{}), 1, 2, guard.FromTier)
	})
}

func TestALoadWithoutAValueReleasesItsLease(t *testing.T) {
	inSandboxes(t, map[string]rowConfig{
		"error":     {Load: func(context.Context, int) (int, error) { return 0, errSourceDown }},
		"permanent": {Load: func(context.Context, int) (int, error) { return 0, guard.Permanent(errSourceDown) }},
		"panic":     {Load: func(context.Context, int) (int, error) { panic("no") }},
		"timeout": {Timeout: time.Second, Load: func(ctx context.Context, _ int) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}},
	}, func(s *sandbox, config rowConfig) {
		_, err := s.join(config).Get(s.ctx, 1)
		assert.Error(s, err)
		s.reads(s.join(rowConfig{}), 1, 1, guard.FromSource)
	})
}

func TestASilentRedisLeavesTheSourcePartOfTimeoutAndItsLateLeaseIsReleased(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		client, stall := s.stalling(false)
		a, b := s.joinWith(client, rowConfig{Timeout: 100 * time.Millisecond}), s.join(rowConfig{})
		s.reads(a, 2, 1, guard.FromSource) // Redis has the script from now on
		resume := stall()
		s.readsAfter(25*time.Millisecond, a, 1, 1, guard.FromSource)
		resume()
		s.reads(b, 1, 1, guard.FromSource)
	})
}

func TestAKeyThatTheTierHasDoesNotWaitForTheRestOfItsBatch(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{LoadMany: s.loadRows, BatchWait: time.Millisecond})
		cachetest.Must(a.GetMany(s.ctx, upTo(2)))
		s.hold(b, 3)
		s.readsAfter(time.Millisecond, b, 1, 1, guard.FromTier)

		s.slowBy(time.Minute)
		ctx, cancel := context.WithTimeout(s.ctx, time.Second)
		defer cancel()
		got, err := b.GetMany(ctx, []int{2, 4})
		assert.Equal(s, map[int]int{2: 1}, got)
		assert.Equal(s, &guard.BatchError[int]{Failed: map[int]error{4: context.DeadlineExceeded}}, err)
	})
}

func TestRefreshingAheadLoadsOnceForTheFleet(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{TTL: time.Second})
		c := s.join(rowConfig{TTL: time.Second})
		stampede(s.T, upTo(1), a, b, c)
		time.Sleep(850 * time.Millisecond)
		s.put(1, 2)
		s.slowBy(10 * time.Millisecond)
		s.reads(a, 1, 1, guard.FromCache)
		s.reads(b, 1, 1, guard.FromCache) // during the refresh
		time.Sleep(50 * time.Millisecond)
		s.reads(c, 1, 1, guard.FromCache) // after it
		for _, in := range []instance{a, b, c} {
			s.reads(in, 1, 2, guard.FromCache)
		}
		s.loaded(2)
	})
}

func TestPinnedKeysAreReloadedOnceForTheFleet(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{TTL: time.Second, LoadMany: s.loadRows})
		s.must(a.Pin(s.ctx, 1, 2))
		s.must(b.Pin(s.ctx, 2, 1))
		s.loaded(2)
		s.slowBy(10 * time.Millisecond)
		s.put(1, 2)
		time.Sleep(time.Second)
		s.reads(a, 1, 2, guard.FromCache)
		s.reads(b, 1, 2, guard.FromCache)
		s.loaded(4)

		s.put(1, 3)
		s.must(a.Invalidate(s.ctx, 1))
		time.Sleep(50 * time.Millisecond)
		s.reads(a, 1, 3, guard.FromCache)
		s.reads(b, 1, 3, guard.FromCache)
		assert.LessOrEqual(s, s.loads.Load(), int64(6), "the writer's reload may begin before the fleet has heard")
	})
}

func TestInstancesWarmFromEachOther(t *testing.T) {
	inSandboxes(t, map[string]bool{"Load": false, "LoadMany": true}, func(s *sandbox, many bool) {
		var config rowConfig
		if many {
			config.LoadMany, config.MaxBatch = s.loadRows, 30
		}
		s.slowBy(time.Millisecond)
		var warming sync.WaitGroup
		a, b := s.pair(config)
		for _, in := range []instance{a, b} {
			warming.Go(func() { assert.NoError(s, in.Warm(s.ctx, s.ids(s.ctx), guard.WarmOptions{})) })
		}
		warming.Wait()
		synctest.Wait()
		assert.Equal(s, []int{100, 100}, []int{a.Stats().Entries, b.Stats().Entries})
		s.loaded(100)
	})
}
