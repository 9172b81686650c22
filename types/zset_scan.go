package types

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/zset"
)

var zsetScanner = scanner[Z]{
	kind: cell.SortedSet,
	step: func(in cell.Cell, cursor uint64, count int, visit func(Z)) uint64 {
		z := zset.Of(&in)
		z.Lend()
		return z.Scan(cursor, count, func(member string, score float64) { visit(Z{member, score}) })
	},
	name: func(pair Z) string { return pair.Member },
	current: func(in cell.Cell, member string) (Z, bool) {
		score, found := zset.Of(&in).Score(member)
		return Z{member, score}, found
	},
}

// ZScan is [Commands.HScan] for the members of a sorted set, which come in no fixed order. A missing key has none.
func (c Commands) ZScan(key string, cursor uint64, match string, count int64) (members []Z, next uint64, err error) {
	return zsetScanner.scan(c, key, cursor, match, count)
}

// ZScanAll iterates over a whole walk of [Commands.ZScan]. The loop's body may use the cache: a member comes with the
// score it has at its turn, and not at all if it has gone. An error is the last element. [Commands.ZRangeAll] goes in
// order.
func (c Commands) ZScanAll(key, match string) iter.Seq2[Z, error] {
	return zsetScanner.all(c, key, match)
}
