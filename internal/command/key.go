package command

import (
	"slices"

	"github.com/seawall/seawall/types"
)

var keyCommands = []Command{
	{Name: "del", Arity: -2, Flags: Write, Keys: allKeys, Run: overKeys(types.Commands.Del)},
	{Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: allKeys, Run: overKeys(types.Commands.Unlink)},
	{Name: "exists", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys, Run: overKeys(types.Commands.Exists)},
	{Name: "touch", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys, Run: overKeys(types.Commands.Touch)},
	{Name: "type", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		name, err := c.DB.Type(c.Args[1])
		c.Reply.Simple(name)
		return err
	}},
	{Name: "rename", Arity: 3, Flags: Write, Keys: twoKeys, Run: func(c *Call) error {
		return c.replyOK(c.DB.Rename(c.Args[1], c.Args[2]))
	}},
	{Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: twoKeys, Run: func(c *Call) error {
		return c.replyBool(c.DB.RenameNX(c.Args[1], c.Args[2]))
	}},
	{Name: "copy", Arity: -3, Flags: Write | DenyOOM, Keys: twoKeys, Run: copyKey},

	{Name: "expire", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: expireKey(inSeconds)},
	{Name: "pexpire", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: expireKey(inMillis)},
	{Name: "expireat", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: expireKey(atSeconds)},
	{Name: "pexpireat", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: expireKey(atMillis)},
	{Name: "ttl", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: keyExpiry(inSeconds)},
	{Name: "pttl", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: keyExpiry(inMillis)},
	{Name: "expiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: keyExpiry(atSeconds)},
	{Name: "pexpiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: keyExpiry(atMillis)},
	{Name: "persist", Arity: 2, Flags: Write | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.Persist(c.Args[1]))
	}},

	{Name: "keys", Arity: 2, Flags: ReadOnly | WholeKeyspace, Run: func(c *Call) error {
		return c.replyStrings(c.DB.Keys(c.Args[1]))
	}},
	{Name: "scan", Arity: -2, Flags: ReadOnly | WholeKeyspace, Run: scanKeys},
	{Name: "randomkey", Arity: 1, Flags: ReadOnly | WholeKeyspace, Run: func(c *Call) error {
		return c.replyBulk(c.DB.RandomKey())
	}},
	{Name: "dbsize", Arity: 1, Flags: ReadOnly | Fast | WholeKeyspace, Run: func(c *Call) error {
		return c.replyInt(c.DB.DBSize())
	}},
	{Name: "flushall", Arity: -1, Flags: Write | WholeKeyspace, Run: flush},
	{Name: "flushdb", Arity: -1, Flags: Write | WholeKeyspace, Run: flush},
}

// overKeys runs a command whose arguments are all keys, and whose reply is a number.
func overKeys(run func(types.Commands, ...string) (int64, error)) func(*Call) error {
	return func(c *Call) error { return c.replyInt(run(c.DB, c.Args[1:]...)) }
}

func copyKey(c *Call) error {
	src, dst, replace := c.next(), c.next(), false
	for c.option("replace", 0) {
		replace = true
	}
	if err := c.end(); err != nil {
		return err
	}
	if src == dst {
		return Error("ERR source and destination objects are the same")
	}
	return c.replyBool(c.DB.Copy(src, dst, replace))
}

func scanKeys(c *Call) error {
	var kind types.Maybe[string]
	cursor := c.cursor(c.next())
	options := c.scanOptions(func() bool {
		if !c.option("type", 1) {
			return false
		}
		kind.Value, kind.OK = cString(c.next()), true
		return true
	})
	if c.err != nil {
		return c.err
	}
	keys, next, err := c.DB.Scan(cursor, types.ScanArgs{Match: options.match, Count: options.count, Type: kind.Value})
	c.writeCursor(next)
	return c.replyStrings(slices.DeleteFunc(keys, func(key string) bool {
		return !options.keeps(key) || kind.OK && kind.Value == ""
	}), err)
}

func flush(c *Call) error {
	_ = c.option("sync", 0) || c.option("async", 0) // either way it takes constant time
	if err := c.end(); err != nil {
		return err
	}
	return c.replyOK(c.DB.FlushAll())
}
