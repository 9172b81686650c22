package types_test

import (
	"fmt"
	"testing"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

// benchmarkOnNames times each operation on "h" and "s", which hold the names, and "t", which holds half of them and
// as many others.
func benchmarkOnNames(b *testing.B, prefix string, operations map[string]func(c *seawall.Cache, name string)) {
	for _, n := range []int{10, 1000, 100_000} {
		c, names := cachetest.Open(b, seawall.Options{}), setSeries(prefix, n+n/2)
		for i, name := range names[:n] {
			cachetest.Must(c.HSet("h", name, "12345"))
			cachetest.Must(c.SAdd("s", name))
			cachetest.Must(c.SAdd("t", names[i+n/2]))
		}
		for name, operation := range operations {
			b.Run(fmt.Sprint(name, "/", prefix, n), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if i == n {
						i = 0
					}
					operation(c, names[i])
				}
			})
		}
	}
}

func BenchmarkHash(b *testing.B) {
	benchmarkOnNames(b, "field:", map[string]func(*seawall.Cache, string){
		"HGet":    func(c *seawall.Cache, name string) { cachetest.Must(c.HGet("h", name)) },
		"HSet":    func(c *seawall.Cache, name string) { cachetest.Must(c.HSet("h", name, "54321")) },
		"HIncrBy": func(c *seawall.Cache, name string) { cachetest.Must(c.HIncrBy("h", name, 1)) },
	})
}

func BenchmarkSets(b *testing.B) {
	for _, prefix := range []string{"", "member:"} {
		benchmarkOnNames(b, prefix, map[string]func(*seawall.Cache, string){
			"SIsMember":   func(c *seawall.Cache, name string) { cachetest.Must(c.SIsMember("s", name)) },
			"SRandMember": func(c *seawall.Cache, _ string) { cachetest.Must(c.SRandMember("s")) },
			"SRem+SAdd": func(c *seawall.Cache, name string) {
				cachetest.Must(c.SRem("s", name))
				cachetest.Must(c.SAdd("s", name))
			},
			"SInter":      func(c *seawall.Cache, _ string) { cachetest.Must(c.SInter("s", "t")) },
			"SUnionStore": func(c *seawall.Cache, _ string) { cachetest.Must(c.SUnionStore("u", "s", "t")) },
		})
	}
}
