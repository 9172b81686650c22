package resp

import (
	"errors"
	"slices"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

const multiFlags = command.NoScript | command.Fast | command.AllowBusy

var multiCommands = []command.Command{
	{Name: "multi", Arity: 1, Flags: multiFlags, Run: onConn((*conn).beginMulti)},
	{Name: "exec", Arity: 1, Flags: command.NoScript, Run: onConn((*conn).exec)},
	{Name: "discard", Arity: 1, Flags: multiFlags, Run: onConn((*conn).discard)},
	{Name: "watch", Arity: -2, Flags: multiFlags, Keys: command.KeyRange{First: 1, Last: -1, Step: 1}, Run: onConn((*conn).watch)},
	{Name: "unwatch", Arity: 1, Flags: multiFlags, Run: onConn((*conn).unwatch)},
}

// A transaction is a client's state between WATCH or MULTI, and EXEC.
type transaction struct {
	open    bool // commands are queued
	spoiled bool // one was refused
	running bool // EXEC is running them
	queue   []queuedCommand
	args    []string // where the latest of the queue have theirs
	owned   int      // of the queue; the arguments of the rest are views of the parser's buffer
	size    int      // of the queue, in bytes
	watches []*keyspace.Watch
	watched map[keyspace.Place]struct{}
}

const keptQueue = 64 // commands, and arguments

type queuedCommand struct {
	*command.Command
	args []string
}

// controlsTransaction reports whether cmd runs at once after MULTI.
func controlsTransaction(cmd *command.Command) bool {
	switch cmd.Name {
	case "exec", "discard", "multi", "watch", "quit", "reset":
		return true
	}
	return false
}

// spoil makes EXEC fail, if there is a transaction.
func (t *transaction) spoil() { t.spoiled, t.queue, t.args, t.owned, t.size = t.open, nil, nil, 0, 0 }

// ownQueue comes before each read. Most transactions arrive whole, and have run by then.
func (t *transaction) ownQueue() {
	for ; t.owned < len(t.queue); t.owned++ {
		own(t.queue[t.owned].args)
	}
}

func (c *conn) beginMulti([]string) error {
	if c.multi.open {
		return command.Error("ERR MULTI calls can not be nested")
	}
	c.multi.open = true
	c.queued.Store(0)
	c.call.Reply.OK()
	return nil
}

func (c *conn) enqueue(cmd *command.Command, args []string) {
	const perArg = 32 // its header on the wire and in the queue
	t := &c.multi
	if !t.spoiled {
		size := int64(t.size)
		for _, arg := range args {
			size += int64(perArg + len(arg))
		}
		if size > int64(requestLimit(c.server.limits.bulk.Load())) {
			c.reject(cmd, args, command.Error("ERR the transaction is too big"))
			return
		}
		if len(args) > cap(t.args)-len(t.args) { // append would leave copies of views, which keep the buffer alive
			t.args = make([]string, 0, max(len(args), keptQueue))
		}
		t.args = append(t.args, args...)
		t.queue, t.size = append(t.queue, queuedCommand{cmd, slices.Clip(t.args[len(t.args)-len(args):])}), int(size)
		c.queued.Add(1)
	}
	c.call.Reply.Simple("QUEUED")
}

func (c *conn) discard([]string) error {
	if !c.multi.open {
		return command.Error("ERR DISCARD without MULTI")
	}
	c.endTransaction()
	c.call.Reply.OK()
	return nil
}

func (c *conn) endTransaction() {
	for _, w := range c.multi.watches {
		w.Close()
	}
	c.multi = transaction{queue: emptied(c.multi.queue, keptQueue), args: emptied(c.multi.args, keptQueue)}
	c.queued.Store(-1)
}

func (c *conn) watch(args []string) error {
	t, db := &c.multi, keyspace.Handle(c.call.DB)
	if t.open {
		return command.Error("ERR WATCH inside MULTI is not allowed")
	}
	if t.watched == nil {
		t.watched = map[keyspace.Place]struct{}{}
	}
	var keys []string
	for _, key := range args[1:] {
		place := keyspace.Place{DB: db.DB(), Key: key}
		if _, known := t.watched[place]; !known {
			t.watched[place], keys = struct{}{}, append(keys, key)
		}
	}
	c.call.Reply.OK()
	if len(keys) == 0 {
		return nil
	}
	w, err := db.Watch(keys)
	t.watches = append(t.watches, w)
	return err
}

func (c *conn) unwatch([]string) error {
	if !c.multi.running { // EXEC does it, once it has unlocked
		c.endTransaction()
	}
	c.call.Reply.OK()
	return nil
}

func (c *conn) exec([]string) error {
	t := &c.multi
	if !t.open {
		return command.Error("ERR EXEC without MULTI")
	}
	defer c.endTransaction()
	if t.spoiled {
		return command.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	// The queued commands overwrite the Call's record of EXEC, by which its error would replace its reply.
	outer := c.call
	err := c.atomically(c.runQueue)
	db, selectErr := outer.DB.Select(keyspace.Handle(c.call.DB).DB())
	outer.DB, outer.Reply = db, c.call.Reply
	if c.call = outer; selectErr != nil {
		c.call.DB = c.server.cache.Commands
	}
	if errors.Is(err, errs.ErrConflict) {
		c.call.Reply.NullArray()
		return nil
	}
	return err
}

// atomically calls fn with a transaction in the client's database, which holds no more than the queue needs.
func (c *conn) atomically(fn func(keyspace.Handle) error) error {
	db := keyspace.Handle(c.call.DB)
	if keys, ok := c.multi.keysIn(db.DB(), make([]string, 0, 16)); ok {
		return db.Atomically(keys, fn)
	}
	return c.server.keys.UpdateAll(func(first *keyspace.Handle) error {
		tx, err := first.Select(db.DB())
		if err != nil {
			return err
		}
		return fn(tx)
	})
}

// keysIn appends the keys that the transaction uses, if they are known and all in one database.
func (t *transaction) keysIn(db int, keys []string) (_ []string, ok bool) {
	for place := range t.watched {
		if place.DB != db {
			return nil, false
		}
		keys = append(keys, place.Key)
	}
	for _, q := range t.queue {
		if q.Flags&command.WholeKeyspace != 0 {
			return nil, false
		}
		keys = append(keys, q.KeysOf(q.args)...)
	}
	return keys, true
}

func (c *conn) runQueue(tx keyspace.Handle) error {
	t := &c.multi
	for _, w := range t.watches {
		if err := w.Check(tx); err != nil {
			return err
		}
	}
	t.running, c.call.DB = true, types.Commands(tx)
	c.call.Reply.Array(len(t.queue))
	for _, q := range t.queue {
		c.run(q.Command, q.args)
	}
	return nil
}
