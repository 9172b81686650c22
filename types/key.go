package types

import (
	"cmp"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// eachKey calls fn with the index of every key, as one command. fn makes at most one change, so one key needs no
// transaction.
func (c Commands) eachKey(keys []string, fn func(c Commands, i int) error) error {
	return c.asOne(keys, func(c Commands) error {
		for i := range keys {
			if err := fn(c, i); err != nil {
				return err
			}
		}
		return nil
	})
}

// countKeys returns how many of keys exist, and deletes them if access is Write.
func (c Commands) countKeys(keys []string, access keyspace.Access) (int64, error) {
	var n int64
	err := c.eachKey(keys, func(c Commands, i int) (err error) {
		var k keyspace.Key
		if err := c.open(&k, keys[i], access); err != nil {
			return err
		}
		defer k.Close(&err)
		if k.Exists() {
			n++
		}
		if access == keyspace.Write && k.Delete() {
			k.Notify("del")
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// Del removes keys at one instant, and returns how many were there. It works in a full cache.
func (c Commands) Del(keys ...string) (int64, error) { return c.countKeys(keys, keyspace.Write) }

// Unlink is [Commands.Del]: both leave the freeing to the garbage collector.
func (c Commands) Unlink(keys ...string) (int64, error) { return c.Del(keys...) }

// Exists returns how many of keys exist. A key named twice counts twice.
func (c Commands) Exists(keys ...string) (int64, error) { return c.countKeys(keys, keyspace.Peek) }

// Touch is [Commands.Exists], but counts as a read of each key, for eviction and in the statistics.
func (c Commands) Touch(keys ...string) (int64, error) { return c.countKeys(keys, keyspace.Read) }

// Type returns Redis's name for the type of the value at key, such as "string", or "none" if the key is missing.
func (c Commands) Type(key string) (name string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Peek); err != nil {
		return "", err
	}
	defer k.Close(&err)
	return k.Kind().String(), nil
}

// Rename moves the value and TTL of key to newKey, in the place of what that holds. It returns ErrNotFound if key is
// missing. Renaming a key to itself changes nothing.
func (c Commands) Rename(key, newKey string) error {
	_, err := c.transfer(key, newKey, renaming(true))
	return err
}

// RenameNX is [Commands.Rename] if newKey is missing, and reports whether it was.
func (c Commands) RenameNX(key, newKey string) (bool, error) {
	return c.transfer(key, newKey, renaming(false))
}

// Copy gives dst a copy of the value and TTL of src, and reports whether it did. It does not if src is missing, or if
// dst exists and replace is false. Copying a key to itself is ErrInvalid.
func (c Commands) Copy(src, dst string, replace bool) (bool, error) {
	return c.CopyToDB(src, keyspace.Handle(c).DB(), dst, replace)
}

type transferMode struct {
	move, replace        bool
	missing              error // the result if the source is
	fromReason, toReason string
}

func renaming(replace bool) transferMode {
	return transferMode{true, replace, errs.ErrNotFound, "rename_from", "rename_to"}
}

// transfer moves or copies a key within the database, and reports whether it did.
func (c Commands) transfer(from, to string, mode transferMode) (done bool, err error) {
	err = c.atomically([]string{from, to}, func(c Commands) (err error) {
		if from == to { // only a rename gets here
			if n, err := c.Exists(from); n == 0 {
				return cmp.Or(err, errs.ErrNotFound)
			}
			return nil
		}
		done, err = mode.carry(c, from, c, to)
		return err
	})
	return done && err == nil, err
}

// carry moves or copies between two different keys that a transaction holds.
func (mode transferMode) carry(source Commands, from string, target Commands, to string) (done bool, err error) {
	var src, dst keyspace.Key
	if err := source.open(&src, from, keyspace.Write); err != nil {
		return false, err
	}
	defer src.Close(&err)
	if err := target.open(&dst, to, keyspace.Write); err != nil {
		return false, err
	}
	defer dst.Close(&err)
	switch {
	case !src.Exists():
		return false, mode.missing
	case dst.Exists() && !mode.replace:
		return false, nil
	case !mode.move:
		err = src.CopyTo(&dst)
	default:
		if err = src.MoveTo(&dst); err == nil {
			src.Notify(mode.fromReason)
		}
	}
	if err == nil {
		dst.Notify(mode.toReason)
	}
	return err == nil, err
}

// RandomKey returns a key, each with the same chance. It returns ErrNotFound if there is none.
func (c Commands) RandomKey() (string, error) {
	if c.dice() == nil {
		return keyspace.Handle(c).Random()
	}
	keys, err := c.Keys("*")
	if err != nil {
		return "", err
	}
	return onlyPick(roll(c, keys, 1, cmp.Compare))
}

// DBSize returns the number of keys. The entries of maps and loaders do not count.
func (c Commands) DBSize() (int64, error) { return keyspace.Handle(c).Len() }
