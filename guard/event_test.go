package guard_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestEventsTellLoadsFromWritesAndEndWithTheLoader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, ctx := newSource(5), t.Context()
		l := cachetest.Must(guard.New(cachetest.Open(t, seawall.Options{}), config{
			Name: "rows", Load: db.load, TTL: time.Minute, Jitter: guard.Off, MaxEntries: 1,
		}))
		events := cachetest.Must(l.Events(types.EventOptions{}))
		cachetest.Must(l.Get(ctx, 1))
		require.NoError(t, l.Invalidate(ctx, 1, 2))

		db.slowTo(time.Second)
		go func() { cachetest.Must(l.Get(ctx, 2)) }()
		synctest.Wait()
		require.NoError(t, l.Set(ctx, 2, 7)) // beats the load
		db.slowTo(0)
		db.remove(2)
		time.Sleep(55 * time.Second)
		cachetest.Must(l.Get(ctx, 2)) // its refresh finds no row
		synctest.Wait()

		require.NoError(t, l.Set(ctx, 3, 7))
		cachetest.Must(l.Get(ctx, 4))
		time.Sleep(2 * time.Minute)
		require.NoError(t, l.Clear(ctx))
		require.NoError(t, l.Close())

		var got []string
		for e, err := range events.All(ctx) {
			if err != nil {
				assert.ErrorIs(t, err, guard.ErrClosed)
				break
			}
			got = append(got, fmt.Sprintf("%v %v %v", e.Type, e.Key, e.Reason))
		}
		assert.Equal(t, []string{
			"set 1 load", "deleted 1 invalidate", "set 2 set", "deleted 2 load",
			"set 3 set", "set 4 load", "evicted 3 limit", "expired 4 ttl", "cleared 0 flush",
		}, got)
		_, err := l.Events(types.EventOptions{})
		assert.ErrorIs(t, err, guard.ErrClosed)
	})
}
