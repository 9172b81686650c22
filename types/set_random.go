package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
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
		return set.Of(&in).Random(), nil
	})
}

// SRandMemberN returns up to count different members, drawn with equal chances: none if the key is missing. A negative
// count draws exactly that many and allows repeats; beyond 2^24 it is ErrTooLarge.
func (c Commands) SRandMemberN(key string, count int64) ([]string, error) {
	return readCell(c, key, cell.Set, func(in cell.Cell) ([]string, error) {
		s := set.Of(&in)
		return dict.Sample(s.Len(), count, s.Members, s.Random)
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
	return set.Of(&k.Cell).Pop(), nil
}

// SPopN is [Commands.SPop] for up to count members: none if the key is missing. A negative count is ErrInvalid.
func (c Commands) SPopN(key string, count int64) (members []string, err error) {
	if count < 0 {
		return nil, fmt.Errorf("%w: count %d is negative", errs.ErrInvalid, count)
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
	if count >= int64(s.Len()) {
		members = s.Members()
		k.Delete()
		k.Notify("del")
		return members, nil
	}
	members = make([]string, count)
	for i := range members {
		members[i] = s.Pop()
	}
	return members, nil
}
