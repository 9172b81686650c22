package types

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/list"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/zset"
)

// SortArgs are the options of [Commands.Sort]. The zero value gives all the elements as numbers, the least first.
//
// A pattern names a value for each element. Its first * stands for the element, so "age:*" is a string key and
// "user:*->age" is a hash's field. A command with such a pattern holds every key, so in a transaction it needs UpdateAll.
type SortArgs struct {
	// By is a pattern whose values are compared instead of the elements, which then only break ties. A missing value is
	// 0, or comes first with Alpha. Without a *, as in "nosort", the collection's own order is kept.
	By string
	// Offset is how many of the sorted elements to skip, and Count how many to take then. A Count of 0 is all.
	Offset, Count int64
	// Alpha compares bytes, not numbers.
	Alpha bool
	// Desc reverses the order.
	Desc bool
}

// Sort returns the elements of a list, set or sorted set in order, and changes nothing. A missing key gives none.
// Without Alpha, a value that is not a number is ErrInvalid.
func (c Commands) Sort(key string, args SortArgs) (elements []string, err error) {
	err = c.sortHolding([]string{key}, args, nil, func(c Commands) (err error) {
		elements, err = c.sorted(key, args, false)
		return err
	})
	return elements, err
}

// SortGet is [Commands.Sort], but gives for each element the value of each pattern in turn. The pattern "#" is the
// element itself, which is also what no patterns give. A value that is missing or of another type is not OK.
func (c Commands) SortGet(key string, args SortArgs, patterns ...string) (values []Maybe[string], err error) {
	err = c.sortHolding([]string{key}, args, patterns, func(c Commands) (err error) {
		elements, err := c.sorted(key, args, false)
		if err == nil {
			values, err = c.sortValues(elements, patterns)
		}
		return err
	})
	return values, err
}

// SortStore replaces dst with a list of what [Commands.SortGet] gives, with "" for a missing value, and returns its
// length. It deletes dst if there is nothing to store. A set, which has no order to keep, is then sorted as by Alpha.
func (c Commands) SortStore(key, dst string, args SortArgs, patterns ...string) (length int64, err error) {
	err = c.sortHolding([]string{key, dst}, args, patterns, func(c Commands) (err error) {
		elements, err := c.sorted(key, args, true)
		if err != nil {
			return err
		}
		if len(patterns) > 0 {
			values, err := c.sortValues(elements, patterns)
			if err != nil {
				return err
			}
			elements = make([]string, len(values))
			for i, value := range values {
				elements[i] = value.Value
			}
		}
		length = int64(len(elements))
		return c.sortSave(dst, elements)
	})
	if err != nil {
		return 0, err
	}
	return length, nil
}

func (c Commands) sortSave(dst string, elements []string) (err error) {
	var k keyspace.Key
	if err := c.open(&k, dst, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	// Patterns can name one large value many times, so the result is not built before there is room for it.
	size, err := measure(1, elements...)
	if err != nil {
		return err
	}
	var result cell.Cell
	if len(elements) > 0 {
		k.Delete()
		if err := k.Reserve(size); err != nil {
			return err
		}
		list.Of(&result).Push(list.Right, elements...)
	}
	return k.Store(cell.List, &result, "sortstore")
}

// sortHolding checks args, and runs fn as one command on keys, or on all keys if a pattern may name any.
func (c Commands) sortHolding(keys []string, args SortArgs, patterns []string, fn func(Commands) error) error {
	if args.Offset < 0 || args.Count < 0 {
		return fmt.Errorf("%w: SortArgs.Offset is %d and Count %d; neither may be negative", errs.ErrInvalid, args.Offset, args.Count)
	}
	if !sortHasStar(args.By) && !slices.ContainsFunc(patterns, sortHasStar) {
		return c.atomically(keys, fn)
	}
	return keyspace.Handle(c).AtomicallyAll(func(h keyspace.Handle) error { return fn(Commands(h)) })
}

func sortHasStar(pattern string) bool { return strings.Contains(pattern, "*") }

func (c Commands) sortValues(elements, patterns []string) ([]Maybe[string], error) {
	if len(patterns) == 0 {
		patterns = []string{sortSelf}
	}
	values := make([]Maybe[string], 0, len(elements))
	for _, element := range elements {
		for _, pattern := range patterns {
			value, err := c.sortLookUp(pattern, element)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}

func (c Commands) sorted(key string, args SortArgs, storing bool) ([]string, error) {
	source, err := c.sortSource(key)
	if err != nil {
		return nil, err
	}
	from := int(min(args.Offset, int64(source.length)))
	n := source.length - from
	if args.Count > 0 {
		n = int(min(args.Count, int64(n)))
	}
	switch {
	case args.By == "" || sortHasStar(args.By):
	case source.unordered && storing:
		args.By, args.Alpha = "", true
	case source.unordered || !args.Desc:
		return source.slice(from, n), nil
	default:
		elements := source.slice(source.length-from-n, n)
		slices.Reverse(elements)
		return elements, nil
	}
	elements, err := c.sortFirst(source.slice(0, source.length), from+n, args)
	if err != nil {
		return nil, err
	}
	return elements[from:], nil
}

// A sortable is a collection in its own order. The strings that slice returns are valid for good.
type sortable struct {
	length    int
	slice     func(from, n int) []string
	unordered bool
}

// sortSource is called inside atomically.
func (c Commands) sortSource(key string) (sortable, error) {
	in, kind, err := c.heldCollection(key)
	switch {
	case err != nil:
		return sortable{}, err
	case kind == cell.Set:
		s := set.Of(&in)
		return sortable{s.Len(), func(from, n int) []string { return s.Members()[from : from+n] }, true}, nil
	case kind == cell.SortedSet:
		z := zset.Of(&in)
		return sortable{length: z.Len(), slice: func(from, n int) []string { return zsetNames(z, from, from+n, false) }}, nil
	case kind == cell.List || kind == cell.None:
		l := list.Of(&in)
		return sortable{length: l.Len(), slice: l.Range}, nil
	}
	return sortable{}, errs.ErrWrongType
}
