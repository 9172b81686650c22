package remote_test

import (
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/guard"
)

func TestADeadNodeThatOpensTheBreakerCostsLoadsAndNoInvalidation(t *testing.T) {
	inSandbox(t, func(s *sandbox) {
		const lost, spared = 1, 2
		var down atomic.Bool
		join := func() instance {
			client := s.client()
			client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
				if !down.Load() || !slices.ContainsFunc(commands, func(c redis.Cmder) bool { return slices.Contains(c.Args(), any(rowKey(lost))) }) {
					return send()
				}
				for _, c := range commands {
					c.SetErr(io.EOF)
				}
				return io.EOF
			}))
			return s.joinWith(client, rowConfig{})
		}
		a, b := join(), join()
		for _, id := range []int{lost, spared} {
			s.reads(a, id, 1, guard.FromSource)
			s.reads(b, id, 1, guard.FromTier)
			s.put(id, 2)
		}

		down.Store(true)
		for range 3 {
			assert.ErrorIs(s, a.Invalidate(s.ctx, lost), guard.ErrNotPropagated)
			s.reads(a, lost, 2, guard.FromSource)
			s.reads(b, lost, 2, guard.FromSource)
		}
		assert.True(s, a.tier.Stats().Open && b.tier.Stats().Open)
		s.must(a.Invalidate(s.ctx, spared))
		s.reads(b, spared, 2, guard.FromSource)
		assert.True(s, b.tier.Stats().InTouch)

		down.Store(false)
		assert.True(s, s.admin.HExists(s.ctx, rowKey(lost), "v").Val(), "the node is back with the old value")
		s.reads(join(), lost, 2, guard.FromSource)
		time.Sleep(2 * time.Second)
		assert.False(s, a.tier.Stats().Open)
	})
}
