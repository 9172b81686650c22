package types

import (
	"math"
	"strconv"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/num"
)

// Incr is [Commands.IncrBy] with 1.
func (c Commands) Incr(key string) (int64, error) { return c.IncrBy(key, 1) }

// Decr is [Commands.DecrBy] with 1.
func (c Commands) Decr(key string) (int64, error) { return c.IncrBy(key, -1) }

// IncrBy adds increment to the integer at key, and returns the sum. A missing key counts as 0, and one that exists
// keeps its TTL. It returns ErrInvalid if the string is not an int64 in plain decimal, or the sum would overflow.
func (c Commands) IncrBy(key string, increment int64) (n int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	old, err := viewOr(&k, "0")
	if err != nil {
		return 0, err
	}
	if n, err = num.ParseInt(old); err != nil {
		return 0, err
	}
	if n, err = num.AddInt(n, increment); err != nil {
		return 0, err
	}
	var text num.IntText
	if err := k.SetString(text.Format(n), k.Deadline()); err != nil {
		return 0, err
	}
	k.Notify("incrby")
	return n, nil
}

// DecrBy is [Commands.IncrBy] with the negative of decrement. math.MinInt64 has none, and is ErrInvalid.
func (c Commands) DecrBy(key string, decrement int64) (int64, error) {
	if decrement == math.MinInt64 {
		return 0, errs.ErrNegation
	}
	return c.IncrBy(key, -decrement)
}

// IncrByFloat adds increment to the number at key, and returns the sum. It stores the text that Redis on x86-64 does,
// which adds with a 64-bit mantissa and keeps 17 decimals: 0.1 and 0.2 make "0.3". A missing key counts as 0, and one
// that exists keeps its TTL. It returns ErrInvalid if the string is not a number, or the sum is not a finite float64.
func (c Commands) IncrByFloat(key string, increment float64) (float64, error) {
	var f float64
	err := c.addFloat(key, num.FormatFloat(increment), func(sum string) (err error) {
		if f, err = strconv.ParseFloat(sum, 64); err != nil {
			return errs.ErrNotFinite
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return f, nil
}

// IncrByFloatText is [Commands.IncrByFloat] with the increment and the sum as text, for the digits and the range that
// Redis has beyond a float64's.
func (c Commands) IncrByFloatText(key, increment string) (string, error) {
	var text string
	err := c.addFloat(key, increment, func(sum string) error {
		text = sum
		return nil
	})
	if err != nil {
		return "", err
	}
	return text, nil
}

// addFloat adds increment to the number at key, unless accept refuses the sum.
func (c Commands) addFloat(key, increment string, accept func(sum string) error) (err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	old, err := viewOr(&k, "0")
	if err != nil {
		return err
	}
	sum, err := num.AddFloat(old, increment)
	if err != nil {
		return err
	}
	if err := accept(sum); err != nil {
		return err
	}
	if err := k.SetString(sum, k.Deadline()); err != nil {
		return err
	}
	k.Notify("incrbyfloat")
	return nil
}
