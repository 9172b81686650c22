package types_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// Copies share memory and have different locks, so each is read and edited by a goroutine of its own.
func TestCopiesOfALargeCollectionAreIndependent(t *testing.T) {
	c := cachetest.Must(seawall.Open(seawall.Options{}))
	defer c.Close()
	names := setSeries("n", 300)
	cachetest.Must(c.RPush("l0", names...))
	for _, name := range names {
		cachetest.Must(c.HSet("h0", name, "-"))
		cachetest.Must(c.ZAdd("z0", types.Z{Member: name}))
	}
	const copies = 8
	for i := 1; i < copies; i++ {
		for _, kind := range []string{"h", "l", "z"} {
			require.True(t, cachetest.Must(c.Copy(kind+strconv.Itoa(i-1), kind+strconv.Itoa(i), false)))
		}
	}
	var editors sync.WaitGroup
	for i := 1; i < copies; i++ {
		editors.Go(func() {
			own := strconv.Itoa(i)
			assert.Equal(t, "-", cachetest.Must(c.HGet("h"+own, names[0])))
			cachetest.Must(c.HSet("h"+own, names[1], own))
			cachetest.Must(c.HDel("h"+own, names[1+i]))
			cachetest.Must(c.ZIncrBy("z"+own, float64(i), names[1]))
			cachetest.Must(c.RPop("l" + own))
			cachetest.Must(c.RPush("l"+own, own))
			assert.NoError(t, c.LSet("l"+own, 0, own))
		})
	}
	editors.Wait()
	assert.Equal(t, names, cachetest.Must(c.LRange("l0", 0, -1)))
	assert.Equal(t, "-", cachetest.Must(c.HGet("h0", names[1])))
	for i := 1; i < copies; i++ {
		own := strconv.Itoa(i)
		assert.Equal(t, append(append([]string{own}, names[1:299]...), own), cachetest.Must(c.LRange("l"+own, 0, -1)))
		assert.Equal(t, own, cachetest.Must(c.HGet("h"+own, names[1])))
		assert.Equal(t, []types.Z{{Member: names[1], Score: float64(i)}}, cachetest.Must(c.ZPopMax("z"+own, 1)))
		assert.EqualValues(t, 299, cachetest.Must(c.HLen("h"+own)))
	}
}

func TestAStoredPartOfASortedSetKeepsItsOwnScores(t *testing.T) {
	c := cachetest.Must(seawall.Open(seawall.Options{}))
	defer c.Close()
	for _, name := range setSeries("n", 300) {
		cachetest.Must(c.ZAdd("whole", types.Z{Member: name}))
		cachetest.Must(c.SAdd("plain", name))
	}
	cachetest.Must(c.ZDiffStore("diff", "whole", "missing"))
	cachetest.Must(c.ZDiffStore("ones", "plain", "missing"))
	cachetest.Must(c.ZRangeStore("range", "whole", types.ByRank(0, 200)))
	member := cachetest.Must(c.ZRange("whole", types.ByRank(7, 7)))[0]
	for i, key := range []string{"diff", "whole", "range"} {
		assert.EqualValues(t, 1+i, cachetest.Must(c.ZIncrBy(key, float64(1+i), member)), key)
	}
	assert.EqualValues(t, 1, cachetest.Must(c.ZScore("ones", member)))
}
