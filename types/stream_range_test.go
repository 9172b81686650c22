package types_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestAStreamIsWalkedFromAnyIDWithAnyCount(t *testing.T) {
	c, r := cachetest.Open(t, seawall.Options{}), rand.New(rand.NewPCG(5, 5))
	var all, live []types.XID
	for id := (types.XID{Ms: 1}); len(all) < 700; all = append(all, id) {
		if step := 1 + r.Uint64N(1<<r.IntN(10)); r.IntN(2) == 0 { // some take more than a byte
			id = types.XID{Ms: id.Ms + step}
		} else {
			id.Seq += step
		}
		cachetest.Must(c.XAddArgs("s", types.XAddArgs{ID: id}, "f", strings.Repeat("v", r.IntN(100))))
	}
	for i, id := range all {
		if i/150 == 2 || r.IntN(5) == 0 { // whole chunks go too
			cachetest.Must(c.XDel("s", id))
		} else {
			live = append(live, id)
		}
	}
	next := 0 // the first of live that is at least id
	for _, id := range all {
		count := []int{1, 2, 99, 100, 101, 200}[r.IntN(6)]
		var up, down []types.XID
		for e, err := range c.XRangeAll("s", types.XRangeArgs{Start: id.Inclusive(), Count: int64(count)}) {
			up = append(up, cachetest.Must(e, err).ID)
		}
		for e, err := range c.XRevRangeAll("s", types.XRangeArgs{End: id.Exclusive(), Count: int64(count)}) {
			down = append(down, cachetest.Must(e, err).ID)
		}
		slices.Reverse(down)
		require.True(t, slices.Equal(live[next:min(next+count, len(live))], up), "%d up from %v", count, id)
		require.True(t, slices.Equal(live[max(next-count, 0):next], down), "%d down from %v", count, id)
		if next < len(live) && live[next] == id {
			next++
		}
	}
}
