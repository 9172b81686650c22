package command

import (
	"math"
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

var hashCommands = []Command{
	{Name: "hdel", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.HDel(c.Args[1], c.Args[2:]...))
	}},
	{Name: "hexists", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.HExists(c.Args[1], c.Args[2]))
	}},
	{Name: "hget", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.HGet(c.Args[1], c.Args[2]))
	}},
	{Name: "hgetall", Arity: 2, Flags: ReadOnly, Keys: oneKey, Run: hgetall},
	{Name: "hincrby", Arity: 4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: hincrby},
	{Name: "hincrbyfloat", Arity: 4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: hincrbyfloat},
	{Name: "hkeys", Arity: 2, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error {
		return c.replyStrings(c.DB.HKeys(c.Args[1]))
	}},
	{Name: "hlen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.HLen(c.Args[1]))
	}},
	{Name: "hmget", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyMaybes(c.DB.HMGet(c.Args[1], c.Args[2:]...))
	}},
	{Name: "hmset", Arity: -4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		_, err := hset(c)
		return c.replyOK(err)
	}},
	{Name: "hrandfield", Arity: -2, Flags: ReadOnly, Keys: oneKey, Run: hrandfield},
	{Name: "hscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: hscan},
	{Name: "hset", Arity: -4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(hset(c))
	}},
	{Name: "hsetnx", Arity: 4, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.HSetNX(c.Args[1], c.Args[2], c.Args[3]))
	}},
	{Name: "hstrlen", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.HStrLen(c.Args[1], c.Args[2]))
	}},
	{Name: "hvals", Arity: 2, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error {
		return c.replyStrings(c.DB.HVals(c.Args[1]))
	}},

	{Name: "hexpire", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: inSeconds.expireFields},
	{Name: "hpexpire", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: inMillis.expireFields},
	{Name: "hexpireat", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: atSeconds.expireFields},
	{Name: "hpexpireat", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: atMillis.expireFields},
	{Name: "httl", Arity: -5, Flags: ReadOnly | Fast, Keys: oneKey, Run: inSeconds.fieldExpiry},
	{Name: "hpttl", Arity: -5, Flags: ReadOnly | Fast, Keys: oneKey, Run: inMillis.fieldExpiry},
	{Name: "hexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: oneKey, Run: atSeconds.fieldExpiry},
	{Name: "hpexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: oneKey, Run: atMillis.fieldExpiry},
	{Name: "hpersist", Arity: -5, Flags: Write | Fast, Keys: oneKey, Run: hpersist},
}

var hashMessages = []message{
	{errs.ErrNotInteger, "ERR hash value is not an integer"},
	{errs.ErrNotFloat, "ERR hash value is not a float"},
}

func hset(c *Call) (int64, error) {
	if len(c.Args)%2 != 0 {
		return 0, errArity(c.command.Name)
	}
	fields := make([]types.HashField, 0, 8)
	for c.from(2); c.more(); {
		fields = append(fields, types.HashField{Name: c.next(), Value: c.next()})
	}
	return c.DB.HSetFields(c.Args[1], fields...)
}

func (c *Call) writeField(f types.HashField) {
	c.Reply.Bulk(f.Name)
	c.Reply.Bulk(f.Value)
}

func hgetall(c *Call) error {
	fields, err := c.DB.HFields(c.Args[1])
	c.Reply.Map(len(fields))
	for _, f := range fields {
		c.writeField(f)
	}
	return err
}

func hincrby(c *Call) error {
	increment := c.int(c.Args[3])
	if c.err != nil {
		return c.err
	}
	return c.replyInt(c.DB.HIncrBy(c.Args[1], c.Args[2], increment))
}

func hincrbyfloat(c *Call) error {
	sum, err := c.DB.HIncrByFloatText(c.Args[1], c.Args[2], c.Args[3])
	if err == nil {
		return c.replyBulk(sum, nil)
	}
	// Redis complains of the increment before anything else.
	if _, err := num.AddFloat("0", c.Args[3]); err != nil {
		return reword(reword(err, errs.ErrNotFloat, errNotFloat), errs.ErrNotFinite, "ERR value is NaN or Infinity")
	}
	return err
}

func hrandfield(c *Call) error {
	if len(c.Args) == 2 {
		names, err := c.DB.HRandField(c.Args[1], 1)
		if len(names) == 0 {
			c.Reply.Null()
			return err
		}
		return c.replyBulk(names[0], nil)
	}
	count, withValues := c.randomCount("withvalues")
	if c.err != nil {
		return c.err
	} else if !withValues {
		return c.replyStrings(c.DB.HRandField(c.Args[1], count))
	}
	fields, err := c.DB.HRandFieldWithValues(c.Args[1], count)
	c.Reply.Pairs(len(fields))
	for _, f := range fields {
		c.Reply.Pair()
		c.writeField(f)
	}
	return err
}

// randomCount reads how many elements to choose, and the option that doubles the reply.
func (c *Call) randomCount(option string) (count int64, doubled bool) {
	c.from(2)
	count, doubled = c.negatable(c.next()), c.option(option, 0)
	if c.fail(c.end()); doubled && max(count, -count) > math.MaxInt64/2 {
		c.fail(Error("ERR value is out of range"))
	}
	return count, doubled
}

func hscan(c *Call) error {
	cursor, options, err := c.collectionScan(types.Commands.HLen)
	if err != nil {
		return err
	}
	fields, next, err := c.DB.HScan(c.Args[1], cursor, options.match, options.count)
	fields = slices.DeleteFunc(fields, func(f types.HashField) bool { return !options.keeps(f.Name) })
	c.writeCursor(next)
	c.Reply.Array(2 * len(fields))
	for _, f := range fields {
		c.writeField(f)
	}
	return err
}

// collectionScan reads the arguments of a scan of one key. Redis minds bad options only if the key exists and has the
// right type, which length tells.
func (c *Call) collectionScan(length func(types.Commands, string) (int64, error)) (cursor uint64, o scanOptions, err error) {
	if cursor = c.cursor(c.Args[2]); c.err != nil {
		return 0, o, c.err
	}
	c.from(3)
	if o = c.scanOptions(nil); c.err == nil {
		return cursor, o, nil
	}
	if n, err := length(c.DB, c.Args[1]); n == 0 {
		return 0, scanOptions{}, err
	}
	return 0, o, c.err
}
