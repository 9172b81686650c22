package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/zset"
)

// near returns a valid point within some degrees of p. It is often on an edge of the map.
func near(r *rand.Rand, p Point, degrees float64) Point {
	p.Lon += (2*r.Float64() - 1) * degrees
	p.Lat += (2*r.Float64() - 1) * degrees
	if r.IntN(4) > 0 {
		p.Lon = math.Remainder(p.Lon, 360)
	}
	return Point{min(max(p.Lon, -MaxLongitude), MaxLongitude), min(max(p.Lat, -MaxLatitude), MaxLatitude)}
}

func TestAScoreKeepsItsPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		p := near(r, Point{}, 200)
		require.Less(t, Distance(p, At(p.Score())), 0.5, "%v", p)
	}
}

func TestEveryScoreIsAValidPoint(t *testing.T) {
	for _, score := range []float64{math.Inf(-1), -1e300, -1, -0.5, 0.5, 1 << 52, 1 << 63, 1 << 64, math.Inf(1)} {
		assert.True(t, At(score).Valid(), score)
	}
}

func TestTextIsTheStandardGeohash(t *testing.T) {
	assert.Equal(t, "u4pruydqqv0", Point{10.40744, 57.64911}.Text())
}

func TestSeriesAgreeWithTheGeneralFunctions(t *testing.T) {
	for x := 1e-12; x < 4*smallAngle; x *= 1.1 {
		require.InEpsilon(t, math.Sin(-x), sin(-x), 5e-16)
		require.InEpsilon(t, math.Asin(x), asin(x), 5e-16)
	}
}

func TestNextIsTheFirstGeohashInTheWindow(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		x, y := r.Int64N(20), r.Int64N(20)
		w := window{least: interleave(x, y), most: interleave(x+r.Int64N(20), y+r.Int64N(20))}
		for hash, want := w.most, w.most; hash > w.least; hash-- {
			if w.has(hash) {
				want = hash
			} else if got := w.next(hash); got != want {
				require.Equal(t, want, got, "%+v after %d", w, hash)
			}
		}
	}
}

func TestSearchAgreesWithBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, around := range []Point{{2.35, 48.85}, {}, {180, 0}, {-180, -60}, {180, MaxLatitude}, {30, -MaxLatitude}, {-90, 80}} {
		for _, degrees := range []float64{0.00002, 0.01, 3, 40, 200} {
			z := zset.Of(new(cell.Cell))
			for i := range []int{100, 700, 700}[r.IntN(3)] {
				z.Set(strconv.Itoa(i), near(r, around, degrees).Score())
			}
			for range 40 {
				length := func() float64 { return degrees * 3e5 * math.Pow(r.Float64(), 3) }
				s := Circle(near(r, around, degrees), length())
				if r.IntN(2) == 0 {
					s = Box(s.center, length(), length())
				}
				var want, got []string
				for member, score := range z.All {
					if _, ok := s.Measure(At(score)); ok {
						want = append(want, member)
					}
				}
				s.Search(z, r.IntN(2) == 0, func(hit Hit) bool {
					got = append(got, hit.Member)
					return true
				})
				slices.Sort(want)
				slices.Sort(got)
				require.Equal(t, want, got, "%+v", s)
			}
		}
	}
}

func TestAShapeOfAnyProportionsNeedsFewWindows(t *testing.T) {
	lengths := []float64{0, 0.1, 1, 1e3, 1e5, 6e5, 1e6, 1e7, 1e8, math.Inf(1)}
	for _, lat := range []float64{0, 65, 79, MaxLatitude} {
		for _, width := range lengths {
			for _, height := range lengths {
				for _, s := range []Shape{Box(Point{180, lat}, width, height), Circle(Point{1, -lat}, width)} {
					require.Less(t, len(s.windows(nil, s.tour())), 100, "%+v", s)
				}
			}
		}
	}
}
