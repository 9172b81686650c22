package heap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var grown []byte // makes the slice escape, so that the allocator chooses its capacity

func TestRoundAgreesWithTheAllocator(t *testing.T) {
	require.Zero(t, Round(0))
	for n := 1; n < 100_000; {
		grown = slices.Grow([]byte(nil), n)
		for ; n <= cap(grown); n++ {
			if Round(n) != cap(grown) {
				require.Equal(t, cap(grown), Round(n), "size %d", n)
			}
		}
	}
}
