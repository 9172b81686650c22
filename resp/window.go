package resp

import (
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
)

// A request is parsed and looked up. cmd is nil if the table refused it, and err says why.
type request struct {
	args []string
	cmd  *command.Command
	err  error
}

// A window is the requests that are parsed ahead.
type window struct {
	requests []request
	turn     turn // at the one key that they write
}

// A window ends after so many requests, or once they have so many keys.
const windowRequests, windowKeys = 128, 16

// openWindow parses some of the requests that have arrived whole, and starts fetching their keys: in a pipeline, most of a
// command's time is a wait for memory. An error follows the requests that it comes with.
func (c *conn) openWindow() (err error) {
	var reads, writes keyList
	w := &c.window
	maxBulk, trusted := c.server.limits.bulk.Load(), !c.needsAuth()
	for len(w.requests) < windowRequests && reads.n+writes.n < windowKeys {
		var r request
		if r.args, err = c.in.next(maxBulk, trusted); r.args == nil {
			break
		}
		r.cmd, r.err = c.server.table.Find(r.args)
		w.requests = append(w.requests, r)
		if r.err != nil || r.cmd.Flags&command.WholeKeyspace != 0 {
			break // it may change the database, the limits or the trust of those after it
		}
		if r.cmd.Flags&command.Write != 0 {
			writes.add(r.cmd.Keys, r.args)
		} else if r.cmd.Flags&command.ReadOnly != 0 {
			reads.add(r.cmd.Keys, r.args)
		}
	}
	if db := keyspace.Handle(c.call.DB); reads.n+writes.n > 1 {
		db.PrefetchWrites(writes.keys[:writes.n])
		db.PrefetchReads(reads.keys[:reads.n])
	} else if writes.n == 1 && len(w.requests) >= minTurn {
		w.turn = c.server.turns.at(db, writes.keys[0])
	}
	return err
}

func (c *conn) closeWindow() {
	c.window.turn.leave()
	clear(c.window.requests)
	c.window = window{requests: c.window.requests[:0]}
	c.in.forget()
}

// pause ends a run of plain requests, which share a turn and a sync.
func (c *conn) pause() {
	if c.window.turn.leave(); len(c.unsynced) > 0 {
		c.awaitSync()
	}
}

type keyList struct {
	keys [keyspace.MaxPrefetch]string
	n    int
}

// add takes as many of a request's keys as fit. One that is used again and again counts once.
func (l *keyList) add(keys command.KeyRange, args []string) {
	for i, end := keys.First, keys.End(args); i < end && l.n < len(l.keys); i += keys.Step {
		if l.n == 0 || args[i] != l.keys[l.n-1] {
			l.keys[l.n] = args[i]
			l.n++
		}
	}
}
