package command

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/geo"
	"github.com/seawall/seawall/types"
)

var geoCommands = []Command{
	{Name: "geoadd", Arity: -5, Flags: Write | DenyOOM, Keys: oneKey, Run: geoAdd},
	{Name: "geopos", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: geoPos},
	{Name: "geodist", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: geoDist},
	{Name: "geohash", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error {
		return c.replyMaybes(c.DB.GeoHash(c.Args[1], c.Args[2:]...))
	}},
	{Name: "geosearch", Arity: -7, Flags: ReadOnly, Keys: oneKey, Run: geoSearch},
	{Name: "geosearchstore", Arity: -8, Flags: Write | DenyOOM, Keys: twoKeys, Run: geoSearchStore},
	{Name: "georadius", Arity: -6, Flags: Write | DenyOOM, Keys: oneKey, FindKeys: geoRadiusKeys(6), Run: geoRadius},
	{Name: "georadius_ro", Arity: -6, Flags: ReadOnly, Keys: oneKey, Run: geoRadius},
	{Name: "georadiusbymember", Arity: -5, Flags: Write | DenyOOM, Keys: oneKey, FindKeys: geoRadiusKeys(5), Run: geoRadiusByMember},
	{Name: "georadiusbymember_ro", Arity: -5, Flags: ReadOnly, Keys: oneKey, Run: geoRadiusByMember},
}

var geoMessages = []message{{errs.ErrNotFound, "ERR could not decode requested zset member"}}

// geoPoint takes a longitude and a latitude.
func (c *Call) geoPoint() (lon, lat float64) {
	lon, lat = c.float(c.next()), c.float(c.next())
	if !(geo.Point{Lon: lon, Lat: lat}).Valid() {
		pair := strings.NewReplacer("+Inf", "inf", "-Inf", "-inf").Replace(fmt.Sprintf("%f,%f", lon, lat))
		c.fail(Errorf("ERR invalid longitude,latitude pair %s", pair))
	}
	return lon, lat
}

func (c *Call) geoUnit() types.GeoUnit {
	switch {
	case c.option("km", 0):
		return types.Kilometers
	case c.option("mi", 0):
		return types.Miles
	case c.option("ft", 0):
		return types.Feet
	case !c.option("m", 0):
		c.fail(Error("ERR unsupported unit provided. please use M, KM, FT, MI"))
	}
	return types.Meters
}

// writeGeoPoint writes degrees with 17 decimals, less the zeros that they end with.
func (c *Call) writeGeoPoint(lon, lat float64) {
	c.Reply.Array(2)
	for _, degrees := range [...]float64{lon, lat} {
		c.Reply.DoubleText(strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(degrees, 'f', 17, 64), "0"), "."))
	}
}

// writeGeoDistance writes a string with four decimals, also in RESP3.
func (c *Call) writeGeoDistance(d float64) {
	c.Reply.Bulk(strconv.FormatFloat(math.RoundToEven(d*1e4)/1e4, 'f', 4, 64))
}

func geoAdd(c *Call) error {
	var args types.GeoAddArgs
	c.from(2)
	for options := true; options; {
		switch {
		case c.option("nx", 0):
			args.NX = true
		case c.option("xx", 0):
			args.XX = true
		case c.option("ch", 0):
			args.Ch = true
		default:
			options = false
		}
	}
	if len(c.rest) == 0 || len(c.rest)%3 != 0 || args.NX && args.XX {
		return ErrSyntax
	}
	locations := make([]types.GeoLocation, 0, len(c.rest)/3)
	for c.more() {
		lon, lat := c.geoPoint()
		locations = append(locations, types.GeoLocation{Member: c.next(), Longitude: lon, Latitude: lat})
	}
	if c.err != nil {
		return c.err
	}
	return c.replyInt(c.DB.GeoAddArgs(c.Args[1], args, locations...))
}

func geoPos(c *Call) error {
	points, err := c.DB.GeoPos(c.Args[1], c.Args[2:]...)
	c.Reply.Array(len(points))
	for _, p := range points {
		if p.OK {
			c.writeGeoPoint(p.Value.Longitude, p.Value.Latitude)
		} else {
			c.Reply.NullArray()
		}
	}
	return err
}

func geoDist(c *Call) error {
	key, from, to, unit := c.next(), c.next(), c.next(), types.Meters
	if len(c.rest) == 1 {
		unit = c.geoUnit()
	}
	if err := c.end(); err != nil {
		return err
	}
	d, err := c.DB.GeoDist(key, from, to, unit)
	if err != nil {
		return c.replyNull(err)
	}
	c.writeGeoDistance(d)
	return nil
}
