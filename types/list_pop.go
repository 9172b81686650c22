package types

import (
	"context"
	"errors"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/list"
)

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
	if err := notNegative("count", count); err != nil {
		return nil, err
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
	return popFirst(c, count, keys, func(c Commands, key string) ([]string, error) { return c.listPopCount(key, end, count) })
}

// LMove pops an element at one end of src and pushes it at one end of dst, at one instant, and returns it. It creates a
// missing dst, and returns ErrNotFound if src is missing. If both are the same key, the list rotates.
func (c Commands) LMove(src, dst string, from, to ListEnd) (element string, err error) {
	err = c.asOne(slices.Compact([]string{src, dst}), func(c Commands) (err error) {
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
		if err := reserveFor(&other, list.Overhead, element); err != nil {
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
	return awaitFirst(ctx, b, cell.List, 1, keys, Commands.LPop)
}

// BRPop is [Blocking.BLPop] for the last element.
func (b Blocking) BRPop(ctx context.Context, keys ...string) (key, element string, err error) {
	return awaitFirst(ctx, b, cell.List, 1, keys, Commands.RPop)
}

// BLMPop is [Commands.LMPop], but if all the keys are missing it waits until one has an element, or ctx ends.
func (b Blocking) BLMPop(ctx context.Context, end ListEnd, count int64, keys ...string) (key string, elements []string, err error) {
	return awaitFirst(ctx, b, cell.List, count, keys, func(c Commands, key string) ([]string, error) { return c.listPopCount(key, end, count) })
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
	err := b.await(ctx, cell.List, []string{src}, []string{dst}, func(c Commands) (err error) {
		element, err = c.listMove(src, dst, from, to)
		return err
	})
	if err != nil {
		return "", err
	}
	return element, nil
}
