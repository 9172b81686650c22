package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/set"
)

// SInter returns the members that all the sets at keys have, in time that follows the smallest. A missing key is an
// empty set, and no keys are ErrInvalid.
func (c Commands) SInter(keys ...string) ([]string, error) { return setCombine(c, keys, set.Inter) }

// SUnion returns the members that any of the sets at keys has. A missing key is an empty set, and no keys are ErrInvalid.
func (c Commands) SUnion(keys ...string) ([]string, error) {
	members, err := setCombine(c, keys, set.Union)
	return set.Order(members), err
}

// SDiff returns the members of the first set that none of the others has. A missing key is an empty set, and no keys
// are ErrInvalid.
func (c Commands) SDiff(keys ...string) ([]string, error) {
	members, err := setCombine(c, keys, set.Diff)
	return set.Order(members), err
}

// SInterCard returns how many members [Commands.SInter] would, but stops at limit unless that is 0. A negative limit is
// ErrInvalid.
func (c Commands) SInterCard(limit int64, keys ...string) (int64, error) {
	if err := notNegative("limit", limit); err != nil {
		return 0, err
	}
	return setCombine(c, keys, func(sets []cell.Cell) (n int64) {
		set.Common(sets, func(string) bool {
			n++
			return n != limit
		})
		return n
	})
}

// SInterStore makes the result of [Commands.SInter] the set at dst, and returns its size. It replaces a value of any
// type and its TTL, and an empty result deletes dst. dst may be one of keys.
func (c Commands) SInterStore(dst string, keys ...string) (int64, error) {
	return c.setStore(dst, keys, set.Inter, "sinterstore")
}

// SUnionStore is [Commands.SInterStore] with [Commands.SUnion].
func (c Commands) SUnionStore(dst string, keys ...string) (int64, error) {
	return c.setStore(dst, keys, set.Union, "sunionstore")
}

// SDiffStore is [Commands.SInterStore] with [Commands.SDiff].
func (c Commands) SDiffStore(dst string, keys ...string) (int64, error) {
	return c.setStore(dst, keys, set.Diff, "sdiffstore")
}

func setCombine[T any](c Commands, keys []string, combine func([]cell.Cell) T) (result T, err error) {
	if len(keys) == 0 {
		return result, errNoKeys
	}
	err = c.atomically(keys, func(c Commands) error {
		sets, err := c.cells(keys, cell.Set)
		if err == nil {
			result = combine(sets)
		}
		return err
	})
	return result, err
}

func (c Commands) setStore(dst string, keys []string, combine func([]cell.Cell) []string, reason string) (int64, error) {
	var members []string
	err := c.atomicallyInto(dst, keys, func(c Commands) (err error) {
		if members, err = setCombine(c, keys, combine); err != nil {
			return err
		}
		return c.store(dst, cell.Set, set.Build(members), reason)
	})
	if err != nil {
		return 0, err
	}
	return int64(len(members)), nil
}
