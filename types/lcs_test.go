package types_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestLCS(t *testing.T) {
	lcs := func(f fixture, a, b string, minMatchLen int64) (types.LCSResult, error) {
		require.NoError(f.t, f.MSet(map[string]string{"a": a, "b": b}))
		return f.LCS("a", "b", minMatchLen)
	}
	rule(t, "gives the runs last first, without the short ones", func(t *testing.T, f fixture) {
		runs := []types.LCSMatch{{Start1: 5, Start2: 4, Len: 4}, {Start1: 1, Start2: 0, Len: 3}}
		assert.Equal(t, types.LCSResult{Sequence: "seawall", Matches: runs}, cachetest.Must(lcs(f, "_sea-wall", "sea walls", 0)))
		assert.Equal(t, types.LCSResult{Sequence: "seawall", Matches: runs[:1]}, cachetest.Must(f.LCS("a", "b", 4)))
	})
	rule(t, "breaks a tie as Redis does", func(t *testing.T, f fixture) {
		assert.Equal(t, "b", cachetest.Must(lcs(f, "ab", "ba", 0)).Sequence)
	})
	rule(t, "is as long as the plain table says, for strings of many words", func(t *testing.T, f fixture) {
		r := rand.New(rand.NewPCG(1, 2))
		text := func() []byte {
			s := make([]byte, 1+r.IntN(200))
			for i := range s {
				s[i] = byte(r.IntN(4))
			}
			return s
		}
		for range 30 {
			a, b := text(), text()
			row := make([]int, len(b)+1)
			for _, c := range a {
				above := slices.Clone(row)
				for j := range b {
					if row[j+1] = max(row[j], above[j+1]); c == b[j] {
						row[j+1] = above[j] + 1
					}
				}
			}
			assert.Len(t, cachetest.Must(lcs(f, string(a), string(b), 0)).Sequence, row[len(b)])
		}
	})
	rule(t, "takes a missing key as empty, and one key twice", func(t *testing.T, f fixture) {
		assert.Zero(t, cachetest.Must(f.LCS("k", "no", 0)))
		assert.Equal(t, "hello", cachetest.Must(f.LCS("k", "k", 0)).Sequence)
	})
	rule(t, "refuses too large a table", func(t *testing.T, f fixture) {
		long := strings.Repeat("a", 11585)
		assert.ErrorIs(t, errOf(lcs(f, long, long, 0)), seawall.ErrTooLarge)
	})
}
