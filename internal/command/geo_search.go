package command

import (
	"cmp"

	"github.com/seawall/seawall/types"
)

// A geoQuery is any of the commands that search, as far as it has been read.
type geoQuery struct {
	types.GeoSearchQuery
	src       string
	dst       types.Maybe[string]
	storeDist bool
	members   []string // every center that was named

	withDist, withHash, withCoord bool
}

func (q *geoQuery) fromMember(c *Call) {
	member := c.next()
	q.From, q.members = types.FromMember(member), append(q.members, member)
}

func (q *geoQuery) byRadius(c *Call) {
	radius := c.floatOr(c.next(), "ERR need numeric radius")
	if radius < 0 {
		c.fail(Error("ERR radius cannot be negative"))
	}
	q.By = types.ByRadius(radius, c.geoUnit())
}

func (q *geoQuery) byBox(c *Call) {
	width, height := c.floatOr(c.next(), "ERR need numeric width"), c.floatOr(c.next(), "ERR need numeric height")
	if width < 0 || height < 0 {
		c.fail(Error("ERR height or width cannot be negative"))
	}
	q.By = types.ByBox(width, height, c.geoUnit())
}

// option takes one of the options that every search has.
func (q *geoQuery) option(c *Call) {
	switch {
	case c.option("withdist", 0):
		q.withDist = true
	case c.option("withhash", 0):
		q.withHash = true
	case c.option("withcoord", 0):
		q.withCoord = true
	case c.option("any", 0):
		q.Any = true
	case c.option("asc", 0):
		q.Sort = types.NearestFirst
	case c.option("desc", 0):
		q.Sort = types.FarthestFirst
	case c.option("count", 1):
		if q.Count = c.int(c.next()); q.Count < 1 {
			c.fail(Error("ERR COUNT must be > 0"))
		}
	default:
		c.fail(ErrSyntax)
	}
}

// details returns how many things are told of each member beside its name.
func (q *geoQuery) details() (n int) {
	for _, with := range [...]bool{q.withDist, q.withHash, q.withCoord} {
		if with {
			n++
		}
	}
	return n
}

func (q *geoQuery) checkStore(c *Call, what string) {
	if q.dst.OK && q.details() > 0 {
		c.fail(Errorf("ERR %s is not compatible with WITHDIST, WITHHASH and WITHCOORD options", what))
	}
}

func geoSearch(c *Call) error { return (&geoQuery{src: c.next()}).search(c) }

func geoSearchStore(c *Call) error {
	return (&geoQuery{dst: types.Maybe[string]{Value: c.next(), OK: true}, src: c.next()}).search(c)
}

func (q *geoQuery) search(c *Call) error {
	var point, circle, box bool
	for c.more() {
		switch {
		case q.dst.OK && c.option("storedist", 0):
			q.storeDist = true
		case !point && c.option("frommember", 1):
			q.fromMember(c)
		case q.members == nil && c.option("fromlonlat", 2):
			q.From, point = types.FromLonLat(c.geoPoint()), true
		case !box && c.option("byradius", 2):
			q.byRadius(c)
			circle = true
		case !circle && c.option("bybox", 3):
			q.byBox(c)
			box = true
		default:
			q.option(c)
		}
	}
	q.checkStore(c, "GEOSEARCHSTORE")
	if !point && q.members == nil {
		c.fail(Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Args[0]))
	}
	if !circle && !box {
		c.fail(Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", c.Args[0]))
	}
	return q.run(c)
}

func geoRadius(c *Call) error {
	q := geoQuery{src: c.next()}
	q.From = types.FromLonLat(c.geoPoint())
	q.byRadius(c)
	return q.radius(c)
}

func geoRadiusByMember(c *Call) error {
	q := geoQuery{src: c.next()}
	q.fromMember(c)
	if q.byRadius(c); c.err != nil {
		if n, err := c.DB.ZCard(q.src); n == 0 && err == nil { // Redis reads no radius if the key is missing
			c.err, q.By = nil, types.ByRadius(0, types.Meters)
			c.from(5)
		}
	}
	return q.radius(c)
}

// radius reads the options of the GEORADIUS family, and runs the search.
func (q *geoQuery) radius(c *Call) error {
	for stores := c.command.Flags&Write != 0; c.more(); {
		switch {
		case stores && c.option("store", 1):
			q.dst, q.storeDist = types.Maybe[string]{Value: c.next(), OK: true}, false
		case stores && c.option("storedist", 1):
			q.dst, q.storeDist = types.Maybe[string]{Value: c.next(), OK: true}, true
		default:
			q.option(c)
		}
	}
	q.checkStore(c, "STORE option in GEORADIUS")
	return q.run(c)
}

// geoRadiusKeys returns the FindKeys of a GEORADIUS whose options begin at an argument. The last STORE counts.
func geoRadiusKeys(options int) func([]string) []string {
	return func(args []string) []string {
		keys := args[1:2:2]
		for i := options; i+1 < len(args); i++ {
			if is(args[i], "store") || is(args[i], "storedist") {
				i++
				keys = []string{args[1], args[i]}
			}
		}
		return keys
	}
}

// checkSource returns the errors that Redis finds in the key before it has read all the arguments.
func (q *geoQuery) checkSource(c *Call) error {
	n, err := c.DB.ZCard(q.src)
	for i := 0; i < len(q.members) && n > 0 && err == nil; i++ {
		_, err = c.DB.ZScore(q.src, q.members[i])
	}
	return err
}

func (q *geoQuery) run(c *Call) error {
	if q.Any && q.Count == 0 {
		c.fail(Error("ERR the ANY argument requires COUNT argument"))
	}
	if c.err != nil || len(q.members) > 1 {
		if err := cmp.Or(q.checkSource(c), c.err); err != nil {
			return err
		}
	}
	switch {
	case q.storeDist:
		return c.replyInt(c.DB.GeoSearchStoreDist(q.dst.Value, q.src, q.GeoSearchQuery))
	case q.dst.OK:
		return c.replyInt(c.DB.GeoSearchStore(q.dst.Value, q.src, q.GeoSearchQuery))
	}
	results, err := c.DB.GeoSearch(q.src, q.GeoSearchQuery)
	c.Reply.Array(len(results))
	for _, r := range results {
		if n := q.details(); n > 0 {
			c.Reply.Array(1 + n)
		}
		c.Reply.Bulk(r.Member)
		if q.withDist {
			c.writeGeoDistance(r.Dist)
		}
		if q.withHash {
			c.Reply.Int(r.Hash)
		}
		if q.withCoord {
			c.writeGeoPoint(r.Longitude, r.Latitude)
		}
	}
	return err
}
