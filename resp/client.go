package resp

import (
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/num"
)

func subcommand(name string, arity int, run func(*conn, []string) error) command.Command {
	return command.Command{Name: name, Arity: arity, Flags: command.NoScript, Run: onConn(run)}
}

var clientCommands = []command.Command{{Name: "client", Arity: -2, Subcommands: []command.Command{
	subcommand("client|id", 2, (*conn).clientID),
	subcommand("client|setname", 3, (*conn).clientSetName),
	subcommand("client|getname", 2, (*conn).clientGetName),
	subcommand("client|setinfo", 4, (*conn).clientSetInfo),
	subcommand("client|info", 2, (*conn).clientInfo),
	subcommand("client|list", -2, (*conn).clientList),
	subcommand("client|kill", -3, (*conn).clientKill),
	subcommand("client|reply", 3, (*conn).clientReply),
	subcommand("client|unblock", -3, (*conn).clientUnblock),
	subcommand("client|no-evict", 3, func(c *conn, args []string) error { return c.setSwitch(&c.labels.noEvict, args[2]) }),
	subcommand("client|no-touch", 3, func(c *conn, args []string) error { return c.setSwitch(&c.labels.noTouch, args[2]) }),
	subcommand("client|tracking", -3, (*conn).clientTracking),
	subcommand("client|caching", 3, (*conn).clientCaching),
	subcommand("client|getredir", 2, (*conn).clientGetRedir),
	subcommand("client|trackinginfo", 2, (*conn).clientTrackingInfo),
	{Name: "client|help", Arity: 2, Run: command.Help(
		"ID, GETNAME, SETNAME <name>, SETINFO LIB-NAME|LIB-VER <value>: name this connection.",
		"INFO, LIST [TYPE <type> | ID <id> ...]: describe this connection, or several.",
		"KILL <address>, KILL [ID|TYPE|USER|ADDR|LADDR|SKIPME <value>] ...: close connections.",
		"UNBLOCK <id> [TIMEOUT|ERROR]: end a blocking command.",
		"REPLY ON|OFF|SKIP: choose which commands are answered.",
		"NO-EVICT ON|OFF, NO-TOUCH ON|OFF: set a flag that only LIST shows.",
		"TRACKING ON|OFF [REDIRECT <id>] [BCAST] [PREFIX <prefix>] ... [OPTIN|OPTOUT] [NOLOOP]: hear of changed keys.",
		"CACHING YES|NO: choose whether the next command is tracked.",
		"GETREDIR, TRACKINGINFO: describe this connection's tracking.")},
}}}

// labels are what a client has said of itself.
type labels struct {
	library, version string
	noEvict, noTouch bool
}

// resetClient is RESET's part in what CLIENT sets. The library stays the same.
func (c *conn) resetClient() {
	c.server.tracker.unfollow(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.labels.noEvict, c.labels.noTouch = false, false
}

func (c *conn) clientID([]string) error {
	c.call.Reply.Int(c.id)
	return nil
}

func (c *conn) clientSetName(args []string) error {
	if !isPlainWord(args[2]) {
		return errClientName
	}
	c.setName(args[2])
	c.call.Reply.OK()
	return nil
}

func (c *conn) clientGetName([]string) error {
	if c.name == "" {
		c.call.Reply.Null()
	} else {
		c.call.Reply.Bulk(c.name)
	}
	return nil
}

func (c *conn) clientSetInfo(args []string) error {
	label := map[string]*string{"lib-name": &c.labels.library, "lib-ver": &c.labels.version}[strings.ToLower(args[2])]
	if label == nil {
		return command.Error("ERR Unrecognized option '" + args[2] + "'")
	}
	if !isPlainWord(args[3]) {
		return command.Error("ERR " + args[2] + " cannot contain spaces, newlines or special characters.")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	*label = strings.Clone(args[3])
	c.call.Reply.OK()
	return nil
}

func (c *conn) setSwitch(label *bool, word string) error {
	on := strings.EqualFold(word, "on")
	if !on && !strings.EqualFold(word, "off") {
		return command.ErrSyntax
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	*label = on
	c.call.Reply.OK()
	return nil
}

func (c *conn) clientReply(args []string) error {
	switch strings.ToLower(args[2]) {
	case "on":
		c.replies = repliesOn
	case "off":
		c.replies = repliesOff
	case "skip":
		if c.replies != repliesOff {
			c.replies = skipNextReply
		}
	default:
		return command.ErrSyntax
	}
	c.call.Reply.OK()
	return nil
}

func (c *conn) clientUnblock(args []string) error {
	cause := errs.ErrNotFound
	switch {
	case len(args) > 4:
		return command.ErrSubcommand(args)
	case len(args) == 3 || strings.EqualFold(args[3], "timeout"):
	case strings.EqualFold(args[3], "error"):
		cause = command.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return command.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := num.ParseInt(args[2])
	if err != nil {
		return command.ErrNotInteger
	}
	other := c.server.client(id)
	c.call.Reply.Bool(other != nil && other.unblock(cause))
	return nil
}
