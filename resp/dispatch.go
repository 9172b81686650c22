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
	plain := err == nil && c.isPlain(cmd)
	if !plain {
		if c.pause(); err == nil && cmd.MayKeepArgs() {
			own(args)
		}
	}
	start := len(reply.Buf)
	if c.replies == skipNextReply {
		c.replies = skipThisReply
	}
	c.confirmed = false

	if err == nil {
		err = c.admit(cmd, args)
	}
	switch {
	case err != nil:
		c.reject(cmd, args, err)
	case plain:
		if c.window.turn.take(); c.server.syncLog != nil && cmd.Flags&command.Write != 0 && len(c.window.requests) > 1 {
			c.runUnsynced(cmd, args)
		} else {
			c.run(cmd, args)
		}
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

// isPlain reports whether a request for cmd would run at once, keep nothing, wait only for the cache, and tell other
// clients only of keys.
func (c *conn) isPlain(cmd *command.Command) bool {
	return !cmd.MayKeepArgs() && cmd.Flags&command.PubSub == 0 && !c.multi.open && c.server.options.Intercept == nil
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
		own(args)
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

// run runs a command, counts it, and reports whether it succeeded. Every command of a client goes through it, also
// inside EXEC.
func (c *conn) run(cmd *command.Command, args []string) (ok bool) {
	c.beginCall(cmd)
	if ok = true; c.onlyListens() && cmd.Name == "ping" && len(args) <= 2 {
		c.pong(args)
	} else if ok = c.do(cmd, args) == nil; !ok {
		c.countFailure(cmd)
	}
	c.tallyFor(cmd).calls++ // EXEC has run others meanwhile
	return ok
}
