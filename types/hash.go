package types

import (
	"maps"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// HashField is one field of a hash.
type HashField struct{ Name, Value string }

// HSet gives a field of the hash at key a value, and returns 1 if the field is new and 0 if not. It creates a missing
// key. The field loses its own TTL, and the key keeps its.
func (c Commands) HSet(key, field, value string) (int64, error) {
	return c.HSetFields(key, HashField{field, value})
}

// HSetMap is [Commands.HSetFields] with the entries of a map. In a small hash, new fields are added in sorted order.
func (c Commands) HSetMap(key string, values map[string]string) (int64, error) {
	fields := make([]HashField, 0, len(values))
	for name, value := range values {
		fields = append(fields, HashField{name, value})
	}
	if len(fields) <= hash.MaxPacked {
		slices.SortFunc(fields, func(a, b HashField) int { return strings.Compare(a.Name, b.Name) })
	}
	return c.HSetFields(key, fields...)
}

// HSetFields is [Commands.HSet] for each of fields in turn, at one instant, and returns how many were new. If one cannot
// be stored, none is. Without fields it does nothing.
func (c Commands) HSetFields(key string, fields ...HashField) (added int64, err error) {
	var growth int64
	for _, f := range fields {
		n, err := measure(hash.Overhead, f.Name, f.Value)
		if err != nil {
			return 0, err
		}
		growth += n
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if len(fields) == 0 {
		return 0, nil
	}
	if err := k.Reserve(growth); err != nil {
		return 0, err
	}
	for _, f := range fields {
		if hash.Of(&k.Cell).Set(f.Name, f.Value, store.Never) {
			added++
		}
	}
	k.Notify("hset")
	return added, nil
}

// HSetNX is [Commands.HSet] if the field is missing, and reports whether it was.
func (c Commands) HSetNX(key, field, value string) (stored bool, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return false, err
	}
	defer k.Close(&err)
	h := hash.Of(&k.Cell)
	if _, found := h.View(field); found {
		return false, nil
	}
	if err := reserveFor(&k, hash.Overhead, field, value); err != nil {
		return false, err
	}
	h.Set(field, value, store.Never)
	k.Notify("hset")
	return true, nil
}

// HDel removes fields and returns how many were there: 0 if the key is missing. The key goes with its last field.
func (c Commands) HDel(key string, fields ...string) (removed int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	for _, field := range fields {
		if hash.Of(&k.Cell).Delete(field) {
			removed++
		}
	}
	if removed > 0 {
		k.Notify("hdel")
	}
	return removed, nil
}

// HGet returns the value of a field. It returns ErrNotFound if the key or the field is missing.
func (c Commands) HGet(key, field string) (value string, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	value, found := hash.Of(&k.Cell).Get(field)
	if !found {
		return "", errs.ErrNotFound
	}
	return value, nil
}

// HMGet returns the values of fields, in their order. A missing field or key gives an element that is not OK.
func (c Commands) HMGet(key string, fields ...string) ([]Maybe[string], error) {
	return readCell(c, key, cell.Hash, func(in cell.Cell) ([]Maybe[string], error) {
		values := make([]Maybe[string], len(fields))
		for i, field := range fields {
			values[i].Value, values[i].OK = hash.Of(&in).Get(field)
		}
		return values, nil
	})
}

func (c Commands) hashFieldLen(key, field string) (length int64, found bool, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Read); err != nil {
		return 0, false, err
	}
	defer k.Close(&err)
	value, found := hash.Of(&k.Cell).View(field)
	return int64(len(value)), found, nil
}

// HExists reports whether the hash at key has a field. A missing key has none.
func (c Commands) HExists(key, field string) (bool, error) {
	_, found, err := c.hashFieldLen(key, field)
	return found, err
}

// HStrLen returns the length of a field's value: 0 if the key or the field is missing.
func (c Commands) HStrLen(key, field string) (int64, error) {
	length, _, err := c.hashFieldLen(key, field)
	return length, err
}

// HLen returns the number of fields: 0 if the key is missing.
func (c Commands) HLen(key string) (int64, error) {
	return readCell(c, key, cell.Hash, func(in cell.Cell) (int64, error) { return int64(hash.Of(&in).Len()), nil })
}

// HGetAll returns every field and its value: an empty map if the key is missing.
func (c Commands) HGetAll(key string) (map[string]string, error) {
	return readCell(c, key, cell.Hash, func(in cell.Cell) (map[string]string, error) {
		values := make(map[string]string, hash.Of(&in).Len())
		maps.Insert(values, hash.Of(&in).All)
		return values, nil
	})
}

// HFields is [Commands.HGetAll] as a slice. The fields are in the order of insertion if the hash has always been within
// 128 fields and 8 KiB and none has had a TTL, and otherwise in no fixed order.
func (c Commands) HFields(key string) ([]HashField, error) { return hashList(c, key, hashPair) }

// HKeys returns the names of [Commands.HFields].
func (c Commands) HKeys(key string) ([]string, error) { return hashList(c, key, hashName) }

// HVals returns the values of [Commands.HFields].
func (c Commands) HVals(key string) ([]string, error) {
	return hashList(c, key, func(_, value string) string { return value })
}

func hashPair(name, value string) HashField { return HashField{name, value} }

// hashName copies the name of a long value, which it would keep alive.
func hashName(name, value string) string {
	const long = 256
	if len(value) >= long {
		return strings.Clone(name)
	}
	return name
}

func hashList[T any](c Commands, key string, pick func(name, value string) T) ([]T, error) {
	return readCell(c, key, cell.Hash, func(in cell.Cell) ([]T, error) { return hashCollect(hash.Of(&in), pick), nil })
}

func hashCollect[T any](h hash.Hash, pick func(name, value string) T) []T {
	picks := make([]T, 0, h.Len())
	for name, value := range h.All {
		picks = append(picks, pick(name, value))
	}
	return picks
}

// HRandField returns the names of up to count different fields, drawn with equal chances: none if the key is missing.
// A negative count draws exactly that many and allows repeats; beyond 2^24 it is ErrTooLarge.
func (c Commands) HRandField(key string, count int64) ([]string, error) {
	return hashSample(c, key, count, hashName, strings.Compare)
}

// HRandFieldWithValues is [Commands.HRandField] with the fields' values.
func (c Commands) HRandFieldWithValues(key string, count int64) ([]HashField, error) {
	return hashSample(c, key, count, hashPair, func(a, b HashField) int { return strings.Compare(a.Name, b.Name) })
}

func hashSample[T comparable](c Commands, key string, count int64, pick func(name, value string) T, compare func(a, b T) int) ([]T, error) {
	return readCell(c, key, cell.Hash, func(in cell.Cell) ([]T, error) {
		h := hash.Of(&in)
		return sample(c, h.Len(), count, func() []T { return hashCollect(h, pick) }, func() T { return pick(h.Random()) }, compare)
	})
}
