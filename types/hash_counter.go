package types

import (
	"strconv"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/num"
)

// HIncrBy adds increment to the integer in a field, and returns the sum. A missing key or field counts as 0, and a field
// that exists keeps its TTL. It returns ErrInvalid if the value is not an int64 in plain decimal, or the sum would overflow.
func (c Commands) HIncrBy(key, field string, increment int64) (n int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if n, err = num.ParseInt(hashNumber(&k, field)); err != nil {
		return 0, err
	}
	if n, err = num.AddInt(n, increment); err != nil {
		return 0, err
	}
	var text num.IntText
	if err := hashStoreSum(&k, field, text.Format(n), "hincrby"); err != nil {
		return 0, err
	}
	return n, nil
}

// HIncrByFloat is [Commands.IncrByFloat] on a field. A missing key or field counts as 0, and a field that exists keeps
// its TTL.
func (c Commands) HIncrByFloat(key, field string, increment float64) (float64, error) {
	return hashAddFloat(c, key, field, num.FormatFloat(increment), func(sum string) (float64, error) {
		f, err := strconv.ParseFloat(sum, 64)
		if err != nil {
			return 0, errs.ErrNotFinite
		}
		return f, nil
	})
}

// HIncrByFloatText is [Commands.IncrByFloatText] on a field.
func (c Commands) HIncrByFloatText(key, field, increment string) (string, error) {
	return hashAddFloat(c, key, field, increment, func(sum string) (string, error) { return sum, nil })
}

// hashAddFloat adds increment to the number in a field, unless convert refuses the sum.
func hashAddFloat[T any](c Commands, key, field, increment string, convert func(sum string) (T, error)) (none T, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return none, err
	}
	defer k.Close(&err)
	sum, err := num.AddFloat(hashNumber(&k, field), increment)
	if err != nil {
		return none, err
	}
	result, err := convert(sum)
	if err != nil {
		return none, err
	}
	if err := hashStoreSum(&k, field, sum, "hincrbyfloat"); err != nil {
		return none, err
	}
	return result, nil
}

// hashNumber returns a view of the text that a field counts as.
func hashNumber(k *keyspace.Key, field string) string {
	if value, found := hash.Of(&k.Cell).View(field); found {
		return value
	}
	return "0"
}

func hashStoreSum(k *keyspace.Key, field, sum, reason string) error {
	if err := reserveFor(k, hash.Overhead, field, sum); err != nil {
		return err
	}
	h := hash.Of(&k.Cell)
	h.Set(field, sum, h.Deadline(field))
	k.Notify(reason)
	return nil
}
