package types

import (
	"fmt"
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/list"
)

// LLen returns the length of a list, which is 0 for a missing key.
func (c Commands) LLen(key string) (length int64, err error) {
	return readCell(c, key, cell.List, func(in cell.Cell) (int64, error) { return int64(list.Of(&in).Len()), nil })
}

// LIndex returns the element at index i; a negative i counts from the tail. It returns ErrNotFound if the key is
// missing or i is out of range.
func (c Commands) LIndex(key string, i int64) (element string, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	l := list.Of(&k.Cell)
	at, err := listIndex(l, i)
	if err != nil {
		return "", err
	}
	return l.At(at), nil
}

func listIndex(l list.List, i int64) (int, error) {
	length := int64(l.Len())
	if i < 0 {
		i += length
	}
	switch {
	case length == 0:
		return 0, errs.ErrNotFound
	case i < 0 || i >= length:
		return 0, errs.ErrListIndex
	}
	return int(i), nil
}

// LRange returns the elements from index start to index stop, both included. Negative indexes count from the tail, and
// the range is cut to the list. A missing key gives none.
func (c Commands) LRange(key string, start, stop int64) (elements []string, err error) {
	return readCell(c, key, cell.List, func(in cell.Cell) ([]string, error) {
		l := list.Of(&in)
		return l.Range(indexSpan(l.Len(), start, stop)), nil
	})
}

// LElements iterates over a list from head to tail, a page at a time and with no lock held, so the loop may use the
// cache. While the list changes only at its ends, an element that is there throughout comes exactly once, and the loop
// ends where the list did when it began. An insertion or removal in the middle may repeat or skip one. A missing key
// gives none.
func (c Commands) LElements(key string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var walk list.Walk
		yieldPages(yield, func() (page []string, more bool, err error) {
			page, err = readCell(c, key, cell.List, func(in cell.Cell) (page []string, _ error) {
				page, more = walk.Next(list.Of(&in))
				return page, nil
			})
			return page, more, err
		})
	}
}

// LPosArgs are the options of [Commands.LPos] and [Commands.LPosCount].
type LPosArgs struct {
	// Rank is the match to begin with: 1 or 0 for the first, 2 for the second. A negative one searches from the tail.
	Rank int64
	// MaxLen is how many elements to look at. 0 is all.
	MaxLen int64
}

// LPos returns the index, counted from the head, of an element that equals element. It returns ErrNotFound if there is
// none or the key is missing.
func (c Commands) LPos(key, element string, args LPosArgs) (int64, error) {
	index := int64(-1)
	err := c.listSearch(key, element, args, func(i int64) bool {
		index = i
		return false
	})
	if err == nil && index < 0 {
		err = errs.ErrNotFound
	}
	return max(index, 0), err
}

// LPosCount is [Commands.LPos] for up to count matches, or all if count is 0, in the order of the search. A missing key
// gives none.
func (c Commands) LPosCount(key, element string, count int64, args LPosArgs) (indexes []int64, err error) {
	if count < 0 {
		return nil, fmt.Errorf("%w: count %d is negative; use 0 for all matches", errs.ErrInvalid, count)
	}
	err = c.listSearch(key, element, args, func(i int64) bool {
		indexes = append(indexes, i)
		return int64(len(indexes)) != count
	})
	return indexes, err
}

// listSearch calls match for each index that args select, until it returns false.
func (c Commands) listSearch(key, element string, args LPosArgs, match func(i int64) bool) (err error) {
	if args.MaxLen < 0 {
		return fmt.Errorf("%w: LPosArgs.MaxLen %d is negative; use 0 for the whole list", errs.ErrInvalid, args.MaxLen)
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.List, keyspace.Read); err != nil {
		return err
	}
	defer k.Close(&err)
	from, rank := listDirection(args.Rank)
	var (
		seen    int64
		matches uint64
	)
	for i, s := range list.Of(&k.Cell).All(from) {
		if s == element {
			if matches++; matches >= rank && !match(int64(i)) {
				break
			}
		}
		if seen++; seen == args.MaxLen {
			break
		}
	}
	return nil
}
