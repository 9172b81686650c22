package types

import (
	"cmp"
	"errors"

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
	keys, err := keysToSet(values)
	if err != nil {
		return err
	}
	return c.eachKey(keys, func(c Commands, i int) error { return c.Set(keys[i], values[keys[i]], 0) })
}

// MSetNX is [Commands.MSet] if all the keys are missing, and reports whether they were.
func (c Commands) MSetNX(values map[string]string) (stored bool, err error) {
	keys, err := keysToSet(values)
	if err != nil {
		return false, err
	}
	err = c.atomically(keys, func(c Commands) error {
		if n, err := c.Exists(keys...); n > 0 || err != nil {
			return err
		}
		stored = true
		return c.MSet(values)
	})
	return stored && err == nil, err
}

// keysToSet returns the keys of values. It checks every size first, so that no value is copied in vain.
func keysToSet(values map[string]string) ([]string, error) {
	keys := make([]string, 0, len(values))
	for key, value := range values {
		if err := cmp.Or(store.CheckSize("key", int64(len(key))), store.CheckSize("value", int64(len(value)))); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}
