package types

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// MGet returns the strings at keys, in their order and as they were at one instant. A key that is missing or holds
// another type gives an element that is not OK.
func (c Commands) MGet(keys ...string) ([]Maybe[string], error) {
	values := make([]Maybe[string], len(keys))
	err := c.eachKey(keys, func(c Commands, i int) error {
		value, err := c.Get(keys[i])
		values[i] = Maybe[string]{value, err == nil}
		if errors.Is(err, errs.ErrNotFound) || errors.Is(err, errs.ErrWrongType) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// MSet stores every value at its key, without a TTL, at one instant. If one cannot be stored, none is.
func (c Commands) MSet(values map[string]string) error {
	_, err := c.MSetPairs(false, pairsOf(values)...)
	return err
}

// MSetNX is [Commands.MSet] if all the keys are missing, and reports whether they were.
func (c Commands) MSetNX(values map[string]string) (bool, error) {
	return c.MSetPairs(true, pairsOf(values)...)
}

func pairsOf(values map[string]string) []string {
	pairs := make([]string, 0, 2*len(values))
	for key, value := range values {
		pairs = append(pairs, key, value)
	}
	return pairs
}

// MSetPairs is [Commands.MSet], or with nx [Commands.MSetNX], for keys and values by turns, which it stores in that
// order. An odd number of them is ErrInvalid.
func (c Commands) MSetPairs(nx bool, pairs ...string) (stored bool, err error) {
	if len(pairs)%2 != 0 {
		return false, fmt.Errorf("%w: the last key has no value", errs.ErrInvalid)
	}
	keys := make([]string, len(pairs)/2)
	for i := range keys { // every size is checked first, so that no value is copied in vain
		keys[i] = pairs[2*i]
		if err := cmp.Or(store.CheckSize("key", int64(len(keys[i]))), store.CheckSize("value", int64(len(pairs[2*i+1])))); err != nil {
			return false, err
		}
	}
	err = c.atomically(keys, func(c Commands) error {
		if nx {
			if n, err := c.Exists(keys...); n > 0 || err != nil {
				return err
			}
		}
		stored = true
		return c.eachKey(keys, func(c Commands, i int) error { return c.Set(keys[i], pairs[2*i+1], 0) })
	})
	return stored && err == nil, err
}
