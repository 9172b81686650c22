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
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/table"
)

// Databases is how many numbered keyspaces a cache has.
const Databases = 16

// A family is a cache's databases. All but the first are opened when they are first selected.
//
// They have one seed and as many shards, so a key has the same shard in each.
//
// Only a transaction of database 0 may use other databases, and it holds the same shards in all. It takes them in the
// order of the databases, unless it holds every shard: then there is no other such transaction, and the order is free.
type family struct {
	seed      table.Seed
	dbs       [Databases]atomic.Pointer[Keyspace]
	functions *Keyspace // nil until it is needed; under all of database 0
	listeners store.Listeners[Place]
	dice      atomic.Pointer[dict.Dice]
	notified  store.Listeners[Place]
	observed  atomic.Bool          // anybody has ever listened, watched or waited; until then a change is told to nobody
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
func (h Handle) AllListeners() *store.Listeners[Place] { return &h.ks.observe().family.listeners }

// Notifications is AllListeners for those who also want the remarks, which Redis tells of but are no changes of their
// own: "new", "keymiss", and "expire" for a TTL that came with a value.
func (h Handle) Notifications() *store.Listeners[Place] { return &h.ks.observe().family.notified }

// Seed makes the random commands of every database repeat their choices from run to run.
func (h Handle) Seed(seed uint64) { h.ks.family.dice.Store(dict.NewDice(seed)) }

// Dice returns what random commands must choose with, or nil if there is no seed.
func (h Handle) Dice() *dict.Dice { return h.ks.family.dice.Load() }

// Opened yields the numbers of the databases that may have keys.
func (h Handle) Opened(yield func(db int) bool) {
	for db := range h.ks.family.dbs {
		if h.ks.family.dbs[db].Load() != nil && !yield(db) {
			return
		}
	}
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
		if ks, err = first.ks.open(db); err == nil {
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

// Across is Atomically for keys in this database and in another. fn is given the handles of both. Within a
// transaction, that must be able to Select.
func (h Handle) Across(db int, keys []string, fn func(here, there Handle) error) error {
	there, err := h.Select(db)
	if err != nil {
		return err
	} else if h.tx != nil {
		return h.nest(func(Handle) error { return fn(h, there) })
	}
	first := h.ks.family.dbs[0].Load()
	return Handle{ks: first}.Atomically(keys, func(t Handle) error {
		for _, guest := range [...]int{min(h.ks.db, db), max(h.ks.db, db)} {
			if err := t.tx.invite(first.family.dbs[guest].Load()); err != nil {
				return err
			}
		}
		return fn(Handle{h.ks, t.tx, t.generation}, Handle{there.ks, t.tx, t.generation})
	})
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

// invite makes the transaction hold in another keyspace the shards that it holds in its own.
func (tx *Tx) invite(ks *Keyspace) error {
	if ks != tx.ks && !slices.Contains(tx.guests, ks) {
		for i := range ks.space.Shards() {
			if tx.held.has(i) {
				sh := ks.space.Shard(uint64(i))
				sh.HoldAsFirst()
				tx.shards = append(tx.shards, sh)
			}
		}
		tx.guests = append(tx.guests, ks)
	}
	if ks.space.Closed() {
		return errs.ErrClosed
	}
	return nil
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
