package command

var objectSubcommands = []Command{
	{Name: "object|encoding", Arity: 3, Flags: ReadOnly, Keys: subcommandKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.ObjectEncoding(c.Args[2]))
	}},
	{Name: "object|refcount", Arity: 3, Flags: ReadOnly, Keys: subcommandKey, Run: forAnyObject(1, nil)},
	{Name: "object|idletime", Arity: 3, Flags: ReadOnly, Keys: subcommandKey, Run: forAnyObject(0, nil)},
	{Name: "object|freq", Arity: 3, Flags: ReadOnly, Keys: subcommandKey, Run: forAnyObject(0, Error("ERR access frequency not tracked"))},
	{Name: "object|help", Arity: 2, Run: Help(
		"ENCODING <key>: Redis's name for the form that the value has.",
		"FREQ <key>: an error, because uses are not counted for each key.",
		"IDLETIME <key>: always 0, because the time of the last use is not tracked.",
		"REFCOUNT <key>: always 1, because keys share no values.")},
}

// forAnyObject runs a subcommand whose answer is the same for every key that exists.
func forAnyObject(n int64, failure error) func(*Call) error {
	return func(c *Call) error {
		if _, err := c.DB.ObjectEncoding(c.Args[2]); err != nil {
			return c.replyNull(err)
		}
		return c.replyInt(n, failure)
	}
}
