package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// eachKey calls fn with the index of every key, as one command. fn makes at most one change, so one key needs no
// transaction.
func (c Commands) eachKey(keys []string, fn func(c Commands, i int) error) error {
	if len(keys) == 1 {
		return fn(c, 0)
	}
	return c.atomically(keys, func(c Commands) error {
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
	_, err := c.transfer(key, newKey, transferMode{move: true, replace: true})
	return err
}

// RenameNX is [Commands.Rename] if newKey is missing, and reports whether it was.
func (c Commands) RenameNX(key, newKey string) (bool, error) {
	return c.transfer(key, newKey, transferMode{move: true})
}

// Copy gives dst a copy of the value and TTL of src, and reports whether it did. It does not if src is missing, or if
// dst exists and replace is false. Copying a key to itself is ErrInvalid.
func (c Commands) Copy(src, dst string, replace bool) (bool, error) {
	if src == dst {
		return false, fmt.Errorf("%w: the source and the destination are the same key", errs.ErrInvalid)
	}
	return c.transfer(src, dst, transferMode{replace: replace})
}

type transferMode struct{ move, replace bool }

// transfer moves or copies a key, and reports whether it did.
func (c Commands) transfer(from, to string, mode transferMode) (done bool, err error) {
	err = c.atomically([]string{from, to}, func(c Commands) (err error) {
		var src keyspace.Key
		if err := c.open(&src, from, keyspace.Write); err != nil {
			return err
		}
		defer src.Close(&err)
		switch {
		case !src.Exists() && mode.move:
			return errs.ErrNotFound
		case !src.Exists() || from == to:
			return nil
		}
		var dst keyspace.Key
		if err := c.open(&dst, to, keyspace.Write); err != nil {
			return err
		}
		defer dst.Close(&err)
		if done = mode.replace || !dst.Exists(); !done {
			return nil
		}
		if !mode.move {
			if err = src.CopyTo(&dst); err == nil {
				dst.Notify("copy_to")
			}
		} else if err = src.MoveTo(&dst); err == nil {
			src.Notify("rename_from")
			dst.Notify("rename_to")
		}
		return err
	})
	return done && err == nil, err
}

// RandomKey returns a key, each with the same chance. It returns ErrNotFound if there is none.
func (c Commands) RandomKey() (string, error) { return keyspace.Handle(c).Random() }

// DBSize returns the number of keys. The entries of maps and loaders do not count.
func (c Commands) DBSize() (int64, error) { return keyspace.Handle(c).Len() }

// FlushAll removes every key at one instant. Maps and loaders keep their entries.
func (c Commands) FlushAll() error { return keyspace.Handle(c).Flush() }
