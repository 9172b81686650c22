package command

import (
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// Call is what a command runs with. A caller sets the exported fields but Args, and uses one Call for command after
// command.
type Call struct {
	DB     types.Commands // a cache's or a transaction's
	Waiter *Waiter        // nil if the command may not block, as in a transaction
	Script bool           // a script is the caller, or a Go program that runs one
	Conn   any            // the server's connection, for the commands that the server adds; nil in a script
	Reply  Reply
	Whole  types.Maybe[string] // with Script, takes the place of a reply that is one string; the caller clears it
	Args   []string            // with the command's name; the slice is reused, and see [Command.MayKeepArgs]

	command *Command
	rest    []string // the arguments that next has not returned
	err     error    // the first failure in reading arguments
	start   int      // of the command's reply in Reply.Buf
}

// now returns the time in Unix milliseconds.
func (c *Call) now() int64 { return keyspace.Handle(c.DB).Now() }

// The methods below take the results of a typed command, and reply with them. If they return an error, that takes the
// place of what they wrote.

func (c *Call) replyOK(err error) error {
	c.Reply.OK()
	return err
}

func (c *Call) replyInt(n int64, err error) error {
	c.Reply.Int(n)
	return err
}

func (c *Call) replyBool(b bool, err error) error {
	c.Reply.Bool(b)
	return err
}

// replyBulk replies with a null for ErrNotFound.
func (c *Call) replyBulk(s string, err error) error {
	if err != nil {
		return c.replyNull(err)
	}
	c.EndWithBulk(s)
	return nil
}

// EndWithBulk writes the last string of a reply. If that is all of it, a caller in this process gets it uncopied.
func (c *Call) EndWithBulk(s string) {
	if c.Script && len(c.Reply.Buf) == 0 {
		c.Whole = types.Maybe[string]{Value: s, OK: true}
	} else {
		c.Reply.Bulk(s)
	}
}

// replyDouble replies with a null for ErrNotFound.
func (c *Call) replyDouble(f float64, err error) error {
	if err != nil {
		return c.replyNull(err)
	}
	c.Reply.Double(f)
	return nil
}

// replyNull replies with a null for ErrNotFound, and returns any other error.
func (c *Call) replyNull(err error) error {
	if !missing(err) {
		return err
	}
	c.Reply.Null()
	return nil
}

// replyNullArray is replyNull with a null array.
func (c *Call) replyNullArray(err error) error {
	if !missing(err) {
		return err
	}
	c.Reply.NullArray()
	return nil
}

func (c *Call) replyStrings(all []string, err error) error {
	c.Reply.Strings(all)
	return err
}

func (c *Call) replyMaybes(all []types.Maybe[string], err error) error {
	c.Reply.Array(len(all))
	for _, s := range all {
		c.writeMaybe(s)
	}
	return err
}

func (c *Call) writeMaybe(s types.Maybe[string]) {
	if s.OK {
		c.Reply.Bulk(s.Value)
	} else {
		c.Reply.Null()
	}
}

func (c *Call) writeMaybeInt(n types.Maybe[int64]) {
	if n.OK {
		c.Reply.Int(n.Value)
	} else {
		c.Reply.Null()
	}
}

func replyInts[N ~int | ~int8 | ~int64](c *Call, all []N, err error) error {
	c.Reply.Array(len(all))
	for _, n := range all {
		c.Reply.Int(int64(n))
	}
	return err
}

// Help returns the Run of a HELP subcommand.
func Help(forms ...string) func(*Call) error {
	return func(c *Call) error {
		c.Reply.Array(1 + len(forms))
		c.Reply.Simple(strings.ToUpper(c.Args[0]) + " <subcommand> is one of:")
		for _, form := range forms {
			c.Reply.Simple(form)
		}
		return nil
	}
}

// writeCursor begins the reply of a scan. An array of what was found must follow.
func (c *Call) writeCursor(cursor uint64) {
	c.Reply.Array(2)
	c.Reply.Bulk(strconv.FormatUint(cursor, 10))
}
