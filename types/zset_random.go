package types

import (
	"math/rand/v2"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/zset"
)

// ZRandMember returns a member, each with the same chance. It returns ErrNotFound if the key is missing.
func (c Commands) ZRandMember(key string) (string, error) {
	pick, err := onlyPick(c.ZRandMemberWithScores(key, 1))
	return pick.Member, err
}

// ZRandMemberN returns up to count different members, drawn with equal chances: none if the key is missing. A negative
// count draws exactly that many and allows repeats; beyond 2^24 it is ErrTooLarge.
func (c Commands) ZRandMemberN(key string, count int64) ([]string, error) {
	return zsetMembers(c.ZRandMemberWithScores(key, count))
}

// ZRandMemberWithScores is [Commands.ZRandMemberN] with each member's score.
func (c Commands) ZRandMemberWithScores(key string, count int64) ([]Z, error) {
	return readCell(c, key, cell.SortedSet, func(in cell.Cell) ([]Z, error) {
		z := zset.Of(&in)
		z.Lend()
		all := func() []Z { return zsetViews(z, 0, z.Len(), false) }
		random := func() Z { return zsetAt(z, rand.IntN(z.Len())) }
		return sample(c, z.Len(), count, all, random, func(a, b Z) int { return strings.Compare(a.Member, b.Member) })
	})
}
