// Package celltest checks that a large form keeps the promises of cell.Large.
package celltest

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
)

// Check makes rounds of random edits of v, and checks after each that their inverses undo them, that their journal
// repeats them, that a clone and a freeze are independent, that a dump rebuilds the value, and that distorted changes do
// not break it. state describes all that a user could see of a value, and fails the test if its invariants do not hold.
func Check[V cell.Large, S any](t *testing.T, v V, rounds int, edit func(*rand.Rand, V, *change.Recorder), state func(V) S) {
	t.Helper()
	copyBy := func(method func(cell.Large) cell.Large, v V) V {
		c, _ := method(v).(V)
		return c
	}
	r := rand.New(rand.NewPCG(1, 2))
	replica := copyBy(cell.Clone, v)
	for round := range rounds {
		var journal []change.Change
		rec := change.Recorder{Journal: func(c change.Change) {
			c.A, c.B = strings.Clone(c.A), strings.Clone(c.B)
			journal = append(journal, c)
		}}
		before := state(v)
		var frozen iter.Seq[change.Change]
		if round%8 == 2 {
			frozen = cell.Freeze(v)
		}
		for range 1 + r.IntN(8) {
			edit(r, v, &rec)
		}
		if round%8 == 1 {
			require.Equal(t, before, state(replica), "round %d, after editing the original of a clone", round)
		}
		if frozen != nil {
			thawed, _ := v.Blank().(V)
			for c := range frozen {
				require.NoError(t, thawed.Apply(c), "round %d, frozen %+v", round, c)
			}
			require.Equal(t, before, state(thawed), "round %d, after editing what was frozen", round)
		}
		if r.IntN(3) == 0 {
			for _, c := range slices.Backward(rec.Inverses) {
				require.NoError(t, v.Apply(c), "round %d, inverse %+v", round, c)
			}
			require.Equal(t, before, state(v), "round %d, after undoing", round)
			continue
		}
		for _, c := range journal {
			require.NoError(t, replica.Apply(c), "round %d, journal %+v", round, c)
		}
		require.Equal(t, state(v), state(replica), "round %d, after replaying", round)
		if round%8 == 0 {
			replica = copyBy(cell.Clone, v) // the next rounds edit both, each at its own time
			require.Equal(t, state(v), state(replica), "round %d, cloned", round)
			victim := copyBy(cell.Rebuild, v)
			require.Equal(t, state(v), state(victim), "round %d, from a dump", round)
			for _, c := range append(journal, rec.Inverses...) {
				_ = victim.Apply(distort(r, c))
			}
			state(copyBy(cell.Rebuild, victim))
		}
	}
}

func distort(r *rand.Rand, c change.Change) change.Change {
	numbers := []int64{0, 1, -1, c.N + 1, c.M - 1, 1 << 40, math.MaxInt64, math.MinInt64}
	switch r.IntN(6) {
	case 0:
		c.Op = change.Op(r.IntN(20))
	case 1:
		c.A = c.A[:r.IntN(len(c.A)+1)]
	case 2:
		c.B = c.B[:r.IntN(len(c.B)+1)] + "\xff"
	case 3:
		c.N = numbers[r.IntN(len(numbers))]
	case 4:
		c.M = numbers[r.IntN(len(numbers))]
	}
	return c
}
