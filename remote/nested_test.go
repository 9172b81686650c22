package remote_test

import (
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

// nest gives an instance a second loader, whose values are made from the first one's.
func (s *sandbox) nest(in instance) instance {
	return s.joinOn(in.cache, in.tier, rowConfig{Name: "nested", Load: in.Get})
}

// A timerTap is a clock that tells of each timer that is set.
type timerTap struct {
	expire.System
	onTimer func(time.Duration)
}

func (c *timerTap) AfterFunc(d time.Duration, f func()) expire.Timer {
	c.onTimer(d)
	return c.System.AfterFunc(d, f)
}

func TestNothingIsKeptThatIsMadeFromValuesYetToBeDistrusted(t *testing.T) {
	for range 30 { // the loaders are distrusted in any order
		inSandbox(t, func(s *sandbox) {
			var outer instance
			var armed atomic.Bool
			// A filter plans its next build just before its loader's values are distrusted.
			cache := s.newCache(seawall.Options{Clock: &timerTap{onTimer: func(d time.Duration) {
				if d == time.Second && armed.Swap(false) {
					cachetest.Must(outer.Get(s.ctx, 1))
				}
			}}})
			inner := s.joinOn(cache, s.newTier(), rowConfig{Bloom: guard.Bloom[int]{Keys: s.ids}})
			outer = s.nest(inner)
			s.reads(outer, 1, 1, guard.FromSource)
			s.put(1, 2)
			armed.Store(true)
			s.must(s.admin.FlushAll(s.ctx).Err()) // with the invalidations
			time.Sleep(time.Second)
			s.allRead(1, inner, outer)
			assert.False(s, armed.Load())
		})
	}
}

func TestInvalidationsThatAreSentLateKeepTheirOrder(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		var down atomic.Bool
		client := s.client()
		client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
			if down.Load() {
				return lose(commands)
			}
			time.Sleep(time.Millisecond)
			return send()
		}))
		a, b := s.joinWith(client, rowConfig{}), s.join(rowConfig{})
		aNested, bNested := s.nest(a), s.nest(b)
		s.must(bNested.Pin(s.ctx, 1)) // so it is loaded again at once

		down.Store(true)
		time.Sleep(time.Second)
		s.put(1, 2)
		var twoBatches []int
		for _, id := range upTo(1000) {
			twoBatches = append(twoBatches, id+1)
		}
		for _, err := range []error{a.Invalidate(s.ctx, 1), aNested.Invalidate(s.ctx, 1), a.Invalidate(s.ctx, twoBatches...), a.Invalidate(s.ctx, 1)} {
			assert.ErrorIs(s, err, guard.ErrNotPropagated)
		}
		down.Store(false)
		time.Sleep(time.Second)
		synctest.Wait()
		s.allRead(1, b, bNested)
	})
}

// lose fails commands as a broken connection does.
func lose(commands []redis.Cmder) error {
	for _, c := range commands {
		c.SetErr(io.ErrUnexpectedEOF)
	}
	return io.ErrUnexpectedEOF
}
