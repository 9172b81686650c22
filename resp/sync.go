package resp

import (
	"bytes"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// Where each write must be on the disk before its reply, those of a pipeline share one sync. It comes before any reply
// is sent, and before any request that is not plain.

// An unsyncedWrite has run, and its reply is at Buf[from:to]. That is empty if the client wants no reply.
type unsyncedWrite struct {
	cmd      *command.Command
	from, to int
}

// runUnsynced is run for a plain write that leaves its wait to awaitSync.
func (c *conn) runUnsynced(cmd *command.Command, args []string) {
	db, write := c.call.DB, unsyncedWrite{cmd: cmd, from: len(c.call.Reply.Buf)}
	c.call.DB = types.Commands(keyspace.Handle(db).Unawaited())
	ok := c.run(cmd, args)
	if c.call.DB, write.to = db, write.from; !ok {
		return
	}
	if c.replies == repliesOn {
		write.to = len(c.call.Reply.Buf)
	}
	c.unsynced = append(c.unsynced, write)
}

// awaitSync waits for the disk. If that fails, the error takes the place of each write's reply.
func (c *conn) awaitSync() {
	defer func() { c.unsynced = emptied(c.unsynced, keptArgs) }()
	err := c.server.syncLog()
	if err == nil {
		return
	}
	reply := &c.call.Reply
	old, copied := bytes.Clone(reply.Buf), 0
	reply.Buf = reply.Buf[:0]
	for _, w := range c.unsynced {
		text := w.cmd.MessageFor(err)
		c.server.stats.commands[w.cmd.Index()].failed.Add(1)
		c.server.stats.countError(text)
		if reply.Buf, copied = append(reply.Buf, old[copied:w.from]...), w.to; w.to > w.from {
			reply.Error(text)
		}
	}
	reply.Buf = append(reply.Buf, old[copied:]...)
}
