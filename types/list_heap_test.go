//go:build !race

package types_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestGrowingListsStayNearMaxMemory(t *testing.T) {
	const limit = 16 << 20
	for name, shape := range map[string]struct{ elements, bytes int }{
		"packed": {10, 64}, "large": {3000, 64}, "long elements": {100, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			element, before := strings.Repeat("x", shape.bytes), cachetest.LiveHeap()
			c := cachetest.Open(t, seawall.Options{MaxMemory: limit})
			for i := range 3 * limit / (shape.elements * shape.bytes) {
				key := "list:" + strconv.Itoa(i)
				for range shape.elements {
					if cachetest.Must(c.RPush(key, element)) == 1 {
						cachetest.Must(c.Expire(key, time.Hour))
					}
				}
			}
			assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
			runtime.KeepAlive(c)
		})
	}
}
