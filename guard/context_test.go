package guard_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/racetest"
)

func TestAKeptContextIsNoPartOfALaterLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const last = 20
		var kept []context.Context
		gate := make(chan struct{})
		l := open(t, config{Load: func(ctx context.Context, key int) (int, error) {
			if key == last {
				<-gate
			} else {
				kept = append(kept, ctx)
			}
			return key, ctx.Err()
		}})
		for key := range last {
			wantValue(t, l, key, key)
			synctest.Wait()
		}
		defer meanwhile(func() { wantValue(t, l, last, last) })()
		for _, ctx := range kept {
			<-ctx.Done()
			assert.Equal(t, context.Canceled, ctx.Err())
			defer meanwhile(func() {
				got, err := l.Get(context.WithoutCancel(ctx), last)
				assert.NoError(t, err, "it is no cycle")
				assert.Equal(t, last, got)
			})()
		}
		close(gate)
	})
}

func TestALoaderUnderTheManualClockServesOneBubbleAfterAnother(t *testing.T) {
	const rounds, keys = 3, 10
	l := openIn(t, openCache(t, seawall.Options{Clock: cachetest.Clock()}), config{Load: newSource(rounds*keys + 1).load})
	for round := range rounds {
		synctest.Test(t, func(t *testing.T) {
			for key := range keys {
				wantValue(t, l, round*keys+key, 1)
			}
			pass(time.Second) // for its idle goroutines
		})
	}
	wantValue(t, l, rounds*keys, 1)
}

func TestCallersThatJoinAndLeaveGetOnlyTheirOwnKeys(t *testing.T) {
	l := open(t, config{MaxEntries: 4, Load: func(_ context.Context, key int) (int, error) {
		if key%2 == 0 {
			runtime.Gosched()
		}
		return key, nil
	}})
	together(8, func(caller int) {
		for i := range 4000 / racetest.Thinning {
			ctx, cancel := context.WithCancel(t.Context())
			if caller%4 == 0 {
				go cancel()
			}
			key := (i + caller) % 16
			if got, err := l.Get(ctx, key); caller%4 != 0 || err == nil {
				assert.NoError(t, err)
				assert.Equal(t, key, got)
			}
			cancel()
		}
	})
}
