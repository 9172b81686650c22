package types

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hash"
)

var hashScanner = scanner[HashField]{
	kind: cell.Hash,
	step: func(in cell.Cell, cursor uint64, count int, visit func(HashField)) uint64 {
		return hash.Of(&in).Scan(cursor, count, func(name, value string) { visit(HashField{name, value}) })
	},
	name: func(f HashField) string { return f.Name },
	current: func(in cell.Cell, name string) (HashField, bool) {
		value, found := hash.Of(&in).Get(name)
		return HashField{name, value}, found
	},
}

// HScan takes one step of a walk over a hash, and returns the cursor for the next. A walk begins and ends with cursor
// 0, and a field that is there throughout comes exactly once. A step looks at about count fields, 10 if that is 0, or at
// all of a small hash, and returns those whose names match a Redis glob pattern, or all if that is "". A missing key has
// no fields, and a negative count is ErrInvalid.
func (c Commands) HScan(key string, cursor uint64, match string, count int64) (fields []HashField, next uint64, err error) {
	return hashScanner.scan(c, key, cursor, match, count)
}

// HScanAll iterates over a whole walk of [Commands.HScan]. The loop's body may use the cache: a field comes with the
// value it has at its turn, and not at all if it has gone. An error is the last element.
func (c Commands) HScanAll(key, match string) iter.Seq2[HashField, error] {
	return hashScanner.all(c, key, match)
}
