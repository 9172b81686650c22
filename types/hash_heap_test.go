//go:build !race

package types_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestGrowingHashesAndSetsStayNearMaxMemory(t *testing.T) {
	const limit = 16 << 20
	const value = "a value of forty bytes, or nearly so...."
	hset := func(c *seawall.Cache, key, name string) { cachetest.Must(c.HSet(key, name, value)) }
	sadd := func(c *seawall.Cache, key, name string) { cachetest.Must(c.SAdd(key, name+value)) }
	for name, growth := range map[string]struct {
		each int
		add  func(c *seawall.Cache, key, name string)
	}{
		"small hashes": {10, hset},
		"large hashes": {3000, hset},
		"small sets":   {10, sadd},
		"large sets":   {3000, sadd},
		"fields with TTLs": {20, func(c *seawall.Cache, key, name string) {
			hset(c, key, name)
			cachetest.Must(c.HExpire(key, time.Hour, name))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			before := cachetest.LiveHeap()
			c := cachetest.Open(t, seawall.Options{MaxMemory: limit})
			for i := range 3 * limit / 2 / len(value) / growth.each {
				key := strconv.Itoa(i)
				for j := range growth.each {
					if growth.add(c, key, strconv.Itoa(j)); j == 0 {
						cachetest.Must(c.Expire(key, time.Hour))
					}
				}
			}
			assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
		})
	}
}
