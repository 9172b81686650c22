package types

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/glob"
	"github.com/seawall/seawall/internal/keyspace"
)

// A scanner is how one kind of collection is scanned.
type scanner[T any] struct {
	kind cell.Kind
	// step visits about count elements, and returns the next cursor.
	step func(in cell.Cell, cursor uint64, count int, visit func(T)) uint64
	name func(T) string
	// current returns the element of that name as it is now.
	current func(in cell.Cell, name string) (T, bool)
}

func (s scanner[T]) scan(c Commands, key string, cursor uint64, match string, count int64) (found []T, next uint64, err error) {
	const defaultCount, expected = 10, 16 // a step ends a little past its count
	if err := notNegative("count", count); err != nil {
		return nil, 0, err
	}
	next, err = readCell(c, key, s.kind, func(in cell.Cell) (uint64, error) {
		return s.step(in, cursor, int(min(cmp.Or(count, defaultCount), math.MaxInt32)), func(e T) {
			if found == nil {
				found = make([]T, 0, expected)
			}
			found = append(found, e)
		}), nil
	})
	if match != "" { // a pattern can be slow, so this runs without the lock
		found = slices.DeleteFunc(found, func(e T) bool { return !glob.Match(match, s.name(e)) })
	}
	return found, next, err
}

func (s scanner[T]) all(c Commands, key, match string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := s.walk(c, key, match, func(e T) bool { return yield(e, nil) }); err != nil {
			var none T
			yield(none, err)
		}
	}
}

func (s scanner[T]) walk(c Commands, key, match string, visit func(T) bool) error {
	const batch = 64
	for cursor := uint64(0); ; {
		found, next, err := s.scan(c, key, cursor, match, batch)
		if err != nil {
			return err
		}
		for _, e := range found {
			if e, ok, err := s.reread(c, key, e); err != nil || ok && !visit(e) {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

func (s scanner[T]) reread(c Commands, key string, old T) (e T, ok bool, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, s.kind, keyspace.Peek); err != nil {
		return e, false, err
	}
	defer k.Close(&err)
	e, ok = s.current(k.Cell, s.name(old))
	return e, ok, nil
}

// yieldPages yields the elements of one page after another while there are more. An error is the last element.
func yieldPages[T any](yield func(T, error) bool, next func() (page []T, more bool, err error)) {
	for {
		page, more, err := next()
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		if slices.ContainsFunc(page, func(e T) bool { return !yield(e, nil) }) || !more {
			return
		}
	}
}
