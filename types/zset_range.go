package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

// zsetOpenSpan opens a sorted set, and returns the ranks [from, to) that span chooses in it.
func (c Commands) zsetOpenSpan(k *keyspace.Key, key string, span *ZSpan, access keyspace.Access) (from, to int, err error) {
	if err := span.check(); err != nil {
		return 0, 0, err
	}
	if err := c.openAs(k, key, cell.SortedSet, access); err != nil {
		return 0, 0, err
	}
	from, to = span.ranks(zset.Of(&k.Cell))
	return from, to, nil
}

// zsetViews returns the members with ranks in [from, to), as views.
func zsetViews(z zset.ZSet, from, to int, reverse bool) []Z {
	if from >= to {
		return nil
	}
	pairs := make([]Z, 0, to-from)
	z.Walk(from, to, reverse, func(member string, score float64) bool {
		pairs = append(pairs, Z{member, score})
		return true
	})
	return pairs
}

// zsetNames returns the members with ranks in [from, to), valid for good.
func zsetNames(z zset.ZSet, from, to int, reverse bool) []string {
	z.Lend()
	members := make([]string, 0, to-from)
	z.Walk(from, to, reverse, func(member string, _ float64) bool {
		members = append(members, member)
		return true
	})
	return members
}

// zsetAt returns the member with this rank, as a view.
func zsetAt(z zset.ZSet, rank int) (pair Z) {
	z.Walk(rank, rank+1, false, func(member string, score float64) bool {
		pair = Z{member, score}
		return false
	})
	return pair
}

// ZRange returns the members in a span, and none if the key is missing.
func (c Commands) ZRange(key string, span ZSpan) (members []string, err error) {
	var k keyspace.Key
	from, to, err := c.zsetOpenSpan(&k, key, &span, keyspace.Read)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	if from == to {
		return nil, nil
	}
	return zsetNames(zset.Of(&k.Cell), from, to, span.reverse), nil
}

// ZRangeWithScores is [Commands.ZRange] with each member's score.
func (c Commands) ZRangeWithScores(key string, span ZSpan) (_ []Z, err error) {
	var k keyspace.Key
	from, to, err := c.zsetOpenSpan(&k, key, &span, keyspace.Read)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	z := zset.Of(&k.Cell)
	z.Lend()
	return zsetViews(z, from, to, span.reverse), nil
}

// ZRangeStore replaces dst, whatever its type and TTL, with a span of src, and returns the number of members. If that
// is 0, as when src is missing, dst is deleted.
func (c Commands) ZRangeStore(dst, src string, span ZSpan) (int64, error) {
	return c.zsetStore(dst, []string{src}, "zrangestore", func(c Commands) (_ []Z, whole cell.Cell, err error) {
		var k keyspace.Key
		from, to, err := c.zsetOpenSpan(&k, src, &span, keyspace.Read)
		if err != nil {
			return nil, whole, err
		}
		defer k.Close(&err)
		return zsetViews(zset.Of(&k.Cell), from, to, false), k.Cell, nil
	})
}

// zsetStore replaces dst with the members that compute makes of the sources. Its results are as zset.Fill takes them.
func (c Commands) zsetStore(dst string, sources []string, reason string, compute func(Commands) ([]Z, cell.Cell, error)) (int64, error) {
	var count int64
	err := c.atomicallyInto(dst, sources, func(c Commands) error {
		pairs, whole, err := compute(c)
		if err != nil {
			return err
		}
		var result cell.Cell
		zset.Fill(&result, pairs, whole)
		count = int64(len(pairs))
		return c.store(dst, cell.SortedSet, &result, reason)
	})
	if err != nil {
		return 0, err
	}
	return count, nil
}

// ZCount returns how many members have a score from low to high, or 0 if the key is missing.
func (c Commands) ZCount(key string, low, high ZBound[float64]) (int64, error) {
	return c.zcount(key, ByScore(low, high))
}

// ZLexCount returns how many members [ByLex] chooses, or 0 if the key is missing.
func (c Commands) ZLexCount(key string, low, high ZBound[string]) (int64, error) {
	return c.zcount(key, ByLex(low, high))
}

func (c Commands) zcount(key string, span ZSpan) (_ int64, err error) {
	var k keyspace.Key
	from, to, err := c.zsetOpenSpan(&k, key, &span, keyspace.Read)
	if err != nil {
		return 0, err
	}
	defer k.Close(&err)
	return int64(to - from), nil
}

// ZRemRangeByRank removes the members that [ByRank] chooses and returns how many, which is 0 if the key is missing.
func (c Commands) ZRemRangeByRank(key string, start, stop int64) (int64, error) {
	return c.zremRange(key, ByRank(start, stop), "zremrangebyrank")
}

// ZRemRangeByScore removes the members that [ByScore] chooses and returns how many, which is 0 if the key is missing.
func (c Commands) ZRemRangeByScore(key string, low, high ZBound[float64]) (int64, error) {
	return c.zremRange(key, ByScore(low, high), "zremrangebyscore")
}

// ZRemRangeByLex removes the members that [ByLex] chooses and returns how many, which is 0 if the key is missing.
func (c Commands) ZRemRangeByLex(key string, low, high ZBound[string]) (int64, error) {
	return c.zremRange(key, ByLex(low, high), "zremrangebylex")
}

func (c Commands) zremRange(key string, span ZSpan, reason string) (_ int64, err error) {
	var k keyspace.Key
	from, to, err := c.zsetOpenSpan(&k, key, &span, keyspace.Write)
	if err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if from < to {
		zset.Of(&k.Cell).RemoveRanks(from, to)
		k.Notify(reason)
	}
	return int64(to - from), nil
}
