package command

// Help returns the Run of a HELP subcommand.
func Help(name string, forms ...string) func(*Call) error {
	return func(c *Call) error { return c.replyHelp(name, forms...) }
}
