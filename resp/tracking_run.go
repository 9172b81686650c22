package resp

import (
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// wantsReads reports whether the keys of the follower's current command are to be registered.
func (f *follower) wantsReads() bool {
	return !f.broadcast && (!f.optIn || f.caching) && (!f.optOut || !f.caching)
}

// endCaching follows each request. CLIENT CACHING counts for the next command that is not CLIENT, or a whole MULTI.
func (c *conn) endCaching(args []string) {
	if c.follower != nil && !c.multi.open && !strings.EqualFold(args[0], "client") {
		c.follower.caching = false
	}
}

// do runs a command, with what the client's tracking needs around it.
func (c *conn) do(cmd *command.Command, args []string) error {
	f := c.follower
	switch {
	case f == nil:
	case isScripting(cmd) && cmd.FindKeys != nil, f.noLoop && cmd.Flags&command.Write != 0 && c.call.Waiter == nil:
		return c.doHolding(cmd, args)
	case cmd.Flags&command.ReadOnly != 0 && f.wantsReads():
		return c.doRead(cmd, args)
	}
	return cmd.Do(&c.call, args)
}

func (c *conn) doRead(cmd *command.Command, args []string) error {
	t, keys := &c.server.tracker, cmd.KeysOf(args)
	t.remember(c.follower, keys)
	err := cmd.Do(&c.call, args)
	if c.wait.blocked.Load() { // what woke it has used the registration up, and that message went before the reply
		c.holdPushes()
		t.mu.Lock()
		defer t.mu.Unlock()
		c.follower.send(keys)
	}
	return err
}

// doHolding runs a command in a transaction, by whose locks its changes and its script's reads are known to be its own.
func (c *conn) doHolding(cmd *command.Command, args []string) (failure error) {
	t, f := &c.server.tracker, c.follower
	db, start := keyspace.Handle(c.call.DB), len(c.call.Reply.Buf)
	keys, own := cmd.KeysOf(args), ownChanges{db: db.DB(), all: cmd.Flags&command.WholeKeyspace != 0}
	run := func(tx keyspace.Handle) error {
		c.call.DB = types.Commands(tx)
		defer func() { c.call.DB = types.Commands(db) }()
		return t.asOwn(tx, f, own, func() { failure = cmd.Do(&c.call, args) })
	}
	var err error
	if own.all {
		err = db.Everywhere(func(first keyspace.Handle) error {
			tx, err := first.Select(own.db)
			if err != nil {
				return err
			}
			t.scripted = f
			defer func() { t.scripted = nil }()
			return run(tx)
		})
	} else {
		own.keys = make(map[string]struct{}, len(keys))
		for _, key := range keys {
			own.keys[key] = struct{}{}
		}
		err = db.Atomically(keys, run)
	}
	if err != nil {
		c.call.Reply.Buf = c.call.Reply.Buf[:start]
		c.call.Reply.Error(cmd.MessageFor(err))
		return err
	}
	return failure
}

// asOwn calls change, of whose events a follower with NOLOOP will not hear when tx commits.
func (t *tracker) asOwn(tx keyspace.Handle, f *follower, own ownChanges, change func()) error {
	mark := func(own ownChanges) error {
		if !f.noLoop {
			return nil
		}
		return tx.AfterCommit(func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			f.own = own
		})
	}
	if err := mark(own); err != nil {
		return err
	}
	change()
	return mark(ownChanges{})
}

// observeScript registers what a follower's script has read. The script still holds those keys.
func (t *tracker) observeScript(cmd *command.Command, args []string) {
	if f := t.scripted; f != nil && cmd.Flags&command.ReadOnly != 0 && f.wantsReads() {
		t.remember(f, cmd.KeysOf(args))
	}
}
