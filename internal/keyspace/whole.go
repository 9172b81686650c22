package keyspace

import (
	"math/rand/v2"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// eachShard calls visit for every shard at one instant, after taking out what has expired.
func (h Handle) eachShard(visit func(*store.Shard)) error {
	if h.tx == nil {
		// Do the bulk of it without stopping every writer.
		if _, err := h.ks.space.Len(); err != nil {
			return err
		}
	}
	return h.AtomicallyAll(func(h Handle) error {
		for i := range h.ks.space.Shards() {
			sh := h.ks.space.Shard(uint64(i))
			sh.Sweep(h.tx.now)
			visit(sh)
		}
		return nil
	})
}

// Len returns the number of keys.
func (h Handle) Len() (n int64, err error) {
	err = h.eachShard(func(sh *store.Shard) { n += int64(sh.Len()) })
	return n, err
}

// Each calls visit for every key, at one instant and under the locks.
func (h Handle) Each(visit func(key string)) error {
	return h.eachShard(func(sh *store.Shard) {
		for e := range sh.All {
			visit(keyOf(e))
		}
	})
}

// Random returns a key, each with the same chance, or ErrNotFound.
func (h Handle) Random() (key string, err error) {
	total := 0
	err = h.eachShard(func(sh *store.Shard) {
		if total += sh.Len(); sh.Len() > 0 && rand.IntN(total) < sh.Len() {
			key = keyOf(sh.Random(rand.Uint64))
		}
	})
	if err == nil && total == 0 {
		return "", errs.ErrNotFound
	}
	return key, err
}

// Scan calls visit, under a lock, for about count keys from cursor on, and returns the cursor to go on with. A walk
// begins and ends with 0, and gives a key that is there throughout exactly once.
func (h Handle) Scan(cursor uint64, count int, visit func(key string, kind cell.Kind)) (next uint64, err error) {
	scan := func(now int64) error {
		next, err = h.ks.space.Scan(cursor, count, h.tx != nil, func(e *store.Header) {
			if e.Deadline() > now {
				visit(keyOf(e), kindOf(e))
			}
		})
		return err
	}
	if h.tx == nil {
		err = scan(h.ks.store.Now())
	} else {
		err = h.AtomicallyAll(func(h Handle) error { return scan(h.tx.now) })
	}
	return next, err
}
