package types

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/set"
)

var setScanner = scanner[string]{
	kind: cell.Set,
	step: func(in cell.Cell, cursor uint64, count int, visit func(string)) uint64 {
		return set.Of(&in).Scan(cursor, count, visit)
	},
	name:    func(member string) string { return member },
	current: func(in cell.Cell, member string) (string, bool) { return member, set.Of(&in).Has(member) },
}

// SScan is [Commands.HScan] for the members of a set. A missing key has none.
func (c Commands) SScan(key string, cursor uint64, match string, count int64) (members []string, next uint64, err error) {
	return setScanner.scan(c, key, cursor, match, count)
}

// SScanAll iterates over a whole walk of [Commands.SScan]. The loop's body may use the cache, and a member that has gone
// before its turn does not come. An error is the last element.
func (c Commands) SScanAll(key, match string) iter.Seq2[string, error] {
	return setScanner.all(c, key, match)
}
