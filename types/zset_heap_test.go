//go:build !race

package types_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestZSetsKeepLiveHeapNearMaxMemory(t *testing.T) {
	const limit = 16 << 20
	for size, writes := range map[int]int{10: 1_500_000, 200: 500_000, 5000: 500_000} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			before := cachetest.LiveHeap()
			c := cachetest.Open(t, seawall.Options{MaxMemory: limit})
			for i := range writes {
				key := strconv.Itoa(i / size)
				cachetest.Must(c.ZAdd(key, types.Z{Member: "a-long-member:" + strconv.Itoa(i), Score: float64(i % 97)}))
				if i%size == 0 {
					cachetest.Must(c.Expire(key, time.Hour))
				}
			}
			assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
		})
	}
}
