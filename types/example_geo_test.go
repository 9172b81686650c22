package types_test

import (
	"fmt"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// Shops nearby, the nearest first.
func ExampleCommands_GeoSearch() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_, _ = c.GeoAdd("shops",
		types.GeoLocation{Member: "bakery", Longitude: 2.3470, Latitude: 48.8530},
		types.GeoLocation{Member: "florist", Longitude: 2.3530, Latitude: 48.8575},
		types.GeoLocation{Member: "garage", Longitude: 2.2950, Latitude: 48.8740})
	shops, _ := c.GeoSearch("shops", types.GeoSearchQuery{
		From: types.FromLonLat(2.3522, 48.8566),
		By:   types.ByRadius(1, types.Kilometers),
		Sort: types.NearestFirst,
	})
	for _, shop := range shops {
		fmt.Printf("%s: %.2f km\n", shop.Member, shop.Dist)
	}
	// Output:
	// florist: 0.12 km
	// bakery: 0.55 km
}
