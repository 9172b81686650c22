package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryBitAndTheLengthOfAStringChangeItsHash(t *testing.T) {
	seed, seen := NewSeed(), map[uint64]string{}
	note := func(text string) {
		other, clash := seen[seed.String(text)]
		require.False(t, clash, "%q and %q", text, other)
		seen[seed.String(text)] = text
	}
	for n := range 40 {
		note(strings.Repeat("\x00", n))
		for bit := range 8 * n {
			text := make([]byte, n)
			text[bit/8] = 1 << (bit % 8)
			note(string(text))
		}
	}
	assert.NotEqual(t, seed.String("key"), new(NewSeed()).String("key"))
}

func TestSimilarStringsSpreadOverEveryByteOfTheHash(t *testing.T) {
	const keys = 1 << 15
	for _, format := range []string{"%d", "user:%d", "key:%012d", "%08d:tenant:sessions", "tenant:%08d:open:sessions"} {
		var (
			seed   = NewSeed()
			counts [8][256]int
		)
		for i := range keys {
			hash := seed.String(fmt.Sprintf(format, i))
			for b := range counts {
				counts[b][byte(hash>>(8*b))]++
			}
		}
		for b := range counts {
			for _, count := range counts[b] {
				require.InDelta(t, keys/256, count, 100, "%s, byte %d", format, b) // nine standard deviations
			}
		}
	}
}
