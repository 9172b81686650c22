package types_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// geoRule runs a subtest in which "g" has members on the equator, named for their longitudes.
func geoRule(t *testing.T, name string, test func(*testing.T, fixture)) {
	rule(t, name, func(t *testing.T, f fixture) {
		for _, lon := range []int{0, 1, -2, 3, 180, -179} {
			cachetest.Must(f.GeoAdd("g", types.GeoLocation{Member: strconv.Itoa(lon), Longitude: float64(lon)}))
		}
		test(t, f)
	})
}

func geoNames(results []types.GeoResult, err error) (names []string) {
	for _, r := range cachetest.Must(results, err) {
		names = append(names, r.Member)
	}
	return names
}

// geoScatter returns n places in a square of so many degrees.
func geoScatter(n int, degrees float64) []types.GeoLocation {
	r, all := rand.New(rand.NewPCG(1, 1)), make([]types.GeoLocation, n)
	for i := range all {
		all[i] = types.GeoLocation{Member: strconv.Itoa(i), Longitude: 10 + degrees*r.Float64(), Latitude: 45 + degrees*r.Float64()}
	}
	return all
}

func TestGeoMembers(t *testing.T) {
	geoRule(t, "are added or moved as the options say", func(t *testing.T, f fixture) {
		moved, added := types.GeoLocation{Member: "0", Latitude: 50}, types.GeoLocation{Member: "new"}
		assert.EqualValues(t, 1, cachetest.Must(f.GeoAddArgs("g", types.GeoAddArgs{XX: true, Ch: true}, moved, added)))
		moved.Latitude = 60
		assert.EqualValues(t, 1, cachetest.Must(f.GeoAddArgs("g", types.GeoAddArgs{NX: true, Ch: true}, moved, added)))
		assert.InDelta(t, 50, cachetest.Must(f.GeoPos("g", "0"))[0].Value.Latitude, 1e-5)
		require.ErrorIs(t, errOf(f.GeoAddArgs("g", types.GeoAddArgs{NX: true, XX: true}, added)), seawall.ErrInvalid)
	})
	rule(t, "must all be on the map", func(t *testing.T, f fixture) {
		for _, bad := range []types.GeoLocation{{Longitude: 180.1}, {Latitude: -85.06}, {Latitude: math.NaN()}} {
			require.ErrorIs(t, errOf(f.GeoAdd("new", types.GeoLocation{}, bad)), seawall.ErrInvalid)
		}
		f.unchanged()
	})
	geoRule(t, "have distances in any unit", func(t *testing.T, f fixture) {
		for unit, want := range map[types.GeoUnit]float64{types.Meters: 111_226, types.Kilometers: 111.226, types.Miles: 69.113, types.Feet: 364_916} {
			assert.InEpsilon(t, want, cachetest.Must(f.GeoDist("g", "180", "-179", unit)), 1e-5)
		}
		require.ErrorIs(t, errOf(f.GeoDist("g", "0", "1", 9)), seawall.ErrInvalid)
	})
	geoRule(t, "may be absent", func(t *testing.T, f fixture) {
		assert.Equal(t, []types.Maybe[string]{some("s0000000000"), {}}, cachetest.Must(f.GeoHash("g", "0", "none")))
		assert.Equal(t, []types.Maybe[types.GeoPoint]{{}}, cachetest.Must(f.GeoPos("none", "0")))
		require.ErrorIs(t, errOf(f.GeoDist("g", "0", "none", types.Meters)), seawall.ErrNotFound)
		require.ErrorIs(t, errOf(f.GeoDist("none", "0", "1", types.Meters)), seawall.ErrNotFound)
	})
}

func TestGeoSearch(t *testing.T) {
	near := types.GeoSearchQuery{From: types.FromMember("0"), By: types.ByRadius(250, types.Kilometers), Sort: types.NearestFirst}
	geoRule(t, "finds by radius and by box, also across the date line", func(t *testing.T, f fixture) {
		assert.Equal(t, []string{"0", "1", "-2"}, geoNames(f.GeoSearch("g", near)))
		box := types.GeoSearchQuery{From: types.FromLonLat(-179.9, 0), By: types.ByBox(250, 1, types.Kilometers), Sort: types.FarthestFirst}
		assert.Equal(t, []string{"-179", "180"}, geoNames(f.GeoSearch("g", box)))
	})
	rule(t, "keeps the first Count, or any", func(t *testing.T, f fixture) {
		cachetest.Must(f.GeoAdd("g", geoScatter(1000, 2)...))
		all, q := geoNames(f.GeoSearch("g", near)), near
		q.Sort, q.Count = types.Unsorted, 7
		assert.Equal(t, all[:7], geoNames(f.GeoSearch("g", q)))
		q.Sort = types.FarthestFirst
		slices.Reverse(all)
		assert.Equal(t, all[:7], geoNames(f.GeoSearch("g", q)))
		q.Any = true
		assert.Len(t, geoNames(f.GeoSearch("g", q)), 7)
		q.Count = math.MaxInt64
		assert.Equal(t, all, geoNames(f.GeoSearch("g", q)))
	})
	geoRule(t, "gives names that outlast an edit", func(t *testing.T, f fixture) {
		names := geoNames(f.GeoSearch("g", near))
		cachetest.Must(f.ZRem("g", "-179", "-2"))
		assert.Equal(t, []string{"0", "1", "-2"}, names)
	})
	geoRule(t, "needs its center only if the key exists", func(t *testing.T, f fixture) {
		assert.Empty(t, geoNames(f.GeoSearch("none", near)))
		require.ErrorIs(t, errOf(f.GeoSearch("k", near)), seawall.ErrWrongType)
		cachetest.Must(f.ZRem("g", "0"))
		require.ErrorIs(t, errOf(f.GeoSearch("g", near)), seawall.ErrNotFound)
	})
	rule(t, "refuses a query that makes no sense", func(t *testing.T, f fixture) {
		from, by := near.From, near.By
		for _, q := range []types.GeoSearchQuery{
			{From: from}, {By: by}, {From: types.FromLonLat(0, 90), By: by}, {From: from, By: types.ByBox(1, -1, types.Feet)},
			{From: from, By: types.ByRadius(math.NaN(), types.Feet)}, {From: from, By: types.ByRadius(1, 9)},
			{From: from, By: by, Any: true}, {From: from, By: by, Count: -1}, {From: from, By: by, Sort: 3},
		} {
			require.ErrorIs(t, errOf(f.GeoSearchStore("k", "none", q)), seawall.ErrInvalid)
		}
		f.unchanged()
	})
	geoRule(t, "stores places or distances over anything, and nothing deletes", func(t *testing.T, f fixture) {
		assert.EqualValues(t, 3, cachetest.Must(f.GeoSearchStore("k", "g", near)))
		assert.Zero(t, cachetest.Must(f.TTL("k")))
		assert.EqualValues(t, 3, cachetest.Must(f.GeoSearchStoreDist("k", "k", near)))
		assert.InDelta(t, 222.45, cachetest.Must(f.ZScore("k", "-2")), 0.01)
		assert.Zero(t, cachetest.Must(f.GeoSearchStore("k", "none", near)))
		f.lacks("k")
	})
}

func BenchmarkGeoSearch(b *testing.B) {
	c := cachetest.Open(b, seawall.Options{})
	for _, n := range []int{10, 1000, 100_000} {
		key, places := strconv.Itoa(n), geoScatter(n, math.Sqrt(float64(n))/100) // about ten to a search
		cachetest.Must(c.GeoAdd(key, places...))
		b.Run(key, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				from := types.FromLonLat(places[i%n].Longitude, places[i%n].Latitude)
				_, _ = c.GeoSearch(key, types.GeoSearchQuery{From: from, By: types.ByRadius(1.7, types.Kilometers), Sort: types.NearestFirst})
			}
		})
	}
}
