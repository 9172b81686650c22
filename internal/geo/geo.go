// Package geo keeps places on the Earth as the scores of a sorted set, and finds those within a shape.
//
// A score is Redis's geohash: the column of the longitude and the row of the latitude, in a grid of 2^26 by 2^26, with
// their bits interleaved and the longitude's higher. The greatest longitude and latitude fall in one more column and
// row. The Earth is a sphere.
package geo

import "math"

// The limits of a Point in degrees, either way. They are those of the Web Mercator projection.
const (
	MaxLongitude = 180
	MaxLatitude  = 85.05112878
)

const (
	gridBits = 26
	gridSize = 1 << gridBits

	rowBits    = 0x5555555555555555
	columnBits = rowBits << 1

	earthRadius = 6372797.560856 // metres, as Redis has it
	radian      = math.Pi / 180
)

// Point is a place, in degrees.
type Point struct{ Lon, Lat float64 }

// Valid reports whether the point is within the limits.
func (p Point) Valid() bool { return math.Abs(p.Lon) <= MaxLongitude && math.Abs(p.Lat) <= MaxLatitude }

// Score returns the geohash of a valid point.
func (p Point) Score() float64 {
	return float64(interleave(line(p.Lon, MaxLongitude), line(p.Lat, MaxLatitude)))
}

// line returns the column or the row of a coordinate that goes from -limit to limit.
func line(degrees, limit float64) int64 {
	return int64(math.Floor((degrees + limit) / (2 * limit) * gridSize))
}

// edge returns where a column or row begins. The conversion keeps the product from being fused with the sum, so that
// every processor gives the same.
func edge(line int64, limit float64) float64 {
	return float64(float64(line)/gridSize*(2*limit)) - limit
}

// At returns the middle of a score's cell. A score that is no geohash gives some valid point.
func At(score float64) Point {
	var hash uint64
	switch {
	case score >= 0 && score < 1<<64:
		hash = uint64(score)
	case score < 0:
		hash = uint64(int64(max(score, math.MinInt64)))
	}
	return Point{middle(gather(hash>>1), MaxLongitude), middle(gather(hash), MaxLatitude)}
}

func middle(line int64, limit float64) float64 {
	if line >= gridSize {
		return limit
	}
	return (edge(line, limit) + edge(line+1, limit)) / 2
}

func interleave(column, row int64) uint64 { return spread(column)<<1 | spread(row) }

// spread moves bit i of a 32-bit number to bit 2i.
func spread(line int64) uint64 {
	v := uint64(line)
	v = (v | v<<16) & 0x0000ffff0000ffff
	v = (v | v<<8) & 0x00ff00ff00ff00ff
	v = (v | v<<4) & 0x0f0f0f0f0f0f0f0f
	v = (v | v<<2) & 0x3333333333333333
	return (v | v<<1) & rowBits
}

// gather undoes spread, and ignores the odd bits.
func gather(v uint64) int64 {
	v &= rowBits
	v = (v | v>>1) & 0x3333333333333333
	v = (v | v>>2) & 0x0f0f0f0f0f0f0f0f
	v = (v | v>>4) & 0x00ff00ff00ff00ff
	v = (v | v>>8) & 0x0000ffff0000ffff
	return int64(uint32(v | v>>16))
}

// Text returns the standard geohash, whose latitudes reach the poles. As in Redis it has ten characters and a "0".
func (p Point) Text() string {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	hash := interleave(line(p.Lon, MaxLongitude), line(p.Lat, 90))
	text := [11]byte{10: '0'}
	for i := range 10 {
		text[i] = alphabet[hash>>(2*gridBits-5*(i+1))&31]
	}
	return string(text[:])
}

// Distance returns the metres between two points, along a great circle.
func Distance(p, q Point) float64 { return distance(p, math.Cos(p.Lat*radian), q) }

// distance is the haversine formula, given the cosine of p's latitude.
func distance(p Point, cosLat float64, q Point) float64 {
	across := sin((float64(q.Lon*radian) - float64(p.Lon*radian)) / 2)
	if across == 0 {
		return earthRadius * math.Abs(latitudeGap(p, q))
	}
	along := sin(latitudeGap(p, q) / 2)
	return 2 * earthRadius * asin(math.Sqrt(min(1, along*along+cosLat*math.Cos(q.Lat*radian)*across*across)))
}

// latitudeGap is in radians. Without the conversions a fused operation would part a point from itself.
func latitudeGap(p, q Point) float64 { return float64(q.Lat*radian) - float64(p.Lat*radian) }

// smallAngle is about 100 km in the haversine formula. Below it four terms of a series are as exact as a float64, and
// several times quicker than the general functions.
const smallAngle = 1.0 / 128

func sin(x float64) float64 {
	if xx := x * x; xx < smallAngle*smallAngle {
		return x + x*xx*(-1.0/6+xx*(1.0/120-xx*(1.0/5040)))
	}
	return math.Sin(x)
}

func asin(x float64) float64 {
	if xx := x * x; xx < smallAngle*smallAngle {
		return x + x*xx*(1.0/6+xx*(3.0/40+xx*(15.0/336)))
	}
	return math.Asin(x)
}
