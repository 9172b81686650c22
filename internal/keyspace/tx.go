package keyspace

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Tx holds shards, what it takes to undo the changes made under them, and what to tell of those once they are committed.
type Tx struct {
	generation  atomic.Uint64
	ks          *Keyspace
	held        shardSet
	guests      []*Keyspace // other databases, of which the same shards are held
	names       nameSet
	now         int64
	steps       []step
	overwritten []byte    // what drafts held before
	spare       []*editor // that earlier steps are done with
	records     []byte    // for the journal
	labelled    *Keyspace // whose keys the last of records is about
	selected    *editor   // whose key the last of records is about
	receipt     receipt
	notices     []notice
	awaited     []string // by the waiter whose try this is: what it does to them is no news to other waiters
	ready       []*line  // to serve once the shards are released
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
	if h.ks == h.tx.ks && (!h.tx.held.has(h.ks.space.Index(hash)) || !h.tx.names.has(key)) {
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
		if h.tx.names.limited || h.tx.held != h.tx.ks.allShards {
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

func (ks *Keyspace) transact(shards shardSet, fn func(Handle) error) (err error) {
	tx, err := ks.begin(shards)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, tx.end()) }()
	return tx.commit(fn)
}

func (ks *Keyspace) newTx() *Tx {
	if tx, ok := ks.txs.Get().(*Tx); ok {
		return tx
	}
	return &Tx{ks: ks}
}

// begin holds the shards in rising order, so that two transactions cannot wait for each other.
func (ks *Keyspace) begin(shards shardSet) (*Tx, error) {
	if ks.space.Closed() {
		return nil, errs.ErrClosed
	}
	tx := ks.newTx()
	for i := range shards.all {
		if err := ks.space.Shard(uint64(i)).Hold(); err != nil {
			return nil, cmp.Or(err, tx.end())
		}
		tx.held.add(i)
	}
	tx.now = ks.store.Now()
	return tx, nil
}

// commit runs fn as the whole transaction, and either makes its changes final or undoes them.
func (tx *Tx) commit(fn func(Handle) error) error {
	err := Handle{tx.ks, tx, tx.generation.Load()}.nest(func(h Handle) error {
		err := fn(h)
		if err == nil {
			err = tx.checkFixed()
		}
		if err == nil {
			err = tx.log()
		}
		return err
	})
	tx.announce()
	return err
}

func (tx *Tx) announce() {
	for _, n := range tx.notices {
		if n.call != nil {
			n.call()
		} else if l := n.ks.announce(n.hash, n.event); l != nil && !slices.Contains(tx.awaited, l.key) {
			if l.turn = 0; len(tx.ready) == 0 || l != tx.ready[len(tx.ready)-1] {
				tx.ready = append(tx.ready, l)
			}
		}
	}
}

// nest runs fn, and undoes what it did unless it returns nil.
func (h Handle) nest(fn func(Handle) error) error {
	if err := h.check(); err != nil {
		return err
	}
	start, done := savepoint{len(h.tx.steps), len(h.tx.notices), len(h.tx.records)}, false
	defer func() {
		if !done {
			h.tx.rollBack(start)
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

// end releases the shards and makes room. Its error is that of waiting for the journal.
func (tx *Tx) end() error {
	space := tx.ks.space
	for i := range tx.held.all {
		space.Shard(uint64(i)).Unhold()
	}
	for _, guest := range tx.guests {
		guest.unhold(&tx.held, len(guest.lines))
	}
	if !tx.ks.store.Limited() {
		return tx.recycle()
	}
	written := tx.lastWritten(make([]*store.Header, 0, maxSpared))
	err := tx.recycle()
	space.MakeRoom(written...)
	return err
}

// maxSpared is how many of a transaction's entries are kept from the eviction that it causes. Each victim is compared
// with them all.
const maxSpared = 64

// lastWritten fills buf with different entries that the transaction wrote, the last first.
func (tx *Tx) lastWritten(buf []*store.Header) []*store.Header {
	for _, s := range slices.Backward(tx.steps) {
		if len(buf) == cap(buf) {
			break
		}
		if s.entry != nil && !slices.Contains(buf, s.entry) {
			buf = append(buf, s.entry)
		}
	}
	return buf
}

// recycle puts the Tx by for use again, serves the waiters that it has something for, and waits for the journal.
func (tx *Tx) recycle() error {
	const kept = 1024 // a pooled Tx does not keep a large transaction's buffers
	ks, ready, receipt := tx.ks, tx.ready, tx.receipt
	tx.generation.Add(1)
	tx.held, tx.awaited, tx.ready = shardSet{}, nil, nil
	tx.names = nameSet{names: truncate(tx.names.names, 0)}
	tx.guests = truncate(tx.guests, 0)
	tx.forget(0)
	tx.overwritten = tx.overwritten[:0]
	tx.notices, tx.records, tx.receipt.logged, tx.receipt.flushed = truncate(tx.notices, 0), tx.records[:0], false, false
	if max(cap(tx.names.names), cap(tx.steps), cap(tx.notices), cap(tx.records)/64, cap(tx.overwritten)/64) <= kept {
		ks.txs.Put(tx)
	}
	for len(ready) > 0 {
		n := 1
		for n < len(ready) && ready[n].ks == ready[0].ks {
			n++
		}
		ready[0].ks.serve(ready[:n:n]...)
		ready = ready[n:]
	}
	return ks.await(receipt)
}
