package geo

import (
	"math"
	"math/bits"

	"github.com/seawall/seawall/internal/zset"
)

// patience is how many members in a row may lie outside a window before a search leaps, which costs about as much as
// passing them.
const patience = 24

// Hit is a member that a search found. Member is a view, like any that the sorted set gives.
type Hit struct {
	Member string
	Score  float64
	Metres float64
}

// Search yields the members of z within the shape, each once. It looks at little more than those in the rectangle
// around the shape. They come in Redis's order, unless anyOrder allows a quicker one.
func (s *Shape) Search(z zset.ZSet, anyOrder bool, yield func(Hit) bool) {
	t := tour{shift: gridBits + 1} // one cell
	if !anyOrder {
		t = s.tour()
	}
	windows := s.windows(make([]window, 0, 8), t)
	if z.Len() <= zset.MaxPacked {
		s.searchFew(z, windows, yield)
		return
	}
	for _, w := range windows {
		if !s.searchWindow(z, w, yield) {
			return
		}
	}
}

// searchFew reads a set once, since in the packed form every seek would read it from the start.
func (s *Shape) searchFew(z zset.ZSet, windows []window, yield func(Hit) bool) {
	members, least, most := make([]zset.Pair, 0, 24), uint64(math.MaxUint64), uint64(0)
	for _, w := range windows {
		least, most = min(least, w.least), max(most, w.most)
	}
	for member, score := range z.All {
		if score >= 0 && geohash(score) > most {
			break
		}
		if score >= 0 && geohash(score) >= least {
			members = append(members, zset.Pair{Member: member, Score: score})
		}
	}
	for _, w := range windows {
		for _, m := range members {
			if !w.has(geohash(m.Score)) {
				continue
			}
			if metres, within := s.Measure(At(m.Score)); within && !yield(Hit{m.Member, m.Score, metres}) {
				return
			}
		}
	}
}

// geohash is for a score that is not negative. One that is too great to be a geohash stays so.
func geohash(score float64) uint64 {
	if score > 1<<62 {
		return 1 << 62
	}
	return uint64(int64(score))
}

// searchWindow follows the order of geohashes, which leaves a window and comes back many times between its corners.
func (s *Shape) searchWindow(z zset.ZSet, w window, yield func(Hit) bool) bool {
	for cursor, misses := z.Seek(float64(w.least)), 0; ; {
		score, ok := cursor.Next()
		switch hash := geohash(score); {
		case !ok || hash > w.most:
			return true
		case w.has(hash):
			if metres, within := s.Measure(At(score)); within && !yield(Hit{cursor.Member(), score, metres}) {
				return false
			}
			misses = 0
		case misses < patience:
			misses++
		default:
			// Not every geohash in the last column is a float64, so the next may round to this one.
			cursor, misses = z.Seek(max(float64(w.next(hash)), math.Nextafter(score, math.Inf(1)))), 0
		}
	}
}

func (w window) has(hash uint64) bool {
	x, y := hash&columnBits, hash&rowBits
	return x >= w.least&columnBits && x <= w.most&columnBits && y >= w.least&rowBits && y <= w.most&rowBits
}

// next returns the window's first geohash after one that is outside it and below its greatest corner. It halves the
// window until the geohash is in neither half, as in Tropf and Herzog, "Multidimensional range search in dynamically
// balanced trees" (1981).
func (w window) next(hash uint64) (next uint64) {
	for hash > w.least && hash < w.most {
		top := bits.Len64(w.least^w.most) - 1
		bit := uint64(1) << top
		below := uint64(rowBits) << (top & 1) & (bit - 1) // the lower bits of the same coordinate
		if upper := w.least&^below | bit; hash&bit != 0 {
			w.least = upper
		} else {
			next, w.most = upper, w.most&^bit|below
		}
	}
	if hash < w.least {
		return w.least
	}
	return next
}
