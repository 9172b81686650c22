package command

import (
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

var zsetCommands = []Command{
	{Name: "zadd", Arity: -4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: zadd(false)},
	{Name: "zincrby", Arity: 4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: zadd(true)},
	{Name: "zrem", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: zrem},
	{Name: "zcard", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: zcard},
	{Name: "zscore", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: zscore},
	{Name: "zmscore", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Run: zmscore},
	{Name: "zrank", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Run: zrank(types.Commands.ZRankWithScore)},
	{Name: "zrevrank", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Run: zrank(types.Commands.ZRevRankWithScore)},
	{Name: "zrandmember", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: zrandmember},
	{Name: "zscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: zscan},

	{Name: "zrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{open: true}.run},
	{Name: "zrangestore", Arity: -5, Flags: Write | DenyOOM, Keys: twoKeys, Run: zrangeForm{open: true, store: true}.run},
	{Name: "zrevrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{reverse: true}.run},
	{Name: "zrangebyscore", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{byScore: true}.run},
	{Name: "zrevrangebyscore", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{byScore: true, reverse: true}.run},
	{Name: "zrangebylex", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{byLex: true}.run},
	{Name: "zrevrangebylex", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: zrangeForm{byLex: true, reverse: true}.run},
	{Name: "zcount", Arity: 4, Flags: ReadOnly | Fast, Keys: oneKey, Run: zbetween((*Call).scoreBounds, types.Commands.ZCount)},
	{Name: "zlexcount", Arity: 4, Flags: ReadOnly | Fast, Keys: oneKey, Run: zbetween((*Call).lexBounds, types.Commands.ZLexCount)},
	{Name: "zremrangebyrank", Arity: 4, Flags: Write, Keys: oneKey, Run: zbetween((*Call).rankBounds, types.Commands.ZRemRangeByRank)},
	{Name: "zremrangebyscore", Arity: 4, Flags: Write, Keys: oneKey, Run: zbetween((*Call).scoreBounds, types.Commands.ZRemRangeByScore)},
	{Name: "zremrangebylex", Arity: 4, Flags: Write, Keys: oneKey, Run: zbetween((*Call).lexBounds, types.Commands.ZRemRangeByLex)},

	{Name: "zpopmin", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: zpop(types.Commands.ZPopMin)},
	{Name: "zpopmax", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: zpop(types.Commands.ZPopMax)},
	{Name: "bzpopmin", Arity: -3, Flags: Write | Blocking | Fast, Keys: KeyRange{1, -2, 1}, Run: bzpop(types.ZMin)},
	{Name: "bzpopmax", Arity: -3, Flags: Write | Blocking | Fast, Keys: KeyRange{1, -2, 1}, Run: bzpop(types.ZMax)},
	{Name: "zmpop", Arity: -4, Flags: Write, FindKeys: countedKeys(0, 1), Run: zmpop},
	{Name: "bzmpop", Arity: -5, Flags: Write | Blocking, FindKeys: countedKeys(0, 2), Run: bzmpop},

	{Name: "zunion", Arity: -3, Flags: ReadOnly, FindKeys: countedKeys(0, 1), Run: zcombine(types.Commands.ZUnionWithScores)},
	{Name: "zinter", Arity: -3, Flags: ReadOnly, FindKeys: countedKeys(0, 1), Run: zcombine(types.Commands.ZInterWithScores)},
	{Name: "zdiff", Arity: -3, Flags: ReadOnly, FindKeys: countedKeys(0, 1), Run: zdiff},
	{Name: "zintercard", Arity: -3, Flags: ReadOnly, FindKeys: countedKeys(0, 1), Run: zintercard},
	{Name: "zunionstore", Arity: -4, Flags: Write | DenyOOM, Keys: oneKey, FindKeys: countedKeys(1, 2), Run: zcombineStore(types.Commands.ZUnionStore)},
	{Name: "zinterstore", Arity: -4, Flags: Write | DenyOOM, Keys: oneKey, FindKeys: countedKeys(1, 2), Run: zcombineStore(types.Commands.ZInterStore)},
	{Name: "zdiffstore", Arity: -4, Flags: Write | DenyOOM, Keys: oneKey, FindKeys: countedKeys(1, 2), Run: zdiffstore},
}

var zsetMessages = []message{{errs.ErrScoreNaN, "ERR resulting score is not a number (NaN)"}}

func zadd(incrementing bool) func(*Call) error {
	return func(c *Call) error {
		args, incr := zaddOptions(c)
		switch incr = incr || incrementing; {
		case len(c.rest) == 0 || len(c.rest)%2 != 0:
			return ErrSyntax
		case args.NX && args.XX:
			return Error("ERR XX and NX options at the same time are not compatible")
		case args.GT && args.LT, args.NX && (args.GT || args.LT):
			return Error("ERR GT, LT, and/or NX options at the same time are not compatible")
		case incr && len(c.rest) > 2:
			return Error("ERR INCR option supports a single increment-element pair")
		}
		members := make([]types.Z, 0, 4)
		for c.more() {
			members = append(members, types.Z{Score: c.float(c.next()), Member: c.next()})
		}
		if c.err != nil {
			return c.err
		}
		if incr {
			return c.replyDouble(c.DB.ZAddArgsIncr(c.Args[1], args, members[0]))
		}
		return c.replyInt(c.DB.ZAddArgs(c.Args[1], args, members...))
	}
}

func zaddOptions(c *Call) (args types.ZAddArgs, incr bool) {
	for c.from(2); ; {
		switch {
		case c.option("nx", 0):
			args.NX = true
		case c.option("xx", 0):
			args.XX = true
		case c.option("gt", 0):
			args.GT = true
		case c.option("lt", 0):
			args.LT = true
		case c.option("ch", 0):
			args.Ch = true
		case c.option("incr", 0):
			incr = true
		default:
			return args, incr
		}
	}
}

func zrem(c *Call) error   { return c.replyInt(c.DB.ZRem(c.Args[1], c.Args[2:]...)) }
func zcard(c *Call) error  { return c.replyInt(c.DB.ZCard(c.Args[1])) }
func zscore(c *Call) error { return c.replyDouble(c.DB.ZScore(c.Args[1], c.Args[2])) }

func zmscore(c *Call) error {
	scores, err := c.DB.ZMScore(c.Args[1], c.Args[2:]...)
	c.Reply.Array(len(scores))
	for _, score := range scores {
		if score.OK {
			c.Reply.Double(score.Value)
		} else {
			c.Reply.Null()
		}
	}
	return err
}

func zrank(rankOf func(types.Commands, string, string) (int64, float64, error)) func(*Call) error {
	return func(c *Call) error {
		if len(c.Args) > 4 {
			return errArity(c.command.Name)
		}
		c.from(3)
		withScore := c.option("withscore", 0)
		if err := c.end(); err != nil {
			return err
		}
		rank, score, err := rankOf(c.DB, c.Args[1], c.Args[2])
		switch {
		case err != nil && withScore:
			return c.replyNullArray(err)
		case err != nil:
			return c.replyNull(err)
		case withScore:
			c.Reply.Array(2)
			c.Reply.Int(rank)
			c.Reply.Double(score)
		default:
			c.Reply.Int(rank)
		}
		return nil
	}
}

func zrandmember(c *Call) error {
	if len(c.Args) == 2 {
		return c.replyBulk(c.DB.ZRandMember(c.Args[1]))
	}
	count, withScores := c.randomCount("withscores")
	if c.err != nil {
		return c.err
	}
	picks, err := c.DB.ZRandMemberWithScores(c.Args[1], count)
	c.writeZs(picks, withScores)
	return err
}

func zscan(c *Call) error {
	cursor, options, err := c.collectionScan(types.Commands.ZCard)
	if err != nil {
		return err
	}
	found, next, err := c.DB.ZScan(c.Args[1], cursor, options.match, options.count)
	found = slices.DeleteFunc(found, func(z types.Z) bool { return !options.keeps(z.Member) })
	c.writeCursor(next)
	c.Reply.Array(2 * len(found))
	for _, z := range found {
		var buf [32]byte
		c.Reply.Bulk(z.Member)
		c.Reply.Bulk(string(num.AppendDouble(buf[:0], z.Score)))
	}
	return err
}

func (c *Call) writeZ(z types.Z) {
	c.Reply.Bulk(z.Member)
	c.Reply.Double(z.Score)
}

func (c *Call) writeZs(all []types.Z, withScores bool) {
	if !withScores {
		c.Reply.Array(len(all))
		for _, z := range all {
			c.Reply.Bulk(z.Member)
		}
		return
	}
	c.Reply.Pairs(len(all))
	for _, z := range all {
		c.Reply.Pair()
		c.writeZ(z)
	}
}
