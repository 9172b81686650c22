package dict

import (
	"math/rand/v2"
	"sync"
)

// Dice are a source of choices that repeat from run to run. They are safe for concurrent use.
type Dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

// NewDice returns the dice of a seed.
func NewDice(seed uint64) *Dice { return &Dice{random: rand.New(rand.NewPCG(seed, 0))} }

// Roll is [Sample] with dice. The order of a table differs in each process, so the caller sorts the elements.
func Roll[T comparable](d *Dice, sorted []T, count int64) ([]T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	intN := d.random.IntN
	return sample(len(sorted), count, intN, func() []T { return sorted }, func() T { return sorted[intN(len(sorted))] })
}
