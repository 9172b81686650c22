package types

import (
	"fmt"
	"time"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/rdb"
)

// Dump returns the value at key, without the key's TTL, as a payload for [Commands.Restore] or for the RESTORE of Redis
// 7.2 or later. A hash whose fields have TTLs needs Redis 7.4. It returns ErrNotFound if the key is missing.
func (c Commands) Dump(key string) (payload string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	v := rdb.Value{Kind: k.Kind(), Cell: k.Collection()}
	if v.Kind == cell.None || v.Kind == cell.String {
		if v.String, err = k.View(); err != nil {
			return "", err
		}
	}
	return rdb.Encode(v), nil
}

// RestoreArgs are the options of [Commands.Restore]. The zero value creates a key that does not expire.
type RestoreArgs struct {
	TTL      time.Duration // 0 is none
	ExpireAt time.Time     // instead of TTL; with one that has come, the key ends up missing
	Replace  bool          // of whatever the key holds
}

// Restore gives key the value in a payload from [Commands.Dump] or from Redis's DUMP, and reports whether it did: not
// if the key exists and Replace is false. Otherwise a damaged payload, or one of a type that Seawall lacks, is
// ErrInvalid. So is a TTL together with ExpireAt.
func (c Commands) Restore(key, payload string, args RestoreArgs) (restored bool, err error) {
	if err := checkTTL(args.TTL); err != nil {
		return false, err
	} else if args.TTL != 0 && !args.ExpireAt.IsZero() {
		return false, fmt.Errorf("%w: TTL and ExpireAt exclude each other", errs.ErrInvalid)
	}
	restored, err = c.restore(key, payload, args)
	return restored && err == nil, err
}

func (c Commands) restore(key, payload string, args RestoreArgs) (restored bool, err error) {
	v, damage := rdb.Decode(payload) // before the key is locked
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return false, err
	}
	defer k.Close(&err)
	deadline := deadlineAfter(&k, args.TTL)
	if !args.ExpireAt.IsZero() {
		deadline = deadlineAt(args.ExpireAt)
	}
	switch {
	case k.Exists() && !args.Replace:
		return false, nil
	case damage != nil:
		return false, damage
	case deadline <= k.Now():
		if k.Delete() {
			k.Notify("del")
		}
		return true, nil
	case v.Kind == cell.String:
		err = k.SetString(v.String, deadline)
	default:
		err = k.SetCollection(v.Kind, &v.Cell, deadline)
	}
	if err == nil {
		k.Notify("restore")
	}
	return true, err
}
