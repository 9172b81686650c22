package keyspace

import (
	"errors"
	"iter"
	"math/bits"
)

// Holding a shard takes four atomic operations, so a flush or a swap of a few keys would be mostly spent on empty shards.
// Those need not be held. A write to one simply comes after the flush or the swap, provided that no journal, listener,
// watch or waiter could be told of the two in the other order.

// A dbSet has a bit for each database.
type dbSet uint16

const everyDB = 1<<Databases - 1

var errCrowded = errors.New("every shard must be held")

// sparsely runs fn in a transaction that holds, in ks and in those of dbs that are open, only the shards that any of dbs
// uses. It reports whether it could. Only database 0 can name others.
func (ks *Keyspace) sparsely(dbs dbSet, fn func(*Tx)) bool {
	f := ks.family
	if ks.journaled() || f.observed.Load() || ks.store.InHolding() {
		return false
	}
	tx := ks.newTx()
	// The first shard keeps out whoever could open a database, or make a shard unused again.
	tx.held.add(0)
	f.addUsed(&tx.held, dbs)
	return tx.run(func(Handle) error {
		for guest := range f.each(dbs) {
			if err := tx.invite(guest); err != nil {
				return err
			}
		}
		used := tx.held
		if f.addUsed(&used, dbs); used != tx.held || f.observed.Load() {
			return errCrowded
		}
		fn(tx)
		return nil
	}) == nil
}

// each yields the open databases of a set, in order.
func (f *family) each(dbs dbSet) iter.Seq[*Keyspace] {
	return func(yield func(*Keyspace) bool) {
		for ; dbs != 0; dbs &= dbs - 1 {
			if ks := f.dbs[bits.TrailingZeros16(uint16(dbs))].Load(); ks != nil && !yield(ks) {
				return
			}
		}
	}
}

// addUsed adds the shards that are in use in any of the databases.
func (f *family) addUsed(shards *shardSet, dbs dbSet) {
	for ks := range f.each(dbs) {
		for i := range ks.space.Shards() {
			if !ks.space.Shard(uint64(i)).Unused() {
				shards.add(i)
			}
		}
	}
}
