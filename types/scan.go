package types

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/glob"
	"github.com/seawall/seawall/internal/keyspace"
)

// Keys returns the keys that match a Redis glob pattern, in no fixed order and as they were at one instant. Writers
// wait while it lists every key; [Commands.ScanAll] spares them that.
func (c Commands) Keys(pattern string) ([]string, error) {
	keys, err := keyspace.Handle(c).Keys()
	if err != nil {
		return nil, err
	}
	return matching(keys, pattern), nil
}

// matching filters keys, and copies those left, which would keep their entries' values alive.
// A pattern can be slow, so this runs after the locks are released.
func matching(keys []string, pattern string) []string {
	kept := slices.DeleteFunc(keys, func(key string) bool { return !glob.Match(pattern, key) })
	if len(kept) < cap(keys)/2 || len(kept) == 0 {
		kept = append([]string(nil), kept...) // a few keys do not hold on to the room for all
	}
	for run := range slices.Chunk(kept, keysPerCopy) {
		copyTogether(run)
	}
	return kept
}

// keysPerCopy is how many keys share an allocation, and so keep each other alive.
const keysPerCopy = 16

func copyTogether(keys []string) {
	var block strings.Builder
	size := 0
	for _, key := range keys {
		size += len(key)
	}
	block.Grow(size)
	for i, key := range keys {
		block.WriteString(key)
		keys[i] = block.String()[block.Len()-len(key):]
	}
}

// ScanArgs are the options of [Commands.Scan]. The zero value takes every key.
type ScanArgs struct {
	Match string // a Redis glob pattern
	Type  string // a name that [Commands.Type] gives, in any case
	Count int64  // about how many keys one step looks at, before Match and Type; 10 by default
}

// Scan takes one step of a walk over the keys, and returns the cursor for the next. A walk begins and ends with cursor
// 0, and a step before its end may find nothing. A key that is there throughout comes exactly once. A negative Count
// is ErrInvalid.
func (c Commands) Scan(cursor uint64, args ScanArgs) (keys []string, next uint64, err error) {
	const defaultCount = 10
	if args.Count < 0 {
		return nil, 0, fmt.Errorf("%w: Count %d is negative", errs.ErrInvalid, args.Count)
	}
	count := int(min(cmp.Or(args.Count, defaultCount), math.MaxInt32))
	keys = make([]string, 0, min(count, 1000)*3/2)
	next, err = keyspace.Handle(c).Scan(cursor, count, func(key string, kind cell.Kind) {
		if args.Type == "" || strings.EqualFold(args.Type, kind.String()) {
			keys = append(keys, key)
		}
	})
	if err != nil {
		return nil, 0, err
	}
	return matching(keys, cmp.Or(args.Match, "*")), next, nil
}

// ScanAll iterates over a whole walk of [Commands.Scan]. The loop's body may use the cache, and a key that is deleted
// or expires before its turn does not come. An error is the last element.
func (c Commands) ScanAll(args ScanArgs) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if err := c.walk(args, func(key string) bool { return yield(key, nil) }); err != nil {
			yield("", err)
		}
	}
}

func (c Commands) walk(args ScanArgs, visit func(key string) bool) error {
	for cursor := uint64(0); ; {
		keys, next, err := c.Scan(cursor, args)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if n, err := c.Exists(key); err != nil || n > 0 && !visit(key) {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}
