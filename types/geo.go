package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/geo"
)

// GeoPoint is a place, in degrees. Longitudes are within ±180, and latitudes within ±85.05112878.
type GeoPoint struct{ Longitude, Latitude float64 }

func (p GeoPoint) checked() (geo.Point, error) {
	point := geo.Point{Lon: p.Longitude, Lat: p.Latitude}
	if !point.Valid() {
		return point, fmt.Errorf("%w; got longitude %v, latitude %v", errs.ErrCoordinates, p.Longitude, p.Latitude)
	}
	return point, nil
}

func geoPointAt(score float64) GeoPoint {
	p := geo.At(score)
	return GeoPoint{p.Lon, p.Lat}
}

// GeoLocation is a member with its place.
type GeoLocation struct {
	Member              string
	Longitude, Latitude float64
}

// GeoUnit is a unit of length.
type GeoUnit uint8

// The units of length.
const (
	Meters GeoUnit = iota
	Kilometers
	Miles
	Feet
)

func (u GeoUnit) metres() (float64, error) {
	if u > Feet {
		return 0, fmt.Errorf("%w: unknown unit of length %d", errs.ErrInvalid, u)
	}
	return [...]float64{1, 1000, 1609.34, 0.3048}[u], nil
}

// GeoAdd adds members or moves them, and returns how many it added. It creates a missing key. A place outside the
// limits of a [GeoPoint] is ErrInvalid.
//
// The key is a sorted set whose scores are geohashes, so [Commands.ZRem] removes a member. A place is kept to within
// 0.4 m.
func (c Commands) GeoAdd(key string, locations ...GeoLocation) (int64, error) {
	return c.GeoAddArgs(key, GeoAddArgs{}, locations...)
}

// GeoAddArgs are the options of [Commands.GeoAddArgs]. NX with XX is ErrInvalid.
type GeoAddArgs struct {
	NX bool // only add members
	XX bool // only move members that are there
	Ch bool // count moved members as well as added ones
}

// GeoAddArgs is [Commands.GeoAdd] with options.
func (c Commands) GeoAddArgs(key string, args GeoAddArgs, locations ...GeoLocation) (int64, error) {
	members := make([]Z, len(locations))
	for i, l := range locations {
		p, err := GeoPoint{l.Longitude, l.Latitude}.checked()
		if err != nil {
			return 0, err
		}
		members[i] = Z{l.Member, p.Score()}
	}
	return c.ZAddArgs(key, ZAddArgs{NX: args.NX, XX: args.XX, Ch: args.Ch}, members...)
}

// GeoPos returns the place of each member. In a missing key, all are absent.
func (c Commands) GeoPos(key string, members ...string) ([]Maybe[GeoPoint], error) {
	return geoDescribe(c, key, members, geoPointAt)
}

// GeoHash returns the standard geohash of each member, in 11 characters. In a missing key, all are absent.
func (c Commands) GeoHash(key string, members ...string) ([]Maybe[string], error) {
	return geoDescribe(c, key, members, func(score float64) string { return geo.At(score).Text() })
}

func geoDescribe[T any](c Commands, key string, members []string, describe func(score float64) T) ([]Maybe[T], error) {
	scores, err := c.ZMScore(key, members...)
	if err != nil {
		return nil, err
	}
	described := make([]Maybe[T], len(scores))
	for i, score := range scores {
		if score.OK {
			described[i] = Maybe[T]{describe(score.Value), true}
		}
	}
	return described, nil
}

// GeoDist returns the distance between two members, or ErrNotFound if the key or either member is missing. It takes the
// Earth for a sphere, which is wrong by at most 0.6%.
func (c Commands) GeoDist(key, member1, member2 string, unit GeoUnit) (float64, error) {
	metres, err := unit.metres()
	if err != nil {
		return 0, err
	}
	scores, err := c.ZMScore(key, member1, member2)
	if err != nil {
		return 0, err
	}
	if !scores[0].OK || !scores[1].OK {
		return 0, errs.ErrNotFound
	}
	return geo.Distance(geo.At(scores[0].Value), geo.At(scores[1].Value)) / metres, nil
}
