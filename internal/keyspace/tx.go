package keyspace

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Tx holds shards, what it takes to undo the changes made under them, and what to tell of those once they are committed.
// Its life is newTx, begin, commit, end. Without the commit, as after a panic, end undoes everything.
type Tx struct {
	generation atomic.Uint64
	ks         *Keyspace
	now        int64
	committed  bool // or refused and undone; either way end has nothing to undo

	held    shardSet
	shards  []*store.Shard // those of held, and the guests'
	guests  []*Keyspace    // other databases, of which the same shards are held
	limited bool           // to names
	names   []name         // all if limited, and then sorted if there are many; else the first few
	handles []Handle       // never yet given to a user's function

	steps       []step
	overwritten []byte    // what drafts held before
	spare       []*editor // that earlier steps are done with

	records  []byte    // for the journal
	labelled *Keyspace // whose keys the last of records is about
	selected *editor   // whose key the last of records is about
	receipt  receipt

	notices []notice
	awaited []string // by the waiter whose try this is: what it does to them is no news to other waiters
	ready   []*line  // to serve once the shards are released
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

// Atomically runs fn with a Handle that can open these keys, also several at once. Nobody sees its changes before it
// returns, and an error or a panic undoes them. Inside a transaction it undoes only its own.
func (h Handle) Atomically(keys []string, fn func(Handle) error) error {
	if h.tx != nil {
		return h.nest(fn)
	}
	tx := h.ks.newTx()
	tx.receipt.hasty = h.generation == unawaited
	tx.add(keys)
	return tx.run(fn)
}

// AtomicallyAll is Atomically for every key.
func (h Handle) AtomicallyAll(fn func(Handle) error) error {
	if h.tx == nil {
		tx := h.ks.newTx()
		tx.held = h.ks.allShards
		return tx.run(fn)
	}
	return h.nest(func(h Handle) error {
		if h.tx.limited || h.tx.held != h.tx.ks.allShards {
			return errNotAll
		}
		return fn(h)
	})
}

// Update is Atomically for a user's function, outside any transaction: only the named keys can be opened, and a call
// that bypasses the Handle fails where it would wait for ever. fn may keep its pointer, which no other call is given.
func (h Handle) Update(keys []string, fn func(*Handle) error) error {
	tx := h.ks.newTx()
	tx.limited = true
	tx.add(keys)
	return tx.runForUser(fn)
}

// UpdateAll is Update for every key.
func (h Handle) UpdateAll(fn func(*Handle) error) error {
	tx := h.ks.newTx()
	tx.held = h.ks.allShards
	return tx.runForUser(fn)
}

func (tx *Tx) runForUser(fn func(*Handle) error) error {
	const batch = 16 // one allocation for so many transactions
	if len(tx.handles) == 0 {
		tx.handles = make([]Handle, batch)
	}
	own := &tx.handles[0]
	tx.handles = tx.handles[1:]
	return tx.run(func(h Handle) error {
		*own = h
		return h.ks.store.RunHolding(func() error { return fn(own) })
	})
}

func (ks *Keyspace) newTx() *Tx {
	if tx, ok := ks.txs.Get().(*Tx); ok {
		return tx
	}
	return &Tx{ks: ks}
}

func (tx *Tx) handle() Handle { return Handle{tx.ks, tx, tx.generation.Load()} }

func (tx *Tx) run(fn func(Handle) error) (err error) {
	defer tx.end(&err)
	if err := tx.begin(); err != nil {
		return err
	}
	return tx.commit(fn(tx.handle()))
}

// begin holds the shards of held in rising order, so that two transactions cannot wait for each other.
func (tx *Tx) begin() error {
	space := tx.ks.space
	for i := 0; i < space.Shards(); i += 64 {
		for word := tx.held[uint8(i)/64]; word != 0; word &= word - 1 {
			sh := space.Shard(uint64(i + bits.TrailingZeros64(word)))
			if err := sh.Hold(); err != nil {
				return err
			}
			tx.shards = append(tx.shards, sh)
		}
	}
	if space.Closed() {
		return errs.ErrClosed
	}
	tx.fetch()
	tx.now = tx.ks.store.Now()
	return nil
}

// commit makes the changes final, unless the work failed with err or they are refused: then it undoes them.
func (tx *Tx) commit(err error) error {
	if err == nil && tx.ks.limited {
		err = tx.checkFixed()
	}
	return tx.conclude(err)
}

// conclude is commit for changes that were admitted one by one, so that only the journal can refuse them.
func (tx *Tx) conclude(err error) error {
	if err == nil && len(tx.records) > 0 {
		err = tx.log()
	}
	if err != nil {
		tx.rollBack(savepoint{})
	}
	tx.committed = true
	if len(tx.notices) > 0 {
		tx.announce()
	}
	return err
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

// end releases the shards and makes room. It sets *err, if that is nil, to the error of waiting for the journal.
func (tx *Tx) end(err *error) {
	if !tx.committed {
		tx.rollBack(savepoint{})
	}
	for _, sh := range tx.shards {
		sh.Unhold()
	}
	if tx.ks.limited {
		defer tx.ks.space.MakeRoom(tx.lastWritten(make([]*store.Header, 0, maxSpared))...)
	}
	if failure := tx.recycle(); *err == nil {
		*err = failure
	}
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
	ks, ready, owed := tx.ks, tx.ready, tx.receipt
	tx.generation.Add(1)
	tx.forget(0)
	tx.held = shardSet{}
	tx.committed, tx.limited, tx.receipt = false, false, receipt{}
	tx.shards = tx.shards[:0]
	tx.guests = tx.guests[:0]
	tx.records = tx.records[:0]
	tx.overwritten = tx.overwritten[:0]
	tx.names = truncate(tx.names, 0)
	tx.notices = truncate(tx.notices, 0)
	if ready != nil || tx.awaited != nil {
		tx.awaited, tx.ready = nil, nil
	}
	if max(cap(tx.names), cap(tx.steps), cap(tx.notices), cap(tx.records)/64, cap(tx.overwritten)/64) <= kept {
		ks.txs.Put(tx)
	}
	if len(ready) > 0 {
		serveAll(ready)
	}
	return ks.await(owed)
}

// truncate shortens s, which must not keep alive what it drops. The few of a usual transaction cost less one by one than
// through clear.
func truncate[T any](s []T, n int) []T {
	var zero T
	for i := len(s) - 1; i >= n; i-- {
		s[i] = zero
	}
	return s[:n]
}
