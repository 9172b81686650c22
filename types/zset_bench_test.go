package types_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func BenchmarkZSet(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		c, r, m := cachetest.Open(b, seawall.Options{}), rand.New(rand.NewPCG(1, 2)), zladder(n+n/2)
		for i := range m {
			m[i].Score = float64(r.IntN(n))
		}
		cachetest.Must(c.ZAdd("z", m[:n]...))
		cachetest.Must(c.ZAdd("other", m[n/2:]...))
		run := func(name string, call func(i int) error) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := call(r.IntN(n)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("ZAdd", func(i int) error { return errOf(c.ZAdd("z", types.Z{Member: m[i].Member, Score: float64(r.IntN(n))})) })
		run("ZIncrBy", func(i int) error { return errOf(c.ZIncrBy("z", 1, m[i].Member)) })
		run("ZScore", func(i int) error { return errOf(c.ZScore("z", m[i].Member)) })
		run("ZRank", func(i int) error { return errOf(c.ZRank("z", m[i].Member)) })
		run("ZRange", func(i int) error {
			start := int64(min(i, n-10))
			return errOf(c.ZRange("z", types.ByRank(start, start+9)))
		})
		run("ZUnionStore", func(int) error { return errOf(c.ZUnionStore("dst", types.ZStore{Keys: []string{"z", "other"}})) })
	}
}
