package command

import (
	"errors"
	"math"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

var listCommands = []Command{
	{Name: "lpush", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: listPush(types.Commands.LPush)},
	{Name: "rpush", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: listPush(types.Commands.RPush)},
	{Name: "lpushx", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: listPush(types.Commands.LPushX)},
	{Name: "rpushx", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: listPush(types.Commands.RPushX)},
	{Name: "llen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: llen},
	{Name: "lindex", Arity: 3, Flags: ReadOnly, Keys: oneKey, Run: lindex},
	{Name: "lrange", Arity: 4, Flags: ReadOnly, Keys: oneKey, Run: lrange},
	{Name: "lpos", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: lpos},
	{Name: "lset", Arity: 4, Flags: Write | DenyOOM, Keys: oneKey, Run: lset},
	{Name: "linsert", Arity: 5, Flags: Write | DenyOOM, Keys: oneKey, Run: linsert},
	{Name: "lrem", Arity: 4, Flags: Write, Keys: oneKey, Run: lrem},
	{Name: "ltrim", Arity: 4, Flags: Write, Keys: oneKey, Run: ltrim},
	{Name: "lpop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: listPop(types.Commands.LPop, types.Commands.LPopCount)},
	{Name: "rpop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: listPop(types.Commands.RPop, types.Commands.RPopCount)},
	{Name: "lmpop", Arity: -4, Flags: Write, FindKeys: countedKeys(0, 1), Run: lmpop},
	{Name: "lmove", Arity: 5, Flags: Write | DenyOOM, Keys: twoKeys, Run: lmove},
	{Name: "rpoplpush", Arity: 3, Flags: Write | DenyOOM, Keys: twoKeys, Run: rpoplpush},
	{Name: "blpop", Arity: -3, Flags: Write | Blocking, Keys: KeyRange{1, -2, 1}, Run: listBlockingPop(types.Left)},
	{Name: "brpop", Arity: -3, Flags: Write | Blocking, Keys: KeyRange{1, -2, 1}, Run: listBlockingPop(types.Right)},
	{Name: "blmpop", Arity: -5, Flags: Write | Blocking, FindKeys: countedKeys(0, 2), Run: blmpop},
	{Name: "blmove", Arity: 6, Flags: Write | DenyOOM | Blocking, Keys: twoKeys, Run: blmove},
	{Name: "brpoplpush", Arity: 4, Flags: Write | DenyOOM | Blocking, Keys: twoKeys, Run: brpoplpush},
}

var listMessages = []message{{errs.ErrListIndex, "ERR index out of range"}}

func listPush(push func(types.Commands, string, ...string) (int64, error)) func(*Call) error {
	return func(c *Call) error { return c.replyInt(push(c.DB, c.Args[1], c.Args[2:]...)) }
}

func llen(c *Call) error { return c.replyInt(c.DB.LLen(c.Args[1])) }

// listIndex reads argument 2. A missing key or another type goes before a malformed index.
func (c *Call) listIndex() (int64, error) {
	i := c.int(c.Args[2])
	if c.err != nil {
		if _, err := c.DB.LIndex(c.Args[1], 0); err != nil {
			return 0, err
		}
	}
	return i, c.err
}

func lindex(c *Call) error {
	i, err := c.listIndex()
	if err != nil {
		return c.replyNull(err)
	}
	return c.replyBulk(c.DB.LIndex(c.Args[1], i))
}

func lset(c *Call) error {
	i, err := c.listIndex()
	if err != nil {
		return err
	}
	return c.replyOK(c.DB.LSet(c.Args[1], i, c.Args[3]))
}

func lrange(c *Call) error {
	start, stop := c.int(c.Args[2]), c.int(c.Args[3])
	if c.err != nil {
		return c.err
	}
	return c.replyStrings(c.DB.LRange(c.Args[1], start, stop))
}

func ltrim(c *Call) error {
	start, stop := c.int(c.Args[2]), c.int(c.Args[3])
	if c.err != nil {
		return c.err
	}
	return c.replyOK(c.DB.LTrim(c.Args[1], start, stop))
}

func lrem(c *Call) error {
	count := c.int(c.Args[2])
	if c.err != nil {
		return c.err
	}
	return c.replyInt(c.DB.LRem(c.Args[1], count, c.Args[3]))
}

func linsert(c *Call) error {
	insert := types.Commands.LInsertBefore
	if is(c.Args[2], "after") {
		insert = types.Commands.LInsertAfter
	} else if !is(c.Args[2], "before") {
		return ErrSyntax
	}
	length, err := insert(c.DB, c.Args[1], c.Args[3], c.Args[4])
	if errors.Is(err, errs.ErrListPivot) {
		length = -1
	}
	if missing(err) {
		err = nil
	}
	return c.replyInt(length, err)
}

const errZeroRank Error = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
	"or use negative to start from the end of the list"

func lpos(c *Call) error {
	args, count := types.LPosArgs{}, int64(-1)
	for c.from(3); c.more(); {
		switch {
		case c.option("rank", 1):
			if args.Rank = c.negatable(c.next()); args.Rank == 0 {
				c.fail(errZeroRank)
			}
		case c.option("count", 1):
			count = c.intOr(c.next(), 0, math.MaxInt64, "ERR COUNT can't be negative")
		case c.option("maxlen", 1):
			args.MaxLen = c.intOr(c.next(), 0, math.MaxInt64, "ERR MAXLEN can't be negative")
		default:
			c.fail(ErrSyntax)
		}
	}
	if c.err != nil {
		return c.err
	}
	if count < 0 {
		i, err := c.DB.LPos(c.Args[1], c.Args[2], args)
		if err != nil {
			return c.replyNull(err)
		}
		return c.replyInt(i, nil)
	}
	indexes, err := c.DB.LPosCount(c.Args[1], c.Args[2], count, args)
	return replyInts(c, indexes, err)
}
