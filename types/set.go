package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/set"
)

// SAdd puts members in the set at key, and returns how many were new. It creates a missing key, and one that exists
// keeps its TTL. If one member cannot be stored, none is. Without members it does nothing.
func (c Commands) SAdd(key string, members ...string) (added int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Set, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if len(members) == 0 {
		return 0, nil
	}
	if err := reserveFor(&k, set.Overhead, members...); err != nil {
		return 0, err
	}
	for _, member := range members {
		if set.Of(&k.Cell).Add(member) {
			added++
		}
	}
	if added > 0 {
		k.Notify("sadd")
	}
	return added, nil
}

// SRem removes members and returns how many were there: 0 if the key is missing. The key goes with its last member.
func (c Commands) SRem(key string, members ...string) (removed int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Set, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	for _, member := range members {
		if set.Of(&k.Cell).Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		k.Notify("srem")
	}
	return removed, nil
}

// SMove moves member from the set at src to the one at dst, at one instant, and reports whether src had it. It creates
// a missing dst. If src is missing it does not look at dst, and if they are the same key nothing changes.
func (c Commands) SMove(src, dst, member string) (moved bool, err error) {
	err = c.atomically([]string{src, dst}, func(c Commands) (err error) {
		if src == dst {
			moved, err = c.SIsMember(src, member)
			return err
		}
		n, err := c.SRem(src, member)
		if moved = n > 0; moved {
			_, err = c.SAdd(dst, member)
		} else if err == nil {
			if n, err = c.Exists(src); n > 0 {
				_, err = c.SAdd(dst) // checks its type
			}
		}
		return err
	})
	return moved && err == nil, err
}

// SIsMember reports whether the set at key has member. A missing key has none.
func (c Commands) SIsMember(key, member string) (found bool, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Set, keyspace.Read); err != nil {
		return false, err
	}
	defer k.Close(&err)
	return set.Of(&k.Cell).Has(member), nil
}

// SMIsMember is [Commands.SIsMember] for each of members, at one instant.
func (c Commands) SMIsMember(key string, members ...string) ([]bool, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) ([]bool, error) {
		found := make([]bool, len(members))
		for i, member := range members {
			found[i] = set.Of(&in).Has(member)
		}
		return found, nil
	})
}

// SCard returns the number of members: 0 if the key is missing.
func (c Commands) SCard(key string) (int64, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) (int64, error) { return int64(set.Of(&in).Len()), nil })
}

// SMembers returns every member: none if the key is missing. They ascend if the set has always been at most 512
// integers, and otherwise are in no fixed order.
func (c Commands) SMembers(key string) ([]string, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) ([]string, error) { return set.Of(&in).Members(), nil })
}
