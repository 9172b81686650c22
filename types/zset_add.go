package types

import (
	"fmt"
	"math"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

var errZSetNaN = fmt.Errorf("%w: a score, weight or bound is NaN", errs.ErrInvalid)

// ZAddArgs are the options of [Commands.ZAddArgs]. NX with XX, and any two of NX, GT and LT, are ErrInvalid.
type ZAddArgs struct {
	NX bool // only add members
	XX bool // only change the scores of members that are there
	GT bool // change a score only to a greater one; members are still added
	LT bool // change a score only to a lesser one; members are still added
	Ch bool // count changed scores as well as added members
}

// check returns about how much the members would take if all were added.
func (a ZAddArgs) check(members ...Z) (growth int64, err error) {
	if a.NX && (a.XX || a.GT || a.LT) || a.GT && a.LT {
		return 0, fmt.Errorf("%w: NX goes with none of XX, GT and LT, and GT not with LT", errs.ErrInvalid)
	}
	for _, m := range members {
		if math.IsNaN(m.Score) {
			return 0, errZSetNaN
		}
		size, err := measure(zset.Overhead, m.Member)
		if err != nil {
			return 0, err
		}
		growth += size
	}
	return growth, nil
}

func (a ZAddArgs) allows(slot zset.Slot, score float64) bool {
	if !slot.Found {
		return !a.XX
	}
	refused := a.NX || a.GT && score <= slot.Score || a.LT && score >= slot.Score
	return !refused
}

// ZAdd adds members or changes their scores, and returns how many it added. It creates a missing key. A NaN score is
// ErrInvalid.
func (c Commands) ZAdd(key string, members ...Z) (int64, error) {
	return c.ZAddArgs(key, ZAddArgs{}, members...)
}

// ZAddArgs is [Commands.ZAdd] with options.
func (c Commands) ZAddArgs(key string, args ZAddArgs, members ...Z) (count int64, err error) {
	growth, err := args.check(members...)
	if err != nil {
		return 0, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	z, edited := zset.Of(&k.Cell), false
	if growth > 0 && !args.XX {
		if err := k.Reserve(growth); err != nil {
			return 0, err
		}
		z.Expect(len(members))
	}
	for _, m := range members {
		if slot := z.FindFor(m.Member, m.Score); args.allows(slot, m.Score) && !slot.Holds(m.Score) {
			z.Put(slot, m.Member, m.Score)
			if edited = true; args.Ch || !slot.Found {
				count++
			}
		}
	}
	if edited {
		k.Notify("zadd")
	}
	return count, nil
}

// ZIncrBy adds to a member's score and returns the sum. It creates a missing key or member, as if the score were 0.
// Adding infinities of opposite signs is ErrInvalid.
func (c Commands) ZIncrBy(key string, increment float64, member string) (float64, error) {
	return c.ZAddArgsIncr(key, ZAddArgs{}, Z{member, increment})
}

// ZAddArgsIncr is [Commands.ZIncrBy] with options, as ZADD with INCR. It returns ErrNotFound if they prevent the change.
func (c Commands) ZAddArgsIncr(key string, args ZAddArgs, increment Z) (score float64, err error) {
	growth, err := args.check(increment)
	if err != nil {
		return 0, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	z := zset.Of(&k.Cell)
	slot := z.Find(increment.Member)
	if score = increment.Score; slot.Found {
		score += slot.Score
	}
	switch {
	case !args.allows(slot, score):
		return 0, errs.ErrNotFound
	case math.IsNaN(score):
		return 0, errs.ErrScoreNaN
	case slot.Holds(score):
		return score, nil
	case !slot.Found:
		if err := k.Reserve(growth); err != nil {
			return 0, err
		}
	}
	z.Approach(score)
	z.Put(slot, increment.Member, score)
	k.Notify("zincr")
	return score, nil
}
