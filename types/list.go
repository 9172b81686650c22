package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/list"
)

// ListEnd is one end of a list.
type ListEnd bool

// The ends of a list.
const (
	Left  ListEnd = false // the head, at index 0
	Right ListEnd = true  // the tail, at index -1
)

func (e ListEnd) pick(left, right string) string {
	if e == Left {
		return left
	}
	return right
}

var errListNoElements = fmt.Errorf("%w: there is no element to push", errs.ErrInvalid)

// LPush adds each element in turn at the head, so the last comes first, and returns the length. It creates a missing key.
func (c Commands) LPush(key string, elements ...string) (int64, error) {
	return c.listPush(key, Left, true, elements)
}

// RPush adds the elements at the tail, and returns the length. It creates a missing key.
func (c Commands) RPush(key string, elements ...string) (int64, error) {
	return c.listPush(key, Right, true, elements)
}

// LPushX is [Commands.LPush], but returns 0 and stores nothing if the key is missing.
func (c Commands) LPushX(key string, elements ...string) (int64, error) {
	return c.listPush(key, Left, false, elements)
}

// RPushX is [Commands.RPush], but returns 0 and stores nothing if the key is missing.
func (c Commands) RPushX(key string, elements ...string) (int64, error) {
	return c.listPush(key, Right, false, elements)
}

func (c Commands) listPush(key string, end ListEnd, create bool, elements []string) (length int64, err error) {
	if len(elements) == 0 {
		return 0, errListNoElements
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if !create && !k.Exists() {
		return 0, nil
	}
	if err := reserveFor(&k, list.Overhead, elements...); err != nil {
		return 0, err
	}
	listDeliver(&k, end, elements...)
	return int64(list.Of(&k.Cell).Len()), nil
}

func listDeliver(k *keyspace.Key, end ListEnd, elements ...string) {
	list.Of(&k.Cell).Push(list.End(end), elements...)
	k.Notify(end.pick("lpush", "rpush"))
}

// LSet replaces the element at index i; a negative i counts from the tail. It returns ErrNotFound if the key is missing
// or i is out of range.
func (c Commands) LSet(key string, i int64, element string) (err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	l := list.Of(&k.Cell)
	at, err := listIndex(l, i)
	if err != nil {
		return err
	}
	if err := reserveFor(&k, list.Overhead, element); err != nil {
		return err
	}
	l.Set(at, element)
	k.Notify("lset")
	return nil
}

// LInsertBefore adds element before the first one that equals pivot, and returns the length. It returns ErrNotFound if
// the key or the pivot is missing.
func (c Commands) LInsertBefore(key, pivot, element string) (int64, error) {
	return c.listInsert(key, pivot, element, 0)
}

// LInsertAfter is [Commands.LInsertBefore] for the other side of the pivot.
func (c Commands) LInsertAfter(key, pivot, element string) (int64, error) {
	return c.listInsert(key, pivot, element, 1)
}

func (c Commands) listInsert(key, pivot, element string, offset int) (length int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return 0, errs.ErrNotFound
	}
	l, at := list.Of(&k.Cell), -1
	for i, s := range l.All(list.Left) {
		if s == pivot {
			at = i
			break
		}
	}
	if at < 0 {
		return 0, errs.ErrListPivot
	}
	if err := reserveFor(&k, list.Overhead, element); err != nil {
		return 0, err
	}
	l.Insert(at+offset, element)
	k.Notify("linsert")
	return int64(l.Len()), nil
}

// LRem removes the first count elements that equal element: the last -count if count is negative, and all if it is 0.
// It returns how many it removed, which is 0 for a missing key.
func (c Commands) LRem(key string, count int64, element string) (removed int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	l := list.Of(&k.Cell)
	from, limit := listDirection(count)
	if count == 0 || limit > uint64(l.Len()) {
		limit = uint64(l.Len())
	}
	if removed = int64(l.Remove(from, element, int(limit))); removed > 0 {
		k.Notify("lrem")
	}
	return removed, nil
}

// listDirection reads a number whose sign says at which end to begin.
func listDirection(n int64) (from list.End, magnitude uint64) {
	if n < 0 {
		return list.Right, -uint64(n)
	}
	return list.Left, uint64(n)
}

// LTrim keeps only the elements that [Commands.LRange] gives for start and stop, and deletes the key if there are none.
// It does nothing to a missing key.
func (c Commands) LTrim(key string, start, stop int64) (err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return nil
	}
	l := list.Of(&k.Cell)
	from, n := indexSpan(l.Len(), start, stop)
	l.Drop(list.Left, from)
	l.Drop(list.Right, l.Len()-n)
	k.Notify("ltrim")
	return nil
}
