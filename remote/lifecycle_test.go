package remote_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/remote"
)

// everyOrder returns the permutations of some words, by name.
func everyOrder(words ...string) map[string][]string {
	orders := map[string][]string{}
	if len(words) == 0 {
		orders[""] = nil
	}
	for i, first := range words {
		for _, rest := range everyOrder(append(words[:i:i], words[i+1:]...)...) {
			order := append([]string{first}, rest...)
			orders[strings.Join(order, ",")] = order
		}
	}
	return orders
}

func TestClosingInAnyOrderEndsEveryLoadAndGoroutine(t *testing.T) {
	inSandboxes(t, everyOrder("loader", "cache", "tier", "client"), func(s *sandbox, order []string) {
		client, config := s.client(), rowConfig{LoadMany: s.loadRows}
		a, b := s.joinWith(client, config), s.join(config)
		s.hold(b, 1)
		s.slowBy(time.Minute)
		var reading sync.WaitGroup
		for _, ids := range [][]int{{1}, {2}, {1, 2, 3}} { // one waits for a lease, one has a lease, one does both
			reading.Go(func() {
				_, err := a.GetMany(s.ctx, ids)
				assert.ErrorIs(s, err, guard.ErrClosed)
			})
			synctest.Wait()
		}
		parts := map[string]io.Closer{"loader": a, "cache": a.cache, "tier": a.tier, "client": client}
		for _, name := range order {
			assert.NoError(s, parts[name].Close(), name)
		}
		reading.Wait()
		if s.slowBy(0); order[0] == "tier" || order[3] == "client" {
			s.reads(b, 2, 1, guard.FromSource)
		}
	})
}

func TestALoaderOutlivesItsTier(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a := s.join(rowConfig{})
		s.reads(a, 1, 1, guard.FromSource)
		s.must(a.tier.Close())
		s.put(1, 2)
		assert.ErrorIs(s, a.Invalidate(s.ctx, 1), guard.ErrNotPropagated)
		s.reads(a, 1, 2, guard.FromSource)
		assert.ErrorIs(s, a.Set(s.ctx, 1, 3), guard.ErrNotPropagated)
		s.reads(a, 1, 3, guard.FromCache)
	})
}

func TestAnInvalidationThatAClosingTierRefusesStillHoldsHere(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		client, stall := s.stalling(true)
		a := s.joinWith(client, rowConfig{})
		s.reads(a, 1, 1, guard.FromSource)
		var closing sync.WaitGroup
		defer closing.Wait()
		resume, another := stall(), func() error { return guard.InvalidateTags(s.ctx, a.cache, "other") }
		for _, step := range []func() error{another, a.tier.Close, another} {
			closing.Go(func() { assert.NoError(s, step()) })
			synctest.Wait()
		}
		defer stall()() // Close's last try, for the second invalidation
		resume()
		s.put(1, 2)
		assert.ErrorIs(s, a.Invalidate(s.ctx, 1), guard.ErrNotPropagated)
		s.reads(a, 1, 2, guard.FromSource)
	})
}

func TestBadTierOptionsAreNamed(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		for field, options := range map[string]remote.Options{
			"Budget": {Budget: -1}, "Lease": {Lease: time.Millisecond}, "MaxStale": {MaxStale: time.Microsecond}, "Retries": {Retries: -1},
		} {
			_, err := remote.New(s.admin, options)
			assert.ErrorIs(s, err, seawall.ErrInvalid)
			assert.ErrorContains(s, err, field)
		}
		ring := redis.NewRing(&redis.RingOptions{})
		defer ring.Close()
		for _, client := range []redis.UniversalClient{nil, (*redis.Client)(nil), ring} {
			_, err := remote.New(client, remote.Options{})
			assert.ErrorIs(s, err, seawall.ErrInvalid)
			assert.ErrorContains(s, err, "client")
		}
	})
}

func TestALoaderRefusesAnUnusableTierAndLeavesItsNameFree(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		cache, closed := s.newCache(seawall.Options{}), s.newTier()
		s.must(closed.Close())
		for tier, want := range map[*remote.Tier]error{nil: seawall.ErrInvalid, {}: seawall.ErrInvalid, closed: guard.ErrClosed} {
			_, err := guard.New(cache, s.fill(rowConfig{Shared: tier}))
			assert.ErrorIs(s, err, want)
		}
		tier := s.newTier()
		_, err := guard.New(cache, guard.Config[int, chan int]{Name: "row", TTL: time.Hour, Shared: tier, Load: loadNothing[chan int]})
		assert.ErrorContains(s, err, "Shared")
		s.reads(s.joinOn(cache, tier, rowConfig{}), 1, 1, guard.FromSource)
	})
}

func loadNothing[V any](context.Context, int) (none V, _ error) { return none, guard.ErrNotFound }

func TestFleetsWithOtherPrefixesShareNothing(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.join(rowConfig{}), newInstance(s.T, s.client(), remote.Options{Prefix: "other:"}, s.fill(rowConfig{}))
		s.reads(a, 1, 1, guard.FromSource)
		s.reads(b, 1, 1, guard.FromSource)
		s.must(a.Clear(s.ctx))
		s.reads(b, 1, 1, guard.FromCache)
	})
}

func TestSavedValuesAreOnlyBackupsInAFleet(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		options, config := seawall.Options{Dir: s.TempDir()}, rowConfig{WarmRestart: true, Backup: time.Hour}
		a, b := s.joinOn(s.newCache(options), s.newTier(), config), s.join(config)
		cachetest.Must(a.GetMany(s.ctx, upTo(3)))
		s.must(a.cache.Close())
		s.put(1, 2)
		s.must(b.Invalidate(s.ctx, 1))
		s.must(s.admin.Del(s.ctx, rowKey(3)).Err())

		a = s.joinOn(s.newCache(options), s.newTier(), config)
		s.reads(a, 1, 2, guard.FromSource)
		s.reads(a, 2, 1, guard.FromTier)
		s.failWith(errSourceDown)
		s.reads(a, 3, 1, guard.FromBackup)
	})
}
