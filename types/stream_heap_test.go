//go:build !race

package types_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestStreamsKeepLiveHeapNearMaxMemory(t *testing.T) {
	const limit, entries = 16 << 20, 500_000
	for _, length := range []int{10, 5000} {
		t.Run(strconv.Itoa(length), func(t *testing.T) {
			before := cachetest.LiveHeap()
			c := cachetest.Open(t, seawall.Options{MaxMemory: limit})
			for i := range entries / length {
				key := "stream:" + strconv.Itoa(i)
				require.NoError(t, c.XGroupCreateMkStream(key, "g", types.XGroupStart{}))
				cachetest.Must(c.Expire(key, time.Hour))
				for range length {
					cachetest.Must(c.XAdd(key, "job", "something that is to be done soon"))
				}
				args := types.XReadGroupArgs{Group: "g", Consumer: "c", Count: int64(length / 2)}
				cachetest.Must(c.XReadGroup(args, types.XFrom{Key: key, New: true}))
			}
			assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
		})
	}
}
