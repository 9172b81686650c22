package types

import (
	"fmt"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// SetArgs are the options of [Commands.SetArgs]. At most one of TTL, ExpireAt and KeepTTL is given; with none, the key
// does not expire.
type SetArgs struct {
	NX       bool          // set only a missing key
	XX       bool          // set only a key that exists
	Get      bool          // return the old value
	TTL      time.Duration // as in [Commands.Set]
	ExpireAt time.Time     // as in [Commands.ExpireAt]
	KeepTTL  bool          // keep the TTL that the key has
}

// SetResult is what [Commands.SetArgs] did.
type SetResult struct {
	Stored bool          // false if NX or XX prevented it
	Old    Maybe[string] // the value before, if Get asked for it
}

// SetArgs is [Commands.Set] with options. With Get it returns the old value whether or not it stores the new one, and
// ErrWrongType if that is not a string. Options that exclude each other are ErrInvalid.
func (c Commands) SetArgs(key, value string, args SetArgs) (result SetResult, err error) {
	if args.NX && args.XX {
		return result, fmt.Errorf("%w: NX and XX exclude each other", errs.ErrInvalid)
	}
	if err := checkLifetime(args.TTL, args.ExpireAt, args.KeepTTL, "KeepTTL"); err != nil {
		return result, err
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return result, err
	}
	defer k.Close(&err)
	if args.Get && k.Exists() {
		if result.Old.Value, err = k.String(); err != nil {
			return SetResult{}, err
		}
		result.Old.OK = true
	}
	if args.NX && k.Exists() || args.XX && !k.Exists() {
		return result, nil
	}
	existed := k.Exists()
	if args.KeepTTL {
		args.TTL = KeepTTL
	}
	if err := k.SetString(value, deadlineOf(&k, args.TTL, args.ExpireAt)); err != nil {
		return SetResult{}, err
	}
	result.Stored = true
	if k.Exists() {
		if k.Notify("set"); args.TTL > 0 || !args.ExpireAt.IsZero() {
			k.Remark("expire")
		}
	} else if existed {
		k.Notify("del") // its deadline had passed
	}
	return result, nil
}

// SetNX is [Commands.Set] if the key is missing, and reports whether it was.
func (c Commands) SetNX(key, value string, ttl time.Duration) (bool, error) {
	result, err := c.SetArgs(key, value, SetArgs{NX: true, TTL: ttl})
	return result.Stored, err
}

// SetXX is [Commands.Set] if the key exists, and reports whether it did.
func (c Commands) SetXX(key, value string, ttl time.Duration) (bool, error) {
	result, err := c.SetArgs(key, value, SetArgs{XX: true, TTL: ttl})
	return result.Stored, err
}

// GetDel returns the string at key and deletes the key. It returns ErrNotFound if the key is missing.
func (c Commands) GetDel(key string) (value string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	if value, err = k.String(); err == nil {
		k.Delete()
		k.Notify("del")
	}
	return value, err
}

// GetExArgs are the options of [Commands.GetEx]. At most one is given; with none, the key keeps its TTL.
type GetExArgs struct {
	TTL      time.Duration // expire after this long
	ExpireAt time.Time     // as in [Commands.ExpireAt]
	Persist  bool          // take away the TTL
}

// GetEx returns the string at key and changes when it expires. It returns ErrNotFound if the key is missing. Options
// that exclude each other are ErrInvalid.
func (c Commands) GetEx(key string, args GetExArgs) (value string, err error) {
	if err := checkLifetime(args.TTL, args.ExpireAt, args.Persist, "Persist"); err != nil {
		return "", err
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	if value, err = k.String(); err == nil && (args.TTL > 0 || !args.ExpireAt.IsZero() || args.Persist) {
		retime(&k, deadlineOf(&k, args.TTL, args.ExpireAt))
	}
	return value, err
}

// checkLifetime accepts at most one of a TTL, a time, and the flag that is a command's third choice.
func checkLifetime(ttl time.Duration, at time.Time, flag bool, flagName string) error {
	if ttl != 0 && !at.IsZero() || flag && (ttl != 0 || !at.IsZero()) {
		return fmt.Errorf("%w: TTL, ExpireAt and %s exclude each other", errs.ErrInvalid, flagName)
	}
	return checkTTL(ttl)
}

// deadlineOf turns a lifetime that passed checkLifetime into a deadline for k.
func deadlineOf(k *keyspace.Key, ttl time.Duration, at time.Time) int64 {
	if at.IsZero() {
		return deadlineAfter(k, ttl)
	}
	return deadlineAt(at)
}
