package geo

import (
	"cmp"
	"math"
	"slices"
)

// Shape is a circle or a box around a valid point. Its lengths are in metres, and are not negative.
type Shape struct {
	center Point
	cosLat float64
	// halfWidth and halfHeight are both the radius of a circle.
	halfWidth, halfHeight float64
	box                   bool
}

// Circle returns the points within radius of center.
func Circle(center Point, radius float64) Shape {
	return Shape{center, math.Cos(center.Lat * radian), radius, radius, false}
}

// Box returns the points within half of height of center's latitude, and within half of width of the point that has
// their own latitude and center's longitude.
func Box(center Point, width, height float64) Shape {
	return Shape{center, math.Cos(center.Lat * radian), width / 2, height / 2, true}
}

// Measure returns a point's distance from the center, if the point is in the shape.
func (s *Shape) Measure(p Point) (metres float64, within bool) {
	if s.box && (earthRadius*math.Abs(latitudeGap(s.center, p)) > s.halfHeight ||
		Distance(p, Point{s.center.Lon, p.Lat}) > s.halfWidth) {
		return 0, false
	}
	metres = distance(s.center, s.cosLat, p)
	return metres, s.box || metres <= s.halfWidth
}

// reach returns how many degrees of longitude and of latitude the shape extends from its center, at most.
func (s *Shape) reach() (lon, lat float64) {
	lat = min(s.halfHeight/earthRadius/radian, 180)
	farthest, angle := math.Abs(s.center.Lat)+lat, s.halfWidth/earthRadius
	switch {
	case s.box && angle < math.Pi/2:
		lon = 2 * asin(sin(angle/2)/math.Cos(min(farthest, MaxLatitude)*radian)) / radian
	case !s.box && farthest < 90:
		lon = asin(sin(angle)/s.cosLat) / radian
	default:
		lon = 180
	}
	if lon < 89 { // and not NaN
		return lon, lat
	}
	return 180, lat // two ends that came round the Earth must not share a cell
}

// A window is a rectangle of the grid, given by the geohashes of its least and greatest corners.
type window struct {
	least, most uint64
	turn        int
}

// windows appends rectangles that cover the shape and do not overlap, in the order of a tour.
func (s *Shape) windows(windows []window, t tour) []window {
	// A line to spare on each side outweighs any rounding.
	lon, lat := s.reach()
	west, east := line(s.center.Lon-lon, MaxLongitude)-1, line(s.center.Lon+lon, MaxLongitude)+1
	south := max(line(s.center.Lat-lat, MaxLatitude)-1, 0)
	north := min(line(s.center.Lat+lat, MaxLatitude)+1, gridSize)
	cut := func(west, east int64) {
		for x := west >> t.shift; x <= east>>t.shift; x++ {
			for y := south >> t.shift; y <= north>>t.shift; y++ {
				windows = append(windows, window{
					least: interleave(max(west, x<<t.shift), max(south, y<<t.shift)),
					most:  interleave(min(east, (x+1)<<t.shift-1), min(north, (y+1)<<t.shift-1)),
					turn:  t.turn(x, y),
				})
			}
		}
	}
	switch {
	case lon == 180:
		cut(0, gridSize)
	case west <= 0:
		cut(0, east)
		cut(west+gridSize, gridSize)
	case east >= gridSize:
		cut(0, east-gridSize)
		cut(west, gridSize)
	default:
		cut(west, east)
	}
	slices.SortStableFunc(windows, func(a, b window) int { return cmp.Compare(a.turn, b.turn) })
	return windows
}

// A tour is the order in which Redis searches: in a coarser grid, the center's cell and then its eight neighbours.
// Unsorted results show that order, so it is kept, but it has no say in what is found.
type tour struct {
	shift uint // from a line of the grid to a line of cells
	x, y  int64
}

func (s *Shape) tour() tour {
	const halfEquator = 20037726.37
	radius, lat := s.halfWidth, math.Abs(s.center.Lat)
	if s.box {
		radius = math.Hypot(s.halfWidth, s.halfHeight)
	}
	bits := -1
	for ; radius < halfEquator && bits < gridBits+2; radius *= 2 {
		bits++
	}
	if lat > 66 {
		bits--
	}
	if lat > 80 {
		bits--
	}
	t := s.tourAt(min(max(bits, 1), gridBits))
	if t.shift < gridBits-1 && t.fallsShort(s) {
		return s.tourAt(gridBits - int(t.shift) - 1)
	}
	return t
}

func (s *Shape) tourAt(bits int) tour {
	shift := uint(gridBits - bits)
	return tour{shift, line(s.center.Lon, MaxLongitude) >> shift, line(s.center.Lat, MaxLatitude) >> shift}
}

// wrap brings a line of cells back into the grid.
func (t tour) wrap(line int64) int64 { return line & (gridSize>>t.shift - 1) }

// fallsShort reports whether the neighbours end before the shape does, by Redis's estimate.
func (t tour) fallsShort(s *Shape) bool {
	lat := s.halfHeight / earthRadius / radian
	lon := s.halfWidth / earthRadius / math.Cos((math.Abs(s.center.Lat)+lat)*radian) / radian
	short := func(line int64, center, reach, limit float64) bool {
		return edge((t.wrap(line+1)+1)<<t.shift, limit) < center+reach || edge(t.wrap(line-1)<<t.shift, limit) > center-reach
	}
	return short(t.x, s.center.Lon, lon, MaxLongitude) || short(t.y, s.center.Lat, lat, MaxLatitude)
}

// turn returns when a cell is visited. Those that Redis does not visit come last.
func (t tour) turn(x, y int64) int {
	const last = 9
	side := func(line, center int64) int {
		switch line {
		case center:
			return 0
		case t.wrap(center + 1):
			return 1
		case t.wrap(center - 1):
			return 2
		}
		return 3
	}
	return [4][4]int{
		{0, 1, 2, last}, // the center, north, south
		{3, 5, 7, last}, // to the east of those
		{4, 6, 8, last}, // to the west
		{last, last, last, last},
	}[side(x, t.x)][side(y, t.y)]
}
