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
// around the shape.
func (s *Shape) Search(z zset.ZSet, yield func(Hit) bool) {
	var room [8]window
	for _, w := range s.windows(room[:0]) {
		if !s.searchWindow(z, w, yield) {
			return
		}
	}
}

// searchWindow follows the order of geohashes, which leaves a window and comes back many times between its corners.
func (s *Shape) searchWindow(z zset.ZSet, w window, yield func(Hit) bool) bool {
	for from, leap := float64(w.least), true; leap; {
		leap = false
		misses := 0
		for member, score := range z.From(from) {
			if score >= 1<<63 || uint64(int64(score)) > w.most {
				break
			}
			if hash := uint64(int64(score)); !w.has(hash) {
				if misses++; misses < patience {
					continue
				}
				// Not every geohash in the last column is a float64, so the next may round to this one.
				from, leap = max(float64(w.next(hash)), math.Nextafter(score, math.Inf(1))), true
				break
			}
			misses = 0
			if metres, ok := s.Measure(At(score)); ok && !yield(Hit{member, score, metres}) {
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
