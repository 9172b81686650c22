package types

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/list"
)

var errListNoKeys = fmt.Errorf("%w: there is no key to pop from", errs.ErrInvalid)

// LPop removes the first element and returns it. It returns ErrNotFound if the key is missing; a list that is emptied
// is deleted.
func (c Commands) LPop(key string) (string, error) { return c.listPop(key, Left) }

// RPop is [Commands.LPop] for the last element.
func (c Commands) RPop(key string) (string, error) { return c.listPop(key, Right) }

func (c Commands) listPop(key string, end ListEnd) (element string, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return "", err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return "", errs.ErrNotFound
	}
	element = list.Of(&k.Cell).Pop(list.End(end))
	k.Notify(end.pick("lpop", "rpop"))
	return element, nil
}

// LPopCount is [Commands.LPop] up to count times, at one instant. It returns ErrNotFound if the key is missing.
func (c Commands) LPopCount(key string, count int64) ([]string, error) {
	return c.listPopCount(key, Left, count)
}

// RPopCount is [Commands.LPopCount] at the tail, so the last element comes first.
func (c Commands) RPopCount(key string, count int64) ([]string, error) {
	return c.listPopCount(key, Right, count)
}

func (c Commands) listPopCount(key string, end ListEnd, count int64) (elements []string, err error) {
	if count < 0 {
		return nil, fmt.Errorf("%w: count %d is negative", errs.ErrInvalid, count)
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return nil, errs.ErrNotFound
	}
	l := list.Of(&k.Cell)
	n := int(min(count, int64(l.Len())))
	if end == Left {
		elements = l.Range(0, n)
	} else {
		elements = l.Range(l.Len()-n, n)
		slices.Reverse(elements)
	}
	if l.Drop(list.End(end), n); n > 0 {
		k.Notify(end.pick("lpop", "rpop"))
	}
	return elements, nil
}

// LMPop pops up to count elements, at least 1, at an end of the first of keys that is not missing, and returns that key
// and the elements. It returns ErrNotFound if all are missing.
func (c Commands) LMPop(end ListEnd, count int64, keys ...string) (key string, elements []string, err error) {
	if err := listCheckPop(count, keys); err != nil {
		return "", nil, err
	}
	pop := func(c Commands, key string) ([]string, error) { return c.listPopCount(key, end, count) }
	if len(keys) == 1 {
		return listFirst(c, keys, pop)
	}
	err = c.atomically(keys, func(c Commands) (err error) {
		key, elements, err = listFirst(c, keys, pop)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return key, elements, nil
}

func listCheckPop(count int64, keys []string) error {
	switch {
	case len(keys) == 0:
		return errListNoKeys
	case count < 1:
		return fmt.Errorf("%w: count %d is less than 1", errs.ErrInvalid, count)
	}
	return nil
}

// listFirst calls pop for each key until one is not missing, and returns that key and the result.
func listFirst[T any](c Commands, keys []string, pop func(Commands, string) (T, error)) (key string, popped T, err error) {
	for _, key := range keys {
		if popped, err = pop(c, key); err == nil {
			return key, popped, nil
		} else if !errors.Is(err, errs.ErrNotFound) {
			break
		}
	}
	return "", popped, err
}

// LMove pops an element at one end of src and pushes it at one end of dst, at one instant, and returns it. It creates a
// missing dst, and returns ErrNotFound if src is missing. If both are the same key, the list rotates.
func (c Commands) LMove(src, dst string, from, to ListEnd) (element string, err error) {
	if src == dst {
		return c.listMove(src, dst, from, to)
	}
	err = c.atomically([]string{src, dst}, func(c Commands) (err error) {
		element, err = c.listMove(src, dst, from, to)
		return err
	})
	if err != nil {
		return "", err
	}
	return element, nil
}

// listMove needs a transaction if the keys differ.
func (c Commands) listMove(src, dst string, from, to ListEnd) (element string, err error) {
	var source, other keyspace.Key
	if err := c.openAs(&source, src, cell.List, keyspace.Write); err != nil {
		return "", err
	}
	defer source.Close(&err)
	if !source.Exists() {
		return "", errs.ErrNotFound
	}
	element = list.Of(&source.Cell).Pop(list.End(from))
	if src == dst {
		listDeliver(&source, to, element)
	} else {
		if err := c.openAs(&other, dst, cell.List, keyspace.Write); err != nil {
			return "", err
		}
		defer other.Close(&err)
		if err := listReserve(&other, element); err != nil {
			return "", err
		}
		listDeliver(&other, to, element)
	}
	source.Notify(from.pick("lpop", "rpop"))
	return element, nil
}

// BLPop is [Commands.LPop] on the first of keys that is not missing, and returns that key and the element. If all are
// missing it waits until one has an element, or ctx ends.
func (b Blocking) BLPop(ctx context.Context, keys ...string) (key, element string, err error) {
	return b.listPop(ctx, Left, keys)
}

// BRPop is [Blocking.BLPop] for the last element.
func (b Blocking) BRPop(ctx context.Context, keys ...string) (key, element string, err error) {
	return b.listPop(ctx, Right, keys)
}

func (b Blocking) listPop(ctx context.Context, end ListEnd, keys []string) (string, string, error) {
	if len(keys) == 0 {
		return "", "", errListNoKeys
	}
	return listAwaitFirst(ctx, b, keys, func(c Commands, key string) (string, error) { return c.listPop(key, end) })
}

// BLMPop is [Commands.LMPop], but if all the keys are missing it waits until one has an element, or ctx ends.
func (b Blocking) BLMPop(ctx context.Context, end ListEnd, count int64, keys ...string) (key string, elements []string, err error) {
	if err := listCheckPop(count, keys); err != nil {
		return "", nil, err
	}
	return listAwaitFirst(ctx, b, keys, func(c Commands, key string) ([]string, error) { return c.listPopCount(key, end, count) })
}

// BLMove is [Commands.LMove], but if src is missing it waits until that has an element, or ctx ends. If dst then holds
// another type or does not fit, the call fails and the element stays in src.
func (b Blocking) BLMove(ctx context.Context, src, dst string, from, to ListEnd) (string, error) {
	if keyspace.Handle(b).NobodyWaits(ctx, src) {
		if element, err := Commands(b).LMove(src, dst, from, to); !errors.Is(err, errs.ErrNotFound) {
			return element, err
		}
	}
	var element string
	err := b.listAwait(ctx, []string{src}, []string{dst}, func(c Commands) (err error) {
		element, err = c.listMove(src, dst, from, to)
		return err
	})
	if err != nil {
		return "", err
	}
	return element, nil
}

// listAwaitFirst is listFirst that waits while all the keys are missing.
func listAwaitFirst[T any](ctx context.Context, b Blocking, keys []string, pop func(Commands, string) (T, error)) (string, T, error) {
	if keyspace.Handle(b).NobodyWaits(ctx, keys[0]) {
		if popped, err := pop(Commands(b), keys[0]); err == nil {
			return keys[0], popped, nil
		}
	}
	var (
		key          string
		popped, none T
	)
	own := slices.Clone(keys) // or the caller's would go to the heap on the quick path too
	err := b.listAwait(ctx, own, nil, func(c Commands) (err error) {
		key, popped, err = listFirst(c, own, pop)
		return err
	})
	if err != nil {
		return "", none, err
	}
	return key, popped, nil
}

// listAwait calls take whenever one of keys is a list, until its answer is not ErrNotFound.
func (b Blocking) listAwait(ctx context.Context, keys, other []string, take func(Commands) error) error {
	return keyspace.Handle(b).Block(ctx, keyspace.Wait{Kind: cell.List, Keys: keys, Other: other, Try: func(h keyspace.Handle) (bool, error) {
		err := take(Commands(h))
		if errors.Is(err, errs.ErrNotFound) {
			return false, nil
		}
		return true, err
	}})
}
