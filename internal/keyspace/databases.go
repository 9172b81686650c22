package keyspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// Databases is how many numbered keyspaces a cache has.
const Databases = 16

// A family is a cache's databases. All but the first are opened when they are first selected.
//
// Only a transaction that holds every shard of database 0 may use another database, and it then holds all of that one
// too. As there is one such at a time, and every other transaction stays within one database, the order is free.
type family struct {
	dbs       [Databases]atomic.Pointer[Keyspace]
	functions *Keyspace // nil until it is needed; under all of database 0
	listeners store.Listeners[Place]
	dice      atomic.Pointer[dict.Dice]
	notified  store.Listeners[Place]
	hot       *hot.Sketch[hotName] // nil unless these are the databases
}

// Place is a key in a database.
type Place struct {
	DB  int
	Key string
}

// LabelOf returns the name of a database in logs and snapshots.
func LabelOf(db int) string { return labelPrefix + strconv.Itoa(db) }

// IsDatabase reports whether a label is one of LabelOf's.
func IsDatabase(label string) bool { return strings.HasPrefix(label, labelPrefix) }

const labelPrefix = "db:"

// DB returns the number of the handle's database.
func (h Handle) DB() int { return h.ks.db }

// AllListeners returns who hears of the events of every database.
func (h Handle) AllListeners() *store.Listeners[Place] { return &h.ks.family.listeners }

// Notifications is AllListeners for those who also want the remarks, which Redis tells of but are no changes of their
// own: "new", "keymiss", and "expire" for a TTL that came with a value.
func (h Handle) Notifications() *store.Listeners[Place] { return &h.ks.family.notified }

// Seed makes the random commands of every database repeat their choices from run to run.
func (h Handle) Seed(seed uint64) { h.ks.family.dice.Store(dict.NewDice(seed)) }

// Dice returns what random commands must choose with, or nil if there is no seed.
func (h Handle) Dice() *dict.Dice { return h.ks.family.dice.Load() }

// Opened returns the numbers of the databases that may have keys.
func (h Handle) Opened() (dbs []int) {
	for db := range h.ks.family.dbs {
		if h.ks.family.dbs[db].Load() != nil {
			dbs = append(dbs, db)
		}
	}
	return dbs
}

// Select returns the handle of another database. A transaction must be one of database 0 that has every key.
func (h Handle) Select(db int) (Handle, error) {
	switch {
	case db < 0 || db >= Databases:
		return Handle{}, fmt.Errorf("%w: it is %d, and they go from 0 to %d", errs.ErrNoDatabase, db, Databases-1)
	case db == h.ks.db:
		return h, nil
	}
	ks := h.ks.family.dbs[db].Load()
	if ks != nil && h.tx == nil {
		return Handle{ks: ks}, nil
	}
	err := h.Everywhere(func(first Handle) (err error) {
		if ks, err = first.ks.open(db); err == nil && db != 0 {
			err = first.tx.invite(ks)
		}
		return err
	})
	return Handle{ks, h.tx, h.generation}, err
}

// Everywhere is AtomicallyAll for a change of several databases. fn is given database 0, and selects the others.
func (h Handle) Everywhere(fn func(first Handle) error) error {
	if h.ks = h.ks.family.dbs[0].Load(); h.tx != nil {
		if err := h.check(); err != nil {
			return err
		}
		if h.tx.ks != h.ks {
			return errNotAll
		}
	}
	return h.AtomicallyAll(fn)
}

// open needs all of database 0 held, so that no snapshot is cut meanwhile.
func (ks *Keyspace) open(db int) (*Keyspace, error) {
	slot := &ks.family.dbs[db]
	if slot.Load() == nil {
		opened, err := newKeyspace(ks.store, Config{Label: LabelOf(db), Pins: ks.pins, Broker: ks.broker}, ks.family, db)
		if err != nil {
			return nil, err
		}
		slot.Store(opened)
	}
	return slot.Load(), nil
}

// invite makes the transaction hold every shard of another database.
func (tx *Tx) invite(ks *Keyspace) error {
	if slices.Contains(tx.guests, ks) {
		return nil
	}
	for i := range ks.lines {
		if err := ks.space.Shard(uint64(i)).HoldAsFirst(); err != nil {
			ks.unhold(i)
			return err
		}
	}
	tx.guests = append(tx.guests, ks)
	return nil
}

// unhold releases the first n shards.
func (ks *Keyspace) unhold(n int) {
	for i := range n {
		ks.space.Shard(uint64(i)).Unhold()
	}
}

// selectAll calls fn with the handles of these databases, as one transaction.
func (h Handle) selectAll(dbs []int, fn func([]Handle) error) error {
	return h.Everywhere(func(first Handle) (err error) {
		all := make([]Handle, len(dbs))
		for i, db := range dbs {
			if all[i], err = first.Select(db); err != nil {
				return err
			}
		}
		return fn(all)
	})
}

// Flush deletes every key of the database: in constant time, unless a transaction may have to bring them back.
func (h Handle) Flush() error {
	undoable := h.tx != nil
	return h.AtomicallyAll(func(h Handle) error { return flush(undoable, h) })
}

// FlushAll is Flush for every database.
func (h Handle) FlushAll() error {
	return h.selectAll(h.Opened(), func(all []Handle) error { return flush(h.tx != nil, all...) })
}

func flush(undoable bool, dbs ...Handle) error {
	tx := dbs[0].tx
	for _, h := range dbs {
		tx.redo(h.ks, record.Record{Op: record.Clear})
	}
	if tx.receipt.flushed = true; !undoable {
		if err := tx.log(); err != nil {
			return err
		}
		tx.records = tx.records[:0]
	}
	for _, h := range dbs {
		if h.tellLines(store.Deleted); undoable {
			h.takeAll()
		} else {
			for i := range h.ks.lines {
				h.ks.space.Shard(uint64(i)).Clear()
			}
		}
		h.tellCleared("flush")
	}
	return nil
}

// Swap exchanges the keys of two databases, in time that follows their number.
func (h Handle) Swap(a, b int) error {
	return h.selectAll([]int{a, b}, func(dbs []Handle) error {
		if a == b {
			return nil
		}
		var taken [2][]*store.Header
		for i, h := range dbs {
			for shard := range h.ks.lines {
				h.ks.space.Shard(uint64(shard)).Sweep(h.tx.now)
			}
			h.tx.redo(h.ks, record.Record{Op: record.Clear})
			h.tellLines(store.Deleted)
			taken[1-i] = h.takeAll()
		}
		for i, h := range dbs {
			for _, e := range taken[i] {
				var k Key
				k.locate(h, keyOf(e))
				k.swap(e)
				k.shard.Publish()
			}
			h.tellLines(store.Stored)
			h.tellCleared("swapdb")
		}
		return nil
	})
}

// takeAll deletes every key in a way that can be undone, without telling the journal, and returns the entries.
func (h Handle) takeAll() (entries []*store.Header) {
	for i := range h.ks.lines {
		sh, from := h.ks.space.Shard(uint64(i)), len(entries)
		entries = slices.AppendSeq(entries, sh.All)
		for _, e := range entries[from:] {
			k := Key{entry: e}
			k.locate(h, keyOf(e))
			k.replace(nil)
		}
		sh.Publish()
	}
	return entries
}

// tellLines tells the watches and waiters of the keys that exist. An event without a reason reaches no listener.
func (h Handle) tellLines(how store.EventType) {
	for _, lines := range h.ks.lines {
		for _, l := range lines {
			if e := find(h.ks.space.Shard(l.hash), l.hash, l.key); e != nil {
				h.tx.notices = append(h.tx.notices, notice{ks: h.ks, hash: l.hash, event: store.Event[string]{Type: how, Key: l.key}})
			}
		}
	}
}

func (h Handle) tellCleared(reason string) {
	h.tx.notices = append(h.tx.notices, notice{call: func() { h.ks.emit(store.Event[string]{Type: store.Cleared, Reason: reason}) }})
}

// heard reports whether anybody listens to the database's events.
func (ks *Keyspace) heard() bool {
	return ks.listeners.Any() || ks.family.listeners.Any() || ks.family.notified.Any()
}

func (ks *Keyspace) emit(event store.Event[string]) {
	ks.listeners.Emit(event)
	placed := store.Event[Place]{Type: event.Type, Key: Place{ks.db, event.Key}, Reason: event.Reason}
	ks.family.listeners.Emit(placed)
	ks.family.notified.Emit(placed)
}
