package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

// Z is a member of a sorted set with its score. Members are in the order of their scores, and of their bytes where
// scores are equal. A score may be infinite, and is never NaN.
type Z struct {
	Member string
	Score  float64
}

// ZCard returns the number of members, or 0 if the key is missing.
func (c Commands) ZCard(key string) (n int64, err error) {
	return readCell(c, key, cell.SortedSet, func(in cell.Cell) (int64, error) { return int64(zset.Of(&in).Len()), nil })
}

// ZScore returns a member's score, or ErrNotFound if the key or the member is missing.
func (c Commands) ZScore(key, member string) (score float64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Read); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	score, found := zset.Of(&k.Cell).Score(member)
	if !found {
		return 0, errs.ErrNotFound
	}
	return score, nil
}

// ZMScore returns the score of each member. In a missing key, all are absent.
func (c Commands) ZMScore(key string, members ...string) (scores []Maybe[float64], err error) {
	return readCell(c, key, cell.SortedSet, func(in cell.Cell) ([]Maybe[float64], error) {
		scores := make([]Maybe[float64], len(members))
		for i, member := range members {
			scores[i].Value, scores[i].OK = zset.Of(&in).Score(member)
		}
		return scores, nil
	})
}

// ZRank returns how many members come before this one, or ErrNotFound if the key or the member is missing.
func (c Commands) ZRank(key, member string) (int64, error) {
	rank, _, err := c.zrank(key, member, false)
	return rank, err
}

// ZRevRank is [Commands.ZRank] counted from the highest member.
func (c Commands) ZRevRank(key, member string) (int64, error) {
	rank, _, err := c.zrank(key, member, true)
	return rank, err
}

// ZRankWithScore is [Commands.ZRank] that also returns the member's score.
func (c Commands) ZRankWithScore(key, member string) (rank int64, score float64, err error) {
	return c.zrank(key, member, false)
}

// ZRevRankWithScore is [Commands.ZRevRank] that also returns the member's score.
func (c Commands) ZRevRankWithScore(key, member string) (rank int64, score float64, err error) {
	return c.zrank(key, member, true)
}

func (c Commands) zrank(key, member string, reverse bool) (_ int64, _ float64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Read); err != nil {
		return 0, 0, err
	}
	defer k.Close(&err)
	z := zset.Of(&k.Cell)
	rank, score, found := z.Rank(member)
	if !found {
		return 0, 0, errs.ErrNotFound
	}
	if reverse {
		rank = z.Len() - 1 - rank
	}
	return int64(rank), score, nil
}

// ZRem removes members and returns how many were there, which is 0 if the key is missing. The key goes with its last
// member.
func (c Commands) ZRem(key string, members ...string) (removed int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	for _, member := range members {
		if zset.Of(&k.Cell).Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		k.Notify("zrem")
	}
	return removed, nil
}

// zsetMembers drops the scores from a command's result.
func zsetMembers(pairs []Z, err error) ([]string, error) {
	if len(pairs) == 0 {
		return nil, err
	}
	members := make([]string, len(pairs))
	for i, pair := range pairs {
		members[i] = pair.Member
	}
	return members, err
}
