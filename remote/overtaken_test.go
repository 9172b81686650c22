package remote_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

// An overruling tells a fleet that an id has version 2.
type overruling func(ctx context.Context, in instance, id int) error

var overrulings = map[string]overruling{
	"Invalidate": func(ctx context.Context, in instance, id int) error { return in.Invalidate(ctx, id) },
	"MarkStale":  func(ctx context.Context, in instance, id int) error { return in.MarkStale(ctx, id) },
	"Clear":      func(ctx context.Context, in instance, _ int) error { return in.Clear(ctx) },
	"tag":        func(ctx context.Context, in instance, _ int) error { return guard.InvalidateTags(ctx, in.cache, "all") },
	"Set":        func(ctx context.Context, in instance, id int) error { return in.Set(ctx, id, 2) },
	"Write": func(ctx context.Context, in instance, id int) error {
		return in.Write(ctx, id, func(context.Context) error { return nil })
	},
}

// allRead asserts that each instance answers with version 2, and at once.
func (s *sandbox) allRead(id int, fleet ...instance) {
	s.Helper()
	began := time.Now()
	for i, in := range fleet {
		synctest.Wait()
		version, err := in.Get(s.ctx, id)
		assert.NoError(s, err)
		assert.Equal(s, 2, version, "instance %d", i)
	}
	assert.Zero(s, time.Since(began), "the wait")
}

func TestAnOvertakenLoadIsKeptNowhere(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		a, b := s.pair(config)
		for id, writer := range map[int]instance{1: a, 2: b, 101: a, 102: b} { // the last two are not found at first
			finish := s.hold(a, id)
			s.put(id, 2)
			s.must(overrule(s.ctx, writer, id))
			_, _ = finish() // it began before, so either answer is right
			s.allRead(id, s.join(config), a, b)
		}
	})
}

func TestAnOvertakenLoadIsKeptNowhereAlthoughItsInstanceHasNotHeard(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		client, stall := s.stalling(true)
		a, b := s.joinWith(client, config), s.join(config)
		finish, resume := s.hold(a, 1), stall()
		s.put(1, 2)
		s.must(overrule(s.ctx, b, 1))
		assert.Equal(s, 1, cachetest.Must(finish()))
		assert.Zero(s, a.tier.Stats().Received)
		s.allRead(1, s.join(config), b)
		resume()
		s.allRead(1, a)
	})
}

func TestNoInstanceWaitsForTheLeaseOfAnOvertakenLoad(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		a, b := s.pair(config)
		for i, first := range []instance{a, b, s.join(config)} {
			if first == a && s.Name() == t.Name()+"/tag" {
				continue // a load's tags are known only when it ends, so a read on its own instance joins it, with or without a tier
			}
			id := i + 1
			finish := s.hold(a, id)
			s.put(id, 2)
			s.must(overrule(s.ctx, b, id))
			s.allRead(id, first)
			assert.Equal(s, 1, cachetest.Must(finish()))
			loads := int(s.loads.Load())
			s.allRead(id, s.join(config), a, b)
			s.loaded(loads)
		}
	})
}

func TestAReadBetweenTheLocalAndTheSharedDeleteDoesNotBringTheOldValueBack(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		client, stall := s.stalling(true)
		a, b := s.joinWith(client, config), s.join(config)
		s.reads(a, 1, 1, guard.FromSource)
		s.put(1, 2)
		resume := stall()
		var writing sync.WaitGroup
		writing.Go(func() { assert.NoError(s, overrule(s.ctx, a, 1)) })
		s.reads(b, 1, 1, guard.FromTier)
		s.allRead(1, a)
		resume()
		writing.Wait()
		s.allRead(1, a, b, s.join(config))
	})
}

func TestAnEntryThatIsInvalidatedOnItsWayFromRedisIsNotKept(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		client, stall := s.stalling(false)
		a, b := s.joinWith(client, config), s.join(config)
		s.reads(b, 1, 1, guard.FromSource)
		resume := stall()
		var reading sync.WaitGroup
		reading.Go(func() { cachetest.Must(a.Get(s.ctx, 1)) })
		synctest.Wait()
		s.put(1, 2)
		s.must(overrule(s.ctx, b, 1))
		resume()
		reading.Wait()
		s.allRead(1, a, b)
	})
}

func TestATagSparesTheSharedValuesOfOtherTags(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{Tags: func(id, _ int) []string { return []string{"even", "odd"}[id%2:][:1] }})
		s.reads(a, 1, 1, guard.FromSource)
		s.reads(a, 2, 1, guard.FromSource)
		s.must(guard.InvalidateTags(s.ctx, a.cache, "odd"))
		s.reads(b, 1, 1, guard.FromSource)
		s.reads(b, 2, 1, guard.FromTier)
	})
}

func TestConcurrentSetsOnOneInstanceLeaveTheFleetWithOneValue(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{})
		for _, id := range upTo(20) {
			var writing sync.WaitGroup
			for _, version := range upTo(4) {
				writing.Go(func() { assert.NoError(s, a.Set(s.ctx, id, version)) })
			}
			writing.Wait()
			s.reads(b, id, cachetest.Must(a.Get(s.ctx, id)), guard.FromTier)
		}
	})
}

// overtakeASet has an instance Set version 1 and then invalidate it, both in one batch.
func (s *sandbox) overtakeASet(overrule overruling, taps ...pipelineTap) {
	client, stall := s.stalling(true)
	for _, tap := range taps {
		client.AddHook(tap)
	}
	a, b := s.joinWith(client, rowConfig{Tags: tagAll}), s.join(rowConfig{Tags: tagAll})
	resume := stall()
	time.Sleep(time.Second) // a heartbeat is held up
	go func() { assert.NoError(s, a.Set(s.ctx, 1, 1)) }()
	s.reads(a, 1, 1, guard.FromCache)
	s.put(1, 2)
	go func() { assert.NoError(s, overrule(s.ctx, a, 1)) }()
	synctest.Wait()
	resume()
	s.allRead(1, b, a)
}

func TestAnOvertakenSetIsKeptNowhere(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) { s.overtakeASet(overrule) })
}

func TestASetThatAnotherInstanceOvertakesIsKeptNowhere(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll}
		client, stall := s.stalling(true)
		a, b := s.joinWith(client, config), s.join(config)
		resume := stall()
		go func() { assert.NoError(s, a.Set(s.ctx, 1, 1)) }()
		s.reads(a, 1, 1, guard.FromCache)
		s.put(1, 2)
		s.must(overrule(s.ctx, b, 1))
		resume()
		s.allRead(1, b, a, s.join(config))
	})
}

// A Cluster client that learns of a new primary midway sends one key's commands in two pipelines.
func TestAnOvertakenSetIsKeptNowhereInWhateverOrderABatchArrives(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		s.overtakeASet(overrule, func(commands []redis.Cmder, send func() error) error {
			slices.Reverse(commands)
			return send()
		})
	})
}

func TestASetThatFailsSharesNothing(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{})
		s.must(a.Close())
		assert.ErrorIs(s, a.Set(s.ctx, 1, 9), guard.ErrClosed)
		s.reads(b, 1, 1, guard.FromSource)
	})
}

func TestWhatAnyInstanceLoadsWithinTheLagEndsWithIt(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		config := rowConfig{Tags: tagAll, Lag: time.Second, Refresh: guard.Off}
		a, b := s.pair(config)
		time.Sleep(config.Lag)
		s.must(overrule(s.ctx, a, 1))
		time.Sleep(config.Lag / 2)
		cachetest.Must(b.Get(s.ctx, 1))
		late := s.join(config)
		cachetest.Must(late.Get(s.ctx, 1))
		s.put(1, 2) // the replica catches up
		time.Sleep(config.Lag / 2)
		s.allRead(1, b, a, late)
	})
}

func TestAnInstanceThatStartsWithinALagRespectsIt(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		config := rowConfig{Lag: time.Second}
		a := s.join(config)
		time.Sleep(config.Lag)
		s.must(a.Invalidate(s.ctx, 1))
		late := s.join(config)
		s.reads(late, 1, 1, guard.FromSource)
		s.put(1, 2)
		time.Sleep(config.Lag)
		s.allRead(1, s.join(rowConfig{}), a, late)
	})
}

func TestAnInstanceThatStartsWithinALagDoesNotLengthenItForOthers(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		config := rowConfig{Lag: time.Second, Refresh: guard.Off}
		a := s.join(config)
		time.Sleep(config.Lag)
		s.must(a.Invalidate(s.ctx, 1))
		time.Sleep(config.Lag / 2)
		s.reads(s.join(config), 1, 1, guard.FromSource)
		s.put(1, 2)
		time.Sleep(config.Lag / 2)
		s.allRead(1, a)
	})
}

func TestANewRowPassesEveryInstancesFilter(t *testing.T) {
	inSandboxes(t, overrulings, func(s *sandbox, overrule overruling) {
		a, b := s.pair(rowConfig{Tags: tagAll, Bloom: guard.Bloom[int]{Keys: s.ids}})
		s.put(200, 2)
		assert.False(s, b.finds(s.T, 200))
		s.must(overrule(s.ctx, a, 200))
		assert.Equal(s, s.Name() != t.Name()+"/tag", b.finds(s.T, 200), "a tag names no new row")
	})
}

func TestLoadersAndCachesOnOneTierHearOnlyWhatConcernsThem(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		tier, config := s.newTier(), rowConfig{Tags: tagAll}
		a, b := s.joinOn(s.newCache(seawall.Options{}), tier, config), s.joinOn(s.newCache(seawall.Options{}), tier, config)
		other := s.joinOn(b.cache, tier, rowConfig{Name: "other", Tags: tagAll})
		s.reads(a, 1, 1, guard.FromSource)
		s.reads(b, 1, 1, guard.FromTier)
		s.reads(other, 1, 1, guard.FromSource)

		s.put(1, 2)
		s.must(a.Invalidate(s.ctx, 1))
		s.reads(b, 1, 2, guard.FromSource)
		s.must(a.Clear(s.ctx))
		s.reads(b, 1, 2, guard.FromSource)
		s.reads(other, 1, 1, guard.FromCache)

		s.must(b.Close())
		s.must(guard.InvalidateTags(s.ctx, a.cache, "all"))
		s.reads(other, 1, 2, guard.FromSource)
	})
}
