package command

import (
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

var stringCommands = []Command{
	{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.Get(c.Args[1]))
	}},
	{Name: "getdel", Arity: 2, Flags: Write | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.GetDel(c.Args[1]))
	}},
	{Name: "getex", Arity: -2, Flags: Write | Fast, Keys: oneKey, Run: getEx},
	{Name: "mget", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys, Run: func(c *Call) error {
		return c.replyMaybes(c.DB.MGet(c.Args[1:]...))
	}},

	{Name: "set", Arity: -3, Flags: Write | DenyOOM, Keys: oneKey, Run: setString},
	{Name: "setex", Arity: 4, Flags: Write | DenyOOM, Keys: oneKey, Run: setEx(inSeconds)},
	{Name: "psetex", Arity: 4, Flags: Write | DenyOOM, Keys: oneKey, Run: setEx(inMillis)},
	{Name: "setnx", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.SetNX(c.Args[1], c.Args[2], 0))
	}},
	{Name: "getset", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return storeString(c, c.Args[2], types.SetArgs{Get: true})
	}},
	{Name: "mset", Arity: -3, Flags: Write | DenyOOM, Keys: KeyRange{1, -1, 2}, Run: mSet},
	{Name: "msetnx", Arity: -3, Flags: Write | DenyOOM, Keys: KeyRange{1, -1, 2}, Run: mSetNX},

	{Name: "incr", Arity: 2, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.Incr(c.Args[1]))
	}},
	{Name: "decr", Arity: 2, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.Decr(c.Args[1]))
	}},
	{Name: "incrby", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: countBy(types.Commands.IncrBy)},
	{Name: "decrby", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: countBy(types.Commands.DecrBy)},
	{Name: "incrbyfloat", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.IncrByFloatText(c.Args[1], c.Args[2]))
	}},

	{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.StrLen(c.Args[1]))
	}},
	{Name: "append", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.Append(c.Args[1], c.Args[2]))
	}},
	{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: oneKey, Run: getRange},
	{Name: "substr", Arity: 4, Flags: ReadOnly, Keys: oneKey, Run: getRange},
	{Name: "setrange", Arity: 4, Flags: Write | DenyOOM, Keys: oneKey, Run: setRange},
	{Name: "lcs", Arity: -3, Flags: ReadOnly, Keys: twoKeys, Run: lcs},
}

var stringMessages = []message{
	{errs.ErrTooLarge, "ERR string exceeds maximum allowed size (proto-max-bulk-len)"},
}

func countBy(add func(types.Commands, string, int64) (int64, error)) func(*Call) error {
	return func(c *Call) error {
		n := c.int(c.Args[2])
		if c.err != nil {
			return c.err
		}
		return c.replyInt(add(c.DB, c.Args[1], n))
	}
}

func getRange(c *Call) error {
	key, start, end := c.next(), c.int(c.next()), c.int(c.next())
	if c.err != nil {
		return c.err
	}
	return c.replyBulk(c.DB.GetRange(key, start, end))
}

func setRange(c *Call) error {
	key, offset, value := c.next(), c.int(c.next()), c.next()
	if offset < 0 {
		c.fail(Error("ERR offset is out of range"))
	}
	if c.err != nil {
		return c.err
	}
	return c.replyInt(c.DB.SetRange(key, offset, value))
}
