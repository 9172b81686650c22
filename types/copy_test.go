package types_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/types"
)

// Copies share memory, so the race detector also watches that no read or edit writes to what is shared.
func TestCopiesOfALargeValueChangeApart(t *testing.T) {
	const n = 600
	member := func(i int) string { return strings.Repeat("m", 1+i%7*50) + strconv.Itoa(i) }
	for kind, edit := range map[string]func(c *seawall.Cache, key string, i int, mark string){
		"hash": func(c *seawall.Cache, key string, i int, mark string) {
			cachetest.Must(c.HSet(key, member(i), mark))
			cachetest.Must(c.HExpire(key, time.Duration(mark[0])*time.Hour, member(i/2)))
		},
		"set": func(c *seawall.Cache, key string, i int, mark string) {
			cachetest.Must(c.SRem(key, member(i)+"0"))
			cachetest.Must(c.SAdd(key, member(i)+mark))
		},
		"list": func(c *seawall.Cache, key string, i int, mark string) {
			cachetest.Must(c.RPush(key, member(i)))
			assert.NoError(t, c.LSet(key, int64(i), member(i)+mark))
		},
		"sorted set": func(c *seawall.Cache, key string, i int, mark string) {
			cachetest.Must(c.ZAdd(key, types.Z{Member: member(i), Score: float64(i * int(mark[0]))}))
		},
	} {
		c := cachetest.Open(t, seawall.Options{Clock: cachetest.Clock()})
		pass := func(key, mark string) {
			for i := range n {
				edit(c, key, i, mark)
			}
		}
		pass("1", "0")
		require.True(t, cachetest.Must(c.Copy("1", "2", false)))
		var all sync.WaitGroup
		for _, key := range []string{"1", "2"} {
			all.Go(func() {
				pass(key, key)
				pass("model"+key, "0")
				pass("model"+key, key)
				assert.True(t, rdb.Same(cachetest.Must(c.Dump(key)), cachetest.Must(c.Dump("model"+key))), kind)
			})
		}
		all.Wait()
	}
}
