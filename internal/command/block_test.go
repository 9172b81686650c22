package command_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
)

func TestAWaitEnds(t *testing.T) {
	type scene struct {
		cache  *seawall.Cache
		clock  *expire.Manual
		cancel context.CancelCauseFunc
	}
	for name, test := range map[string]struct {
		end   func(scene)
		reply string
	}{
		"with data": {
			func(s scene) { newDirect(t, s.cache.Commands, 2).Do("RPUSH", "k", "v") },
			"*2\r\n$1\r\nk\r\n$1\r\nv\r\n",
		},
		"on the cache's clock":  {func(s scene) { s.clock.Advance(time.Millisecond) }, "*-1\r\n"},
		"with an early timeout": {func(s scene) { s.cancel(seawall.ErrNotFound) }, "*-1\r\n"},
		"with a cause":          {func(s scene) { s.cancel(command.Error("UNBLOCKED so")) }, "-UNBLOCKED so\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clock := expire.NewManual(time.Now())
				cache := open(t, seawall.Options{Clock: clock})
				ctx, cancel := context.WithCancelCause(t.Context())
				defer cancel(nil)
				var flushed []string
				call := command.Call{DB: cache.Commands}
				call.Waiter = &command.Waiter{Context: ctx, Blocking: cache.Blocking, BeforeWait: func() {
					flushed, call.Reply.Buf = append(flushed, string(call.Reply.Buf)), nil
				}}
				go func() {
					table := command.NewTable()
					for _, args := range [][]string{{"RPUSH", "k", ""}, {"BLPOP", "k", "0"}, {"BLPOP", "k", "1.5"}} {
						_ = table.Do(&call, args)
					}
				}()
				synctest.Wait()
				clock.Advance(1499 * time.Millisecond)
				synctest.Wait()
				require.Equal(t, []string{":1\r\n*2\r\n$1\r\nk\r\n$0\r\n\r\n"}, flushed, "only a call that sleeps runs the hook")
				require.Empty(t, call.Reply.Buf)

				test.end(scene{cache, clock, cancel})
				synctest.Wait()
				assert.Equal(t, test.reply, string(call.Reply.Buf))
			})
		})
	}
}
