package types

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/geo"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

// GeoCenter is where a search is from. Make one with [FromMember] or [FromLonLat].
type GeoCenter struct {
	member Maybe[string]
	point  Maybe[GeoPoint]
}

// FromMember is the place of a member of the key that is searched.
func FromMember(member string) GeoCenter { return GeoCenter{member: Maybe[string]{member, true}} }

// FromLonLat is a place within the limits of a [GeoPoint].
func FromLonLat(longitude, latitude float64) GeoCenter {
	return GeoCenter{point: Maybe[GeoPoint]{GeoPoint{longitude, latitude}, true}}
}

// GeoShape is the area of a search. Make one with [ByRadius] or [ByBox].
type GeoShape struct {
	width, height float64 // both the radius of a circle
	unit          GeoUnit
	circle, box   bool
}

// ByRadius is a circle around the center. The distances that are found have its unit.
func ByRadius(radius float64, unit GeoUnit) GeoShape {
	return GeoShape{width: radius, height: radius, unit: unit, circle: true}
}

// ByBox is a box around the center, whose width runs east to west. The distances that are found have its unit.
func ByBox(width, height float64, unit GeoUnit) GeoShape {
	return GeoShape{width: width, height: height, unit: unit, box: true}
}

// GeoSort is the order of a search's results.
type GeoSort uint8

// The orders of a search.
const (
	Unsorted GeoSort = iota // but nearest first if there is a Count without Any
	NearestFirst
	FarthestFirst
)

// GeoSearchQuery says what to search for. From and By are required.
type GeoSearchQuery struct {
	From  GeoCenter
	By    GeoShape
	Sort  GeoSort
	Count int64 // keep only the first so many; 0 keeps all
	Any   bool  // stop at Count members, whichever they are, and sort those
}

// GeoResult is a member that a search found.
type GeoResult struct {
	GeoLocation
	Dist float64 // from the center, in the unit of the shape
	Hash int64   // the member's score
}

// check returns the metres in the query's unit.
func (q *GeoSearchQuery) check() (unit float64, err error) {
	var problem string
	switch {
	case !q.From.member.OK && !q.From.point.OK:
		problem = "a center in From"
	case !q.By.circle && !q.By.box:
		problem = "a shape in By"
	case min(q.By.width, q.By.height) < 0 || math.IsNaN(q.By.width+q.By.height):
		problem = "lengths that are not negative or NaN"
	case q.Sort > FarthestFirst:
		problem = "a known order"
	case q.Count < 0:
		problem = "a Count that is not negative"
	case q.Any && q.Count == 0:
		problem = "a Count if it has Any"
	default:
		if _, err := q.From.point.Value.checked(); err != nil {
			return 0, err
		}
		return q.By.unit.metres()
	}
	return 0, fmt.Errorf("%w: a geographic search needs %s", errs.ErrInvalid, problem)
}

func (q *GeoSearchQuery) shape(z zset.ZSet, unit float64) (geo.Shape, error) {
	center := geo.Point{Lon: q.From.point.Value.Longitude, Lat: q.From.point.Value.Latitude}
	if q.From.member.OK {
		score, found := z.Score(q.From.member.Value)
		if !found {
			return geo.Shape{}, errs.ErrNotFound
		}
		center = geo.At(score)
	}
	if q.By.box {
		return geo.Box(center, q.By.width*unit, q.By.height*unit), nil
	}
	return geo.Circle(center, q.By.width*unit), nil
}

func (q *GeoSearchQuery) sorts() bool { return q.Sort != Unsorted || q.Count > 0 && !q.Any }

// first sorts hits, and returns those that the query keeps.
func (q *GeoSearchQuery) first(hits []geo.Hit) []geo.Hit {
	if q.sorts() {
		slices.SortFunc(hits, func(a, b geo.Hit) int {
			switch {
			case a.Metres == b.Metres:
				return cmp.Or(cmp.Compare(a.Score, b.Score), strings.Compare(a.Member, b.Member))
			case a.Metres < b.Metres == (q.Sort == FarthestFirst):
				return 1
			}
			return -1
		})
	}
	if q.Count > 0 && q.Count < int64(len(hits)) {
		return hits[:q.Count]
	}
	return hits
}

// geoSearch appends to hits what a query finds, with members that are valid for good.
func (c Commands) geoSearch(key string, q *GeoSearchQuery, hits []geo.Hit) (_ []geo.Hit, unit float64, err error) {
	if unit, err = q.check(); err != nil {
		return nil, 0, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Read); err != nil {
		return nil, 0, err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return nil, unit, nil
	}
	z := zset.Of(&k.Cell)
	shape, err := q.shape(z, unit)
	if err != nil {
		return nil, 0, err
	}
	least, most := 0.0, math.Inf(1) // a hit beyond these has Count others before it
	shape.Search(z, q.sorts() && !q.Any, func(hit geo.Hit) bool {
		if hit.Metres < least || hit.Metres > most {
			return true
		}
		hits = append(hits, hit)
		if q.Count > 0 && int64(len(hits))/2 > q.Count {
			if hits = q.first(hits); q.Sort == FarthestFirst {
				least = hits[q.Count-1].Metres
			} else {
				most = hits[q.Count-1].Metres
			}
		}
		return !q.Any || int64(len(hits)) < q.Count
	})
	z.Lend()
	return hits, unit, nil
}

// GeoSearch returns the members within a shape, and none if the key is missing. It returns ErrNotFound if the key lacks
// the member that the search is from. Its cost follows the members near the shape, not the size of the key.
func (c Commands) GeoSearch(key string, q GeoSearchQuery) ([]GeoResult, error) {
	var room [32]geo.Hit
	hits, unit, err := c.geoSearch(key, &q, room[:0])
	if len(hits) == 0 {
		return nil, err
	}
	hits = q.first(hits)
	results := make([]GeoResult, len(hits))
	for i, hit := range hits {
		p := geo.At(hit.Score)
		results[i] = GeoResult{GeoLocation{hit.Member, p.Lon, p.Lat}, hit.Metres / unit, int64(hit.Score)}
	}
	return results, nil
}

// GeoSearchStore stores at dst what [Commands.GeoSearch] finds in src, and returns how many members that is. They take
// the place of a value of any type and of its TTL, and if there are none dst is deleted.
func (c Commands) GeoSearchStore(dst, src string, q GeoSearchQuery) (int64, error) {
	return c.geoSearchStore(dst, src, &q, false)
}

// GeoSearchStoreDist is [Commands.GeoSearchStore] with distances for scores, in the unit of the shape.
func (c Commands) GeoSearchStoreDist(dst, src string, q GeoSearchQuery) (int64, error) {
	return c.geoSearchStore(dst, src, &q, true)
}

func (c Commands) geoSearchStore(dst, src string, q *GeoSearchQuery, distances bool) (int64, error) {
	return c.zsetStore(dst, []string{src}, "geosearchstore", func(c Commands) ([]Z, cell.Cell, error) {
		hits, unit, err := c.geoSearch(src, q, nil)
		hits = q.first(hits)
		pairs := make([]Z, len(hits))
		for i, hit := range hits {
			if pairs[i] = (Z{hit.Member, hit.Score}); distances {
				pairs[i].Score = hit.Metres / unit
			}
		}
		return zset.Sorted(pairs), cell.Cell{}, err
	})
}
