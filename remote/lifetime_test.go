package remote_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

// lasts asserts for how long an instance keeps version 1 of id 1, which it takes from the tier.
func (s *sandbox) lasts(in instance, life time.Duration) {
	s.Helper()
	s.put(1, 2)
	s.reads(in, 1, 1, guard.FromTier)
	time.Sleep(life - time.Millisecond)
	s.reads(in, 1, 1, guard.FromCache)
	time.Sleep(time.Millisecond)
	s.reads(in, 1, 2, guard.FromSource)
}

func TestALocalCopyLastsNoLongerThanTheSharedOne(t *testing.T) {
	inSandboxes(t, map[string]func(*sandbox){
		"aged":      func(*sandbox) { time.Sleep(8 * time.Second) },
		"cut short": func(s *sandbox) { assert.True(s, s.admin.Expire(s.ctx, rowKey(1), 2*time.Second).Val()) },
	}, func(s *sandbox, leaveTwoSeconds func(*sandbox)) {
		a, b := s.pair(rowConfig{TTL: 10 * time.Second, Refresh: guard.Off})
		s.reads(a, 1, 1, guard.FromSource)
		leaveTwoSeconds(s)
		s.lasts(b, 2*time.Second)
	})
}

func TestALocalCopyLastsNoLongerThanItsOwnLoaderAllows(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		s.reads(s.join(rowConfig{}), 1, 1, guard.FromSource)
		time.Sleep(time.Second)
		assert.Equal(s, time.Second, cachetest.Must(s.join(rowConfig{}).Lookup(s.ctx, 1)).Age)
		s.lasts(s.join(rowConfig{TTL: 3 * time.Second, Refresh: guard.Off}), 2*time.Second)
	})
}

func TestLifetimeDecidesHowLongAValueIsShared(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{Refresh: guard.Off, Lifetime: func(id, _ int) (ttl, backup time.Duration) {
			return time.Duration(2-id) * time.Second, time.Minute
		}})
		s.reads(a, 2, 1, guard.FromSource)
		assert.Zero(s, s.admin.Exists(s.ctx, rowKey(2)).Val())
		s.reads(b, 2, 1, guard.FromSource)

		s.reads(a, 1, 1, guard.FromSource)
		assert.Equal(s, time.Second+time.Minute, s.admin.PTTL(s.ctx, rowKey(1)).Val())
		s.lasts(b, time.Second)
	})
}

func TestNotFoundsAreSharedForNullTTL(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{NullTTL: 2 * time.Second})
		s.reads(a, 200, 0, "")
		time.Sleep(time.Second)
		s.put(200, 1)
		s.reads(b, 200, 0, "")
		s.reads(b, 200, 0, "")
		assert.EqualValues(s, 1, b.Stats().NullHits)
		s.loaded(1)
		time.Sleep(time.Second)
		s.reads(b, 200, 1, guard.FromSource)

		s.reads(a, 201, 0, "")
		s.put(201, 1)
		s.reads(s.join(rowConfig{NullTTL: guard.Off}), 201, 1, guard.FromSource)
	})
}

func TestTheFleetsValuesAndBackupsAnswerWhileTheSourceCannot(t *testing.T) {
	inSandboxes(t, map[string]func(*sandbox, instance, *guard.Backend) (wait time.Duration){
		"down": func(s *sandbox, _ instance, _ *guard.Backend) time.Duration {
			s.failWith(errSourceDown)
			return 0
		},
		"slow": func(s *sandbox, _ instance, _ *guard.Backend) time.Duration {
			s.slowBy(time.Minute)
			return time.Second
		},
		"degraded": func(_ *sandbox, _ instance, backend *guard.Backend) time.Duration {
			backend.Degrade(true)
			return 0
		},
		"breaker open": func(s *sandbox, in instance, backend *guard.Backend) time.Duration {
			s.failWith(errSourceDown)
			for _, id := range upTo(20) {
				_, _ = in.Get(s.ctx, 1000+id)
			}
			assert.True(s, backend.Stats().Open)
			return 0
		},
	}, func(s *sandbox, fault func(*sandbox, instance, *guard.Backend) time.Duration) {
		config := rowConfig{TTL: 2 * time.Second, Backup: time.Minute}
		a, cache := s.join(config), s.newCache(seawall.Options{})
		config.Backend = cachetest.Must(guard.NewBackend(cache, guard.BackendConfig{}))
		b := s.joinOn(cache, s.newTier(), config)
		cachetest.Must(a.GetMany(s.ctx, upTo(2)))
		time.Sleep(config.TTL)
		s.reads(a, 3, 1, guard.FromSource)
		s.reads(a, 200, 0, "")

		wait := fault(s, b, config.Backend)
		s.reads(b, 3, 1, guard.FromTier)
		s.reads(b, 200, 0, "")
		s.readsAfter(wait, b, 1, 1, guard.FromBackup)
		assert.Equal(s, map[int]int{1: 1, 2: 1, 3: 1}, cachetest.Must(b.GetMany(s.ctx, upTo(3))))
	})
}

func TestASharedBackupAnswersWhileAnotherInstancesLoadIsSlow(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		a, b := s.pair(rowConfig{TTL: time.Second, Backup: time.Minute})
		s.reads(a, 1, 1, guard.FromSource)
		time.Sleep(time.Second)
		s.hold(a, 1)
		s.readsAfter(time.Second, b, 1, 1, guard.FromBackup)
		s.loaded(2)
	})
}

func TestASharedBackupIsGoneAfter(t *testing.T) {
	inSandboxes(t, map[string]func(*sandbox, instance){
		"its time":   func(*sandbox, instance) { time.Sleep(time.Second) },
		"Invalidate": func(s *sandbox, in instance) { s.must(in.Invalidate(s.ctx, 1)) },
		"Clear":      func(s *sandbox, in instance) { s.must(in.Clear(s.ctx)) },
		"its tag":    func(s *sandbox, in instance) { s.must(guard.InvalidateTags(s.ctx, in.cache, "all")) },
		"a permanent error": func(s *sandbox, in instance) {
			s.failWith(guard.Permanent(errSourceDown))
			_, err := in.Get(s.ctx, 1)
			assert.ErrorIs(s, err, errSourceDown)
		},
	}, func(s *sandbox, end func(*sandbox, instance)) {
		config := rowConfig{TTL: time.Second, Backup: time.Second, Tags: tagAll}
		a := s.join(config)
		s.reads(a, 1, 1, guard.FromSource)
		time.Sleep(time.Second)
		end(s, a)
		s.failWith(errSourceDown)
		_, err := s.join(config).Get(s.ctx, 1)
		assert.ErrorIs(s, err, errSourceDown)
	})
}

func TestInstancesOnAManualClockShareItsDeadlines(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		clock, config := cachetest.Clock(), rowConfig{Refresh: guard.Off}
		a := s.joinOn(s.newCache(seawall.Options{Clock: clock}), s.newTier(), config)
		b := s.joinOn(s.newCache(seawall.Options{Clock: clock}), s.newTier(), config)
		s.reads(a, 1, 1, guard.FromSource)
		s.put(1, 2)
		clock.Advance(time.Hour - time.Millisecond)
		s.reads(b, 1, 1, guard.FromTier)
		clock.Advance(time.Millisecond)
		s.reads(b, 1, 2, guard.FromSource)
		s.reads(a, 1, 2, guard.FromTier)
	})
}

func TestAClockThatIsBehindDoesNotLengthenASharedValuesLife(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		clock, config := expire.NewManual(time.Now().Add(-24*time.Hour)), rowConfig{Refresh: guard.Off}
		behind := s.joinOn(s.newCache(seawall.Options{Clock: clock}), s.newTier(), config)
		s.reads(s.join(config), 1, 1, guard.FromSource)
		s.reads(behind, 1, 1, guard.FromTier)
		s.put(1, 2)
		clock.Advance(time.Hour)
		s.server.Advance(time.Hour)
		s.reads(behind, 1, 2, guard.FromSource)
	})
}
