package command

import "github.com/seawall/seawall/internal/errs"

var hllCommands = []Command{
	{Name: "pfadd", Arity: -2, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBool(c.DB.PFAdd(c.Args[1], c.Args[2:]...))
	}},
	{Name: "pfcount", Arity: -2, Flags: ReadOnly, Keys: allKeys, Run: func(c *Call) error {
		return c.replyInt(c.DB.PFCount(c.Args[1:]...))
	}},
	{Name: "pfmerge", Arity: -2, Flags: Write | DenyOOM, Keys: allKeys, Run: func(c *Call) error {
		return c.replyOK(c.DB.PFMerge(c.Args[1], c.Args[2:]...))
	}},
}

var hllMessages = []message{
	{errs.ErrNotHLL, "WRONGTYPE Key is not a valid HyperLogLog string value."},
	{errs.ErrCorruptHLL, "INVALIDOBJ Corrupted HLL object detected"},
}
