package resp

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/command"
)

const (
	errNoAuth     command.Error = "NOAUTH Authentication required."
	errNotInMulti command.Error = "ERR Command not allowed inside a transaction"
)

// handle answers one request. The slice of its arguments is reused.
func (c *conn) handle(r *request) {
	args, cmd, err, reply := r.args, r.cmd, r.err, &c.call.Reply
	start := len(reply.Buf)
	if c.replies == skipNextReply {
		c.replies = skipThisReply
	}
	c.confirmed = false

	// A plain request runs at once, keeps nothing, and waits only for the cache.
	plain := err == nil && !cmd.MayKeepArgs() && !c.multi.open && c.server.options.Intercept == nil
	if !plain {
		c.window.turn.leave()
		own(args)
	}
	if err == nil {
		err = c.admit(cmd, args)
	}
	switch {
	case err != nil:
		c.reject(cmd, args, err)
	case plain:
		c.window.turn.take()
		c.run(cmd, args)
	case c.multi.open && !controlsTransaction(cmd):
		c.enqueue(cmd, args)
	case cmd.Flags&(command.Blocking|command.Sleeps) != 0:
		if c.runBlocking(cmd, args) {
			start = 0
		}
	default:
		c.run(cmd, args)
	}

	c.endCaching(args)
	if c.replies != repliesOn && !c.confirmed {
		reply.Buf = reply.Buf[:start]
	}
	if c.replies == skipThisReply {
		c.replies = repliesOn
	}
	if reply.Overflow {
		c.dropForBacklog()
	}
}

// admit returns why the client may not send this command now, or nil. The checks are in Redis's order.
func (c *conn) admit(cmd *command.Command, args []string) error {
	switch {
	case c.needsAuth() && cmd.Flags&command.NoAuth == 0:
		return errNoAuth
	case c.multi.open && cmd.Flags&command.NoMulti != 0:
		return errNotInMulti
	case c.onlyListens() && !allowedWhileSubscribed(cmd):
		return command.Error("ERR Can't execute '" + cmd.Name +
			"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	case c.exposed && !c.server.options.AllowScripts && isScripting(cmd):
		return errNoScripts
	}
	if err := c.server.scripts.Busy(); err != nil && cmd.Flags&command.AllowBusy == 0 {
		return err
	}
	if intercept := c.server.options.Intercept; intercept != nil {
		if err := intercept(slices.Clone(args)); err != nil {
			return withCode(err.Error())
		}
	}
	return nil
}

// withCode makes an error reply of any text.
func withCode(text string) command.Error {
	if code, _, _ := strings.Cut(text, " "); code == "" || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		text = "ERR " + text
	}
	return command.Error(text)
}

// reject answers a request that does not run. cmd is nil if the table refused it.
func (c *conn) reject(cmd *command.Command, args []string, err error) {
	if cmd == nil {
		// A web page can make a browser send commands in the body of a request to the loopback interface.
		if strings.EqualFold(args[0], "post") || strings.EqualFold(args[0], "host:") {
			c.kill()
			return
		}
		cmd = c.server.table.Named(args)
	}
	if cmd != nil {
		c.server.stats.commands[cmd.Index()].rejected.Add(1)
	}
	if cmd != nil && cmd.Name == "exec" {
		c.endTransaction()
		err = command.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
	}
	c.multi.spoil()
	c.replyError(err)
}

func (c *conn) replyError(err error) {
	c.call.Reply.Error(err.Error())
	c.server.stats.countError(err.Error())
}

// run runs a command and counts it. Every command of a client goes through it, also inside EXEC.
func (c *conn) run(cmd *command.Command, args []string) {
	c.beginCall(cmd)
	if c.onlyListens() && cmd.Name == "ping" && len(args) <= 2 {
		c.pong(args)
	} else if c.do(cmd, args) != nil {
		c.countFailure(cmd)
	}
	c.tallyFor(cmd).calls++ // EXEC has run others meanwhile
}
