package types

import (
	"context"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

// ZEnd is the end of a sorted set that a pop takes from.
type ZEnd bool

// The ends of a sorted set.
const (
	ZMin ZEnd = false // the lowest members
	ZMax ZEnd = true  // the highest members
)

// ZPopMin removes and returns up to count members, lowest first, and none if the key is missing. A negative count is
// ErrInvalid.
func (c Commands) ZPopMin(key string, count int64) ([]Z, error) { return c.zpop(key, ZMin, count) }

// ZPopMax is [Commands.ZPopMin] for the highest members, highest first.
func (c Commands) ZPopMax(key string, count int64) ([]Z, error) { return c.zpop(key, ZMax, count) }

func (c Commands) zpop(key string, end ZEnd, count int64) (popped []Z, err error) {
	if err := notNegative("count", count); err != nil {
		return nil, err
	}
	span, reason := ZSpan{reverse: end == ZMax}.Limit(0, count), "zpopmin"
	if end == ZMax {
		reason = "zpopmax"
	}
	var k keyspace.Key
	from, to, err := c.zsetOpenSpan(&k, key, &span, keyspace.Write)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	z := zset.Of(&k.Cell)
	popped = zsetViews(z, from, to, span.reverse)
	for i := range popped {
		popped[i].Member = z.Detach(popped[i].Member)
	}
	if from < to {
		z.RemoveRanks(from, to)
		k.Notify(reason)
	}
	return popped, nil
}

// ZMPop pops up to count members from the first of the keys that exists, and returns that key too. It returns
// ErrNotFound if all are missing. No keys, or a count below 1, is ErrInvalid.
func (c Commands) ZMPop(end ZEnd, count int64, keys ...string) (key string, popped []Z, err error) {
	return popFirst(c, count, keys, end.popper(count))
}

func (end ZEnd) popper(count int64) popper[[]Z] {
	return func(c Commands, key string) ([]Z, error) {
		popped, err := c.zpop(key, end, count)
		if err == nil && len(popped) == 0 {
			err = errs.ErrNotFound
		}
		return popped, err
	}
}

// BZMPop is [Commands.ZMPop] that waits while all the keys are missing.
func (b Blocking) BZMPop(ctx context.Context, end ZEnd, count int64, keys ...string) (key string, popped []Z, err error) {
	return awaitFirst(ctx, b, cell.SortedSet, count, keys, end.popper(count))
}

// BZPopMin pops the lowest member of the first of the keys that exists, and waits while all are missing.
func (b Blocking) BZPopMin(ctx context.Context, keys ...string) (key string, popped Z, err error) {
	return b.bzpop(ctx, ZMin, keys)
}

// BZPopMax is [Blocking.BZPopMin] for the highest member.
func (b Blocking) BZPopMax(ctx context.Context, keys ...string) (key string, popped Z, err error) {
	return b.bzpop(ctx, ZMax, keys)
}

func (b Blocking) bzpop(ctx context.Context, end ZEnd, keys []string) (string, Z, error) {
	key, popped, err := b.BZMPop(ctx, end, 1, keys...)
	if err != nil {
		return "", Z{}, err
	}
	return key, popped[0], nil
}
