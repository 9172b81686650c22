package command

var stringCommands = []Command{
	{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.Get(c.Args[1]))
	}},
	{Name: "append", Arity: 3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: func(c *Call) error {
		return c.replyInt(c.DB.Append(c.Args[1], c.Args[2]))
	}},
	{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: oneKey, Run: getRange},
}

func getRange(c *Call) error {
	key, start, end := c.next(), c.int(c.next()), c.int(c.next())
	if c.err != nil {
		return c.err
	}
	return c.replyBulk(c.DB.GetRange(key, start, end))
}
