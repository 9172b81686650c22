package keyspace

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/errs"
)

// Tx holds shards, what it takes to undo the changes made under them, and what to tell of those once they are committed.
type Tx struct {
	generation atomic.Uint64
	ks         *Keyspace
	held       shardSet
	names      nameSet
	now        int64
	lostTTL    bool // a key may have lost its TTL, and so have left eviction's reach
	steps      []step
	spare      []*change.Recorder // that earlier steps are done with
	notices    []notice
	awaited    []string // by the waiter whose try this is: what it does to them is no news to other waiters
	ready      []*line  // to serve once the shards are released
}

// A shardSet has a bit for each shard.
type shardSet [4]uint64

func (s *shardSet) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s *shardSet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s *shardSet) all(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

func (ks *Keyspace) shardsOf(keys []string) (shards shardSet) {
	for _, key := range keys {
		shards.add(ks.space.Index(ks.hash(key)))
	}
	return shards
}

// A nameSet is the keys that a user's transaction named. Other keys in the same shards are refused too, or a mistake
// would work by luck until the seed changed.
type nameSet struct {
	limited bool
	names   []string // sorted, if there are many
}

const fewNames = 8

func (s *nameSet) limit(names []string) {
	if s.limited, s.names = true, append(s.names, names...); len(names) > fewNames {
		slices.Sort(s.names)
	}
}

func (s *nameSet) has(name string) bool {
	if len(s.names) > fewNames {
		_, found := slices.BinarySearch(s.names, name)
		return found
	}
	return !s.limited || slices.Contains(s.names, name)
}

var (
	errEnded        = fmt.Errorf("%w: the transaction has ended; a Tx is valid only inside its function", errs.ErrClosed)
	errNotAll       = fmt.Errorf("%w: the command may use any key, so it needs UpdateAll", errs.ErrInvalid)
	errBlocksHolder = fmt.Errorf("%w: a transaction's function must not make a blocking call", errs.ErrReentrant)
)

func (h Handle) check() error {
	if h.tx.generation.Load() != h.generation {
		return errEnded
	}
	return nil
}

func (h Handle) checkKey(key string, hash uint64) error {
	if err := h.check(); err != nil {
		return err
	}
	if !h.tx.held.has(h.ks.space.Index(hash)) || !h.tx.names.has(key) {
		return fmt.Errorf("%w: key %.64q was not named when the transaction began", errs.ErrInvalid, key)
	}
	return nil
}

// Atomically runs fn with a Handle that can open these keys, also several at once. Nobody sees its changes before it
// returns, and an error or a panic undoes them. Inside a transaction it undoes only its own.
func (h Handle) Atomically(keys []string, fn func(Handle) error) error {
	if h.tx != nil {
		return h.nest(fn)
	}
	return h.ks.transact(h.ks.shardsOf(keys), fn)
}

// AtomicallyAll is Atomically for every key.
func (h Handle) AtomicallyAll(fn func(Handle) error) error {
	if h.tx == nil {
		return h.ks.transact(h.ks.allShards, fn)
	}
	return h.nest(func(h Handle) error {
		if h.tx.names.limited || h.tx.held != h.ks.allShards {
			return errNotAll
		}
		return fn(h)
	})
}

// Update is Atomically for a user's function, outside any transaction: only the named keys can be opened, and a call
// that bypasses the Handle fails where it would wait for ever.
func (h Handle) Update(keys []string, fn func(Handle) error) error {
	return h.ks.transact(h.ks.shardsOf(keys), func(h Handle) error {
		h.tx.names.limit(keys)
		return h.ks.store.RunHolding(func() error { return fn(h) })
	})
}

// UpdateAll is Update for every key.
func (h Handle) UpdateAll(fn func(Handle) error) error {
	return h.ks.transact(h.ks.allShards, func(h Handle) error {
		return h.ks.store.RunHolding(func() error { return fn(h) })
	})
}

func (ks *Keyspace) transact(shards shardSet, fn func(Handle) error) error {
	tx, err := ks.begin(shards)
	if err != nil {
		return err
	}
	defer tx.end()
	return tx.commit(fn)
}

// begin holds the shards in rising order, so that two transactions cannot wait for each other.
func (ks *Keyspace) begin(shards shardSet) (*Tx, error) {
	if ks.space.Closed() {
		return nil, errs.ErrClosed
	}
	tx, _ := ks.txs.Get().(*Tx)
	if tx == nil {
		tx = &Tx{ks: ks}
	}
	for i := range shards.all {
		if err := ks.space.Shard(uint64(i)).Hold(); err != nil {
			tx.end()
			return nil, err
		}
		tx.held.add(i)
	}
	tx.now = ks.store.Now()
	return tx, nil
}

// commit runs fn as the whole transaction, and either makes its changes final or undoes them.
func (tx *Tx) commit(fn func(Handle) error) error {
	err := Handle{tx.ks, tx, tx.generation.Load()}.nest(func(h Handle) error {
		if err := fn(h); err != nil || !tx.lostTTL {
			return err
		}
		return tx.ks.store.CheckFixed()
	})
	for _, n := range tx.notices {
		if n.call != nil {
			n.call()
		} else if l := tx.ks.announce(n.hash, n.event); l != nil && !slices.Contains(tx.awaited, l.key) {
			if l.turn = 0; len(tx.ready) == 0 || l != tx.ready[len(tx.ready)-1] {
				tx.ready = append(tx.ready, l)
			}
		}
	}
	return err
}

// nest runs fn, and undoes what it did unless it returns nil.
func (h Handle) nest(fn func(Handle) error) error {
	if err := h.check(); err != nil {
		return err
	}
	steps, notices, done := len(h.tx.steps), len(h.tx.notices), false
	defer func() {
		if !done {
			h.tx.rollBack(steps)
			h.tx.notices = truncate(h.tx.notices, notices)
		}
	}()
	err := fn(h)
	done = err == nil
	return err
}

func truncate[T any](s []T, n int) []T {
	clear(s[n:])
	return s[:n]
}

func (tx *Tx) end() {
	const kept = 1024 // a pooled Tx does not keep a large transaction's buffers
	ks, ready := tx.ks, tx.ready
	tx.generation.Add(1)
	for i := range tx.held.all {
		ks.space.Shard(uint64(i)).Unhold()
	}
	tx.held, tx.lostTTL, tx.awaited, tx.ready = shardSet{}, false, nil, nil
	tx.names = nameSet{names: truncate(tx.names.names, 0)}
	tx.forget(0)
	tx.notices = truncate(tx.notices, 0)
	if max(cap(tx.names.names), cap(tx.steps), cap(tx.notices)) <= kept {
		ks.txs.Put(tx)
	}
	if ready != nil {
		ks.serve(ready...)
	}
	ks.space.MakeRoom()
}
