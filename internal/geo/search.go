package geo

import (
	"math"
	"math/bits"

	"github.com/seawall/seawall/internal/zset"
)

// patience is how many members in a row may lie outside a window before a search leaps, which costs about as much as
// passing them.
const patience = 24

// few is how many members a packed set may have.
const few = 128

// Hit is a member that a search found. Member is a view, like any that the sorted set gives.
type Hit struct {
	Member string
	Score  float64
	Metres float64
}

// Search yields the members of z within the shape, each once. It looks at little more than those in the rectangle
// around the shape.
func (s *Shape) Search(z zset.ZSet, yield func(Hit) bool) {
	windows := s.windows(make([]window, 0, 8))
	if z.Len() <= few {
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
	var (
		members [few]zset.Pair
		n       int
		least   = uint64(math.MaxUint64)
		most    uint64
	)
	for _, w := range windows {
		least, most = min(least, w.least), max(most, w.most)
	}
	for member, score := range z.All {
		if score >= 0 && geohash(score) > most {
			break
		}
		if score >= 0 && geohash(score) >= least {
			members[n] = zset.Pair{Member: member, Score: score}
			n++
		}
	}
	for _, w := range windows {
		for _, m := range members[:n] {
			if w.has(geohash(m.Score)) && !s.offer(m.Member, m.Score, yield) {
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

// offer yields a member if it is within the shape, and reports whether to go on.
func (s *Shape) offer(member string, score float64, yield func(Hit) bool) bool {
	metres, within := s.Measure(At(score))
	return !within || yield(Hit{member, score, metres})
}

// searchWindow follows the order of geohashes, which leaves a window and comes back many times between its corners.
func (s *Shape) searchWindow(z zset.ZSet, w window, yield func(Hit) bool) bool {
	for from, leap := float64(w.least), true; leap; {
		leap = false
		misses := 0
		for member, score := range z.From(from) {
			hash := geohash(score)
			if hash > w.most {
				break
			}
			if !w.has(hash) {
				if misses++; misses < patience {
					continue
				}
				// Not every geohash in the last column is a float64, so the next may round to this one.
				from, leap = max(float64(w.next(hash)), math.Nextafter(score, math.Inf(1))), true
				break
			}
			misses = 0
			if !s.offer(member, score, yield) {
				return false
			}
		}
	}
	return true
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
