package types

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/num"
)

const sortSelf = "#"

// sortLookUp returns the value that a pattern names for an element.
func (c Commands) sortLookUp(pattern, element string) (Maybe[string], error) {
	prefix, suffix, hasStar := strings.Cut(pattern, "*")
	if pattern == sortSelf {
		return Maybe[string]{element, true}, nil
	} else if !hasStar {
		return Maybe[string]{}, nil
	}
	var (
		value string
		err   error
	)
	if rest, field, _ := strings.Cut(suffix, "->"); field != "" {
		value, err = c.HGet(prefix+element+rest, field)
	} else {
		value, err = c.Get(prefix + element + suffix)
	}
	if errors.Is(err, errs.ErrNotFound) || errors.Is(err, errs.ErrWrongType) {
		return Maybe[string]{}, nil
	}
	return Maybe[string]{value, err == nil}, err
}

// A sortItem is ordered by its fields in turn.
type sortItem struct {
	number  float64 // with Alpha, 1 if there is a text
	text    string
	element string
}

func sortCompare(a, b sortItem) int {
	switch {
	case a.number != b.number:
		return cmp.Compare(a.number, b.number)
	case a.text != b.text:
		return strings.Compare(a.text, b.text)
	}
	return strings.Compare(a.element, b.element)
}

func (c Commands) sortItemOf(element string, args SortArgs) (sortItem, error) {
	item := sortItem{element: element}
	value, err := c.sortLookUp(cmp.Or(args.By, sortSelf), element)
	switch {
	case !value.OK:
	case !args.Alpha:
		item.number, err = sortNumber(value.Value)
	case args.By != "":
		item.number, item.text = 1, value.Value
	}
	return item, err
}

// sortNumber reads a number as Redis's SORT does, which is not quite as it reads a score: the text ends at a zero byte,
// may be empty or begin with spaces, and must not be so small that it loses precision.
func sortNumber(s string) (float64, error) {
	const smallestNormal = 0x1p-1022
	if s, _, _ = strings.Cut(s, "\x00"); s == "" {
		return 0, nil
	}
	f, err := num.ParseDouble(strings.TrimLeft(s, " \t\n\v\f\r"))
	if err != nil || f != 0 && math.Abs(f) < smallestNormal {
		return 0, errs.ErrSortScore
	}
	return f, nil
}

// sortFirst returns the first n of elements in the order that args ask for. It may reorder elements.
func (c Commands) sortFirst(elements []string, n int, args SortArgs) ([]string, error) {
	if args.Alpha && args.By == "" && 2*n >= len(elements) { // the elements are their own sort keys
		if slices.Sort(elements); args.Desc {
			slices.Reverse(elements)
		}
		return elements[:n], nil
	}
	return c.sortLeast(elements, n, args)
}

// sortLeast is sortFirst for any order. It keeps no more than twice n candidates, so a short page of a long collection
// takes linear time.
func (c Commands) sortLeast(elements []string, n int, args SortArgs) ([]string, error) {
	compare := sortCompare
	if args.Desc {
		compare = func(a, b sortItem) int { return sortCompare(b, a) }
	}
	items, cut := make([]sortItem, 0, min(2*n+1, len(elements))), false
	for _, element := range elements {
		item, err := c.sortItemOf(element, args)
		if err != nil {
			return nil, err
		}
		if len(items) == cap(items) {
			slices.SortFunc(items, compare)
			items, cut = items[:n], true
		}
		if !cut || n > 0 && compare(item, items[n-1]) < 0 {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, compare)
	least := make([]string, n)
	for i := range least {
		least[i] = items[i].element
	}
	return least, nil
}
