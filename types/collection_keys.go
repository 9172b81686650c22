package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

var errNoKeys = fmt.Errorf("%w: at least one key is needed", errs.ErrInvalid)

// notNegative checks the argument with this name.
func notNegative(name string, n int64) error {
	if n < 0 {
		return fmt.Errorf("%w: %s %d is negative", errs.ErrInvalid, name, n)
	}
	return nil
}

// asOne is atomically for an fn that opens each key once, so that one key needs no transaction.
func (c Commands) asOne(keys []string, fn func(Commands) error) error {
	if len(keys) == 1 {
		return fn(c)
	}
	return c.atomically(keys, fn)
}

// heldCollection returns what a key that atomically holds has, of whatever kind, to be read only. It is valid until
// that ends or the key is changed.
func (c Commands) heldCollection(key string) (in cell.Cell, kind cell.Kind, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return in, cell.None, err
	}
	defer k.Close(&err)
	return k.Collection(), k.Kind(), nil
}

// heldView is heldCollection for a string, and gives missing in the place of a missing key.
func (c Commands) heldView(key, missing string) (s string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	return viewOr(&k, missing)
}
