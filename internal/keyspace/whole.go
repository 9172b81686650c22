package keyspace

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// whole calls look with every shard locked, after taking out what has expired.
func (h Handle) whole(look func()) error {
	if h.tx == nil {
		// Do the bulk of it without stopping every writer.
		if _, err := h.ks.space.Len(); err != nil {
			return err
		}
	}
	return h.AtomicallyAll(func(h Handle) error {
		h.sweep()
		look()
		return nil
	})
}

// sweep takes out what has expired, for a transaction with every key.
func (h Handle) sweep() {
	for sh := range h.ks.space.All {
		sh.Sweep(h.tx.now)
	}
}

// glance is whole for a brief look.
func (h Handle) glance(look func()) error {
	if h.tx == nil && h.ks.space.Glance(look) {
		return nil
	}
	return h.whole(look)
}

// eachShard calls visit for every shard at one instant, after taking out what has expired.
func (h Handle) eachShard(visit func(*store.Shard)) error {
	return h.whole(func() {
		for sh := range h.ks.space.All {
			visit(sh)
		}
	})
}

// count needs every shard locked.
func (ks *Keyspace) count() (n int) {
	for sh := range ks.space.All {
		n += sh.Len()
	}
	return n
}

// Len returns the number of keys.
func (h Handle) Len() (n int64, err error) {
	err = h.glance(func() { n = int64(h.ks.count()) })
	return n, err
}

// Keys returns every key, as of one instant. Each keeps its value alive.
func (h Handle) Keys() (keys []string, err error) {
	err = h.whole(func() {
		keys = slices.Grow(keys, h.ks.count())
		for sh := range h.ks.space.All {
			for e := range sh.All {
				keys = append(keys, keyOf(e))
			}
		}
	})
	return keys, err
}

// Random returns a key, each with the same chance, or ErrNotFound.
func (h Handle) Random() (key string, err error) {
	var e *store.Header
	err = h.glance(func() {
		if n := h.ks.count(); n > 0 {
			for i, before := uint64(0), rand.IntN(n); e == nil; i++ {
				sh := h.ks.space.Shard(i)
				if before -= sh.Len(); before < 0 {
					e = sh.Random(rand.Uint64)
				}
			}
		}
	})
	if e == nil {
		return "", cmp.Or(err, errs.ErrNotFound)
	}
	return keyOf(e), err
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
