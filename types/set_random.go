package types

import (
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/set"
)

// SRandMember returns a member, each with the same chance. It returns ErrNotFound if the key is missing.
func (c Commands) SRandMember(key string) (string, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) (string, error) {
		if in.Empty() {
			return "", errs.ErrNotFound
		}
		return c.randomMember(set.Of(&in))
	})
}

func (c Commands) randomMember(s set.Set) (string, error) {
	if c.dice() == nil {
		return s.Random(), nil
	}
	return onlyPick(roll(c, s.Members(), 1, strings.Compare))
}

// SRandMemberN returns up to count different members, drawn with equal chances: none if the key is missing. A negative
// count draws exactly that many and allows repeats; beyond 2^24 it is ErrTooLarge.
func (c Commands) SRandMemberN(key string, count int64) ([]string, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) ([]string, error) {
		s := set.Of(&in)
		return sample(c, s.Len(), count, s.Members, s.Random, strings.Compare)
	})
}

// SPop is [Commands.SRandMember], and removes the member. The key goes with its last member.
func (c Commands) SPop(key string) (member string, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Set, keyspace.Write); err != nil {
		return "", err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return "", errs.ErrNotFound
	}
	k.Notify("spop")
	s := set.Of(&k.Cell)
	if member, err = c.randomMember(s); err == nil {
		s.Remove(member)
	}
	return member, err
}

// SPopN is [Commands.SPop] for up to count members: none if the key is missing. A negative count is ErrInvalid.
func (c Commands) SPopN(key string, count int64) (members []string, err error) {
	if err := notNegative("count", count); err != nil {
		return nil, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Set, keyspace.Write); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	if !k.Exists() || count == 0 {
		return nil, nil
	}
	k.Notify("spop")
	s := set.Of(&k.Cell)
	if count < int64(s.Len()) && c.dice() == nil {
		members = make([]string, count)
		for i := range members {
			members[i] = s.Pop()
		}
		return members, nil
	}
	if members, err = sample(c, s.Len(), count, s.Members, s.Random, strings.Compare); len(members) == s.Len() {
		k.Delete()
		k.Notify("del")
		return members, nil
	}
	for _, member := range members {
		s.Remove(member)
	}
	return members, err
}
