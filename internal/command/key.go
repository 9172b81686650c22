package command

import (
	"math"
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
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
	{Name: "copy", Arity: -3, Flags: Write | DenyOOM | WholeKeyspace, Keys: twoKeys, Run: copyKey},
	{Name: "move", Arity: 3, Flags: Write | Fast | WholeKeyspace, Keys: oneKey, Run: moveKey},
	{Name: "object", Arity: -2, Subcommands: objectSubcommands},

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
	{Name: "flushall", Arity: -1, Flags: Write | WholeKeyspace, Run: flush(types.Commands.FlushAll)},
	{Name: "flushdb", Arity: -1, Flags: Write | WholeKeyspace, Run: flush(types.Commands.FlushDB)},
	{Name: "swapdb", Arity: 3, Flags: Write | Fast | WholeKeyspace, Run: swapDB},
}

const (
	errNoDatabase Error = "ERR DB index is out of range"
	errSameObject Error = "ERR source and destination objects are the same"
)

// overKeys runs a command whose arguments are all keys, and whose reply is a number.
func overKeys(run func(types.Commands, ...string) (int64, error)) func(*Call) error {
	return func(c *Call) error { return c.replyInt(run(c.DB, c.Args[1:]...)) }
}

func copyKey(c *Call) error {
	own := keyspace.Handle(c.DB).DB()
	src, dst, db, replace := c.next(), c.next(), own, false
	for c.more() {
		switch {
		case c.option("replace", 0):
			replace = true
		case c.option("db", 1):
			db = c.database(c.next())
		default:
			c.fail(ErrSyntax)
		}
	}
	if src == dst && db == own {
		c.fail(errSameObject)
	}
	if c.err != nil {
		return c.err
	}
	return c.replyBool(c.DB.CopyToDB(src, db, dst, replace))
}

func moveKey(c *Call) error {
	db := c.database(c.Args[2])
	if db == keyspace.Handle(c.DB).DB() {
		c.fail(errSameObject)
	}
	if c.err != nil {
		return c.err
	}
	return c.replyBool(c.DB.Move(c.Args[1], db))
}

func swapDB(c *Call) error {
	a := c.intOr(c.next(), math.MinInt32, math.MaxInt32, "ERR invalid first DB index")
	b := c.intOr(c.next(), math.MinInt32, math.MaxInt32, "ERR invalid second DB index")
	if c.err != nil {
		return c.err
	}
	return c.replyOK(reword(c.DB.SwapDB(int(a), int(b)), errs.ErrNoDatabase, errNoDatabase))
}

func scanKeys(c *Call) error {
	var kind types.Maybe[string]
	cursor := c.cursor(c.next())
	options := c.scanOptions(func() bool {
		if !c.option("type", 1) {
			return false
		}
		kind.Value, kind.OK = CString(c.next()), true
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

func flush(run func(types.Commands) error) func(*Call) error {
	return func(c *Call) error {
		_ = c.option("sync", 0) || c.option("async", 0) // either way it takes constant time
		if err := c.end(); err != nil {
			return err
		}
		return c.replyOK(run(c.DB))
	}
}
