package types

import (
	"errors"
	"fmt"
	"slices"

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
	_, err := c.mSet(false, values)
	return err
}

// MSetNX is [Commands.MSet] if all the keys are missing, and reports whether they were.
func (c Commands) MSetNX(values map[string]string) (bool, error) { return c.mSet(true, values) }

// fewKeys is how many keys of one command are listed on the stack.
const fewKeys = 8

func (c Commands) mSet(nx bool, values map[string]string) (bool, error) {
	pairs := slices.Grow(make([]string, 0, 2*fewKeys), 2*len(values))
	for key, value := range values {
		pairs = append(pairs, key, value)
	}
	return c.MSetPairs(nx, pairs...)
}

// MSetPairs is [Commands.MSet], or with nx [Commands.MSetNX], for keys and values by turns, which it stores in that
// order. An odd number of them is ErrInvalid.
func (c Commands) MSetPairs(nx bool, pairs ...string) (stored bool, err error) {
	if len(pairs)%2 != 0 {
		return false, fmt.Errorf("%w: the last key has no value", errs.ErrInvalid)
	}
	keys := slices.Grow(make([]string, 0, fewKeys), len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 { // every size is checked first, so that no value is copied in vain
		if err := store.CheckSize("key", int64(len(pairs[i]))); err != nil {
			return false, err
		}
		if err := store.CheckSize("value", int64(len(pairs[i+1]))); err != nil {
			return false, err
		}
		keys = append(keys, pairs[i])
	}
	err = c.atomically(keys, func(c Commands) error {
		if nx {
			if n, err := c.Exists(keys...); n > 0 || err != nil {
				return err
			}
		}
		for i, key := range keys {
			if err := c.Set(key, pairs[2*i+1], 0); err != nil {
				return err
			}
		}
		stored = true
		return nil
	})
	return stored && err == nil, err
}
