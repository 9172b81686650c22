package types

import (
	"fmt"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// Select returns the commands of one of the cache's 16 databases, which share its limits. A Cache's own are those of
// database 0. A number outside 0 to 15 is ErrInvalid. In a transaction, only UpdateAll can reach another database.
func (c Commands) Select(db int) (Commands, error) {
	h, err := keyspace.Handle(c).Select(db)
	return Commands(h), err
}

// Move moves key, with its TTL, to another database, and reports whether it did: not if key is missing here or exists
// there. Moving a key to its own database is ErrInvalid.
func (c Commands) Move(key string, db int) (bool, error) {
	return c.transferTo(db, key, key, transferMode{move: true, fromReason: "move_from", toReason: "move_to"})
}

// CopyToDB is [Commands.Copy] with dst in any database.
func (c Commands) CopyToDB(src string, db int, dst string, replace bool) (bool, error) {
	return c.transferTo(db, src, dst, transferMode{replace: replace, toReason: "copy_to"})
}

func (c Commands) transferTo(db int, from, to string, mode transferMode) (done bool, err error) {
	own := keyspace.Handle(c).DB()
	if db == own && from == to {
		return false, fmt.Errorf("%w: the source and the destination are the same key", errs.ErrInvalid)
	} else if db == own {
		return c.transfer(from, to, mode)
	}
	err = keyspace.Handle(c).Across(db, []string{from, to}, func(source, target keyspace.Handle) (err error) {
		done, err = mode.carry(Commands(source), from, Commands(target), to)
		return err
	})
	return done && err == nil, err
}

// SwapDB exchanges the keys of two databases at one instant, in time that does not follow their number.
func (c Commands) SwapDB(a, b int) error { return keyspace.Handle(c).Swap(a, b) }

// FlushDB removes every key of this database at one instant.
func (c Commands) FlushDB() error { return keyspace.Handle(c).Flush() }

// FlushAll removes every key of every database at one instant. Maps and loaders keep their entries.
func (c Commands) FlushAll() error { return keyspace.Handle(c).FlushAll() }
