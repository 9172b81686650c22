//go:build !race

package seawall_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

type profile struct {
	Name   string
	Scores []int64
	Labels map[string]string
}

func TestLiveHeapStaysNearMaxMemory(t *testing.T) {
	const limit, written = 64 << 20, 1 << 30
	small, large := strings.Repeat("v", 16), strings.Repeat("v", 100<<10)
	// Each returns a function that makes the i-th write, and about how many bytes of the cache a write takes.
	for name, setup := range map[string]func(*seawall.Cache) (func(i int) error, int){
		"16-byte values": func(c *seawall.Cache) (func(int) error, int) {
			return func(i int) error { return c.Set(key(i), small, time.Hour) }, 80
		},
		"100 KiB values": func(c *seawall.Cache) (func(int) error, int) {
			return func(i int) error { return c.Set(key(i), large, time.Hour) }, len(large)
		},
		"growing strings": func(c *seawall.Cache) (func(int) error, int) {
			return func(i int) error {
				must(c.Append(key(i/100), large[:1000]))
				_, err := c.Expire(key(i/100), time.Hour)
				return err
			}, 1000
		},
		"structs with slices and maps": func(c *seawall.Cache) (func(int) error, int) {
			m := must(seawall.NewMap(c, seawall.MapConfig[string, profile]{Name: "profile"}))
			return func(i int) error {
				labels := map[string]string{}
				for j := range i % 12 {
					labels[key(i+j)] = strings.Repeat("l", 40)
				}
				return m.Set(key(i), profile{strings.Repeat("n", 30), make([]int64, i%200), labels}, time.Hour)
			}, 1700
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := cachetest.LiveHeap()
			write, size := setup(cachetest.Open(t, seawall.Options{MaxMemory: limit}))
			writes := written / size
			for i := 1; i <= writes; i++ {
				if err := write(i); err != nil {
					require.NoError(t, err)
				}
				if i%(writes/4) == 0 {
					assert.InEpsilon(t, limit, cachetest.LiveHeap()-before, 0.1)
				}
			}
		})
	}
}

func TestReturnedNamesDoNotKeepValuesAlive(t *testing.T) {
	value := strings.Repeat("v", 60_000)
	c := cachetest.Open(t, seawall.Options{})
	before := cachetest.LiveHeap()
	for i := range 200 {
		require.NoError(t, c.Set(key(i), value, 0))
		must(c.HSet("hash", key(i), value))
	}
	names := [][]string{must(c.Keys("*")), must(c.HKeys("hash")), must(c.HRandField("hash", 100))}
	require.NoError(t, c.FlushAll())
	assert.Less(t, cachetest.LiveHeap()-before, int64(1<<20))
	assert.Len(t, names[0], 201)
}
