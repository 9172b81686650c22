package dict

import (
	"fmt"
	"math/rand/v2"

	"github.com/seawall/seawall/internal/errs"
)

// MaxRepeats is the most elements that a sample with repeats can have. Nothing else bounds its memory.
const MaxRepeats = 1 << 24

// Random returns a name and its value, each name with the same chance. The Dict must not be empty.
func (d *Dict) Random() (name, value string) { return d.lend(d.table.Random(rand.Uint64)).pair() }

// Sample draws from a collection of size distinct elements, as Redis does: up to count different ones, or if count is
// negative, that many with repeats. all returns every element in a new slice, and random any one. More than MaxRepeats
// is ErrTooLarge.
func Sample[T comparable](size int, count int64, all func() []T, random func() T) ([]T, error) {
	return sample(size, count, rand.IntN, all, random)
}

func sample[T comparable](size int, count int64, intN func(int) int, all func() []T, random func() T) ([]T, error) {
	// A draw costs a few times what listing an element does, and more once most draws are repeats.
	const listingPays = 4
	switch {
	case size == 0 || count == 0:
		return nil, nil
	case count < -MaxRepeats:
		return nil, fmt.Errorf("%w: count %d asks for more than %d elements", errs.ErrTooLarge, count, MaxRepeats)
	case count >= int64(size):
		return all(), nil
	case count == 1:
		return []T{random()}, nil
	case count < 0:
		if -count > int64(size/listingPays) {
			elements := all()
			random = func() T { return elements[intN(size)] }
		}
		picks := make([]T, -count)
		for i := range picks {
			picks[i] = random()
		}
		return picks, nil
	case count > int64(size/listingPays):
		elements := all()
		for i := range int(count) {
			j := i + intN(size-i)
			elements[i], elements[j] = elements[j], elements[i]
		}
		clear(elements[count:])
		return elements[:count], nil
	}
	picks, seen := make([]T, 0, count), make(map[T]struct{}, count)
	for int64(len(picks)) < count {
		pick := random()
		if seen[pick] = struct{}{}; len(seen) > len(picks) {
			picks = append(picks, pick)
		}
	}
	return picks, nil
}
