package command

import (
	"math"
	"slices"

	"github.com/seawall/seawall/types"
)

var setCommands = []Command{
	{Name: "sadd", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.SAdd(c.Args[1], c.Args[2:]...))
	}},
	{Name: "scard", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.SCard(c.Args[1]))
	}},
	{Name: "sdiff", Arity: -2, Flags: ReadOnly, Keys: allKeys, Run: func(c *Call) error {
		return c.replySet(c.DB.SDiff(c.Args[1:]...))
	}},
	{Name: "sdiffstore", Arity: -3, Flags: Write | DenyOOM, Keys: allKeys, Run: func(c *Call) error {
		return c.replyInt(c.DB.SDiffStore(c.Args[1], c.Args[2:]...))
	}},
	{Name: "sinter", Arity: -2, Flags: ReadOnly, Keys: allKeys, Run: func(c *Call) error {
		return c.replySet(c.DB.SInter(c.Args[1:]...))
	}},
	{Name: "sintercard", Arity: -3, Flags: ReadOnly, FindKeys: countedKeys(0, 1), Run: sintercard},
	{Name: "sinterstore", Arity: -3, Flags: Write | DenyOOM, Keys: allKeys, Run: func(c *Call) error {
		return c.replyInt(c.DB.SInterStore(c.Args[1], c.Args[2:]...))
	}},
	{Name: "sismember", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.SIsMember(c.Args[1], c.Args[2]))
	}},
	{Name: "smembers", Arity: 2, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error {
		return c.replySet(c.DB.SMembers(c.Args[1]))
	}},
	{Name: "smismember", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Run: smismember},
	{Name: "smove", Arity: 4, Flags: Write | Fast, Keys: twoKeys, Run: func(c *Call) error {
		return c.replyBool(c.DB.SMove(c.Args[1], c.Args[2], c.Args[3]))
	}},
	{Name: "spop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: spop},
	{Name: "srandmember", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: srandmember},
	{Name: "srem", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.SRem(c.Args[1], c.Args[2:]...))
	}},
	{Name: "sscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: sscan},
	{Name: "sunion", Arity: -2, Flags: ReadOnly, Keys: allKeys, Run: func(c *Call) error {
		return c.replySet(c.DB.SUnion(c.Args[1:]...))
	}},
	{Name: "sunionstore", Arity: -3, Flags: Write | DenyOOM, Keys: allKeys, Run: func(c *Call) error {
		return c.replyInt(c.DB.SUnionStore(c.Args[1], c.Args[2:]...))
	}},
}

func (c *Call) replySet(members []string, err error) error {
	c.Reply.Members(members)
	return err
}

func sintercard(c *Call) error {
	n := c.intOr(c.next(), 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if n > int64(len(c.rest)) {
		c.fail(Error("ERR Number of keys can't be greater than number of args"))
	}
	if c.err != nil {
		return c.err
	}
	var limit int64
	for c.from(2 + int(n)); c.more() && c.option("limit", 1); {
		limit = c.intOr(c.next(), 0, math.MaxInt64, "ERR LIMIT can't be negative")
	}
	if err := c.end(); err != nil {
		return err
	}
	return c.replyInt(c.DB.SInterCard(limit, c.Args[2:2+n]...))
}

func smismember(c *Call) error {
	found, err := c.DB.SMIsMember(c.Args[1], c.Args[2:]...)
	c.Reply.Array(len(found))
	for _, b := range found {
		c.Reply.Bool(b)
	}
	return err
}

func spop(c *Call) error {
	switch len(c.Args) {
	case 2:
		return c.replyBulk(c.DB.SPop(c.Args[1]))
	case 3:
		count := c.count(c.Args[2])
		if c.err != nil {
			return c.err
		}
		return c.replySet(c.DB.SPopN(c.Args[1], count))
	}
	return ErrSyntax
}

func srandmember(c *Call) error {
	switch len(c.Args) {
	case 2:
		return c.replyBulk(c.DB.SRandMember(c.Args[1]))
	case 3:
		count := c.negatable(c.Args[2])
		if c.err != nil {
			return c.err
		}
		return c.replyStrings(c.DB.SRandMemberN(c.Args[1], count))
	}
	return ErrSyntax
}

func sscan(c *Call) error {
	cursor, options, err := c.collectionScan(types.Commands.SCard)
	if err != nil {
		return err
	}
	members, next, err := c.DB.SScan(c.Args[1], cursor, options.match, options.count)
	c.writeCursor(next)
	return c.replyStrings(slices.DeleteFunc(members, func(member string) bool { return !options.keeps(member) }), err)
}
