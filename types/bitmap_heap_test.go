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
)

func TestBitmapsAndHyperLogLogsKeepLiveHeapNearMaxMemory(t *testing.T) {
	const limit = 16 << 20
	sketch := func(elements int) string {
		c := cachetest.Open(t, seawall.Options{})
		cachetest.Must(c.PFAdd("h", hllElements(0, elements)...))
		return cachetest.Must(c.Get("h"))
	}
	for name, load := range map[string]struct {
		keys, steps int
		start       string
		bits        int64 // to grow by at each step, unless it is a HyperLogLog
	}{
		"small bitmaps": {150_000, 2, "", 700},
		"large bitmaps": {600, 50, "", 8000},
		"sparse":        {20_000, 3, sketch(500), 0},
		"dense":         {2000, 100, sketch(1650), 0},
	} {
		t.Run(name, func(t *testing.T) {
			before := cachetest.LiveHeap()
			c := cachetest.Open(t, seawall.Options{MaxMemory: limit})
			for i := range load.keys {
				key := strconv.Itoa(i)
				require.NoError(t, c.Set(key, load.start, time.Hour))
				for step := range load.steps {
					if load.bits > 0 {
						cachetest.Must(c.SetBit(key, int64(step+1)*load.bits, true))
					} else {
						cachetest.Must(c.PFAdd(key, strconv.Itoa(step)))
					}
				}
			}
			assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
		})
	}
}
