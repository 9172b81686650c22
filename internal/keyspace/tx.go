package keyspace

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Tx holds shards, and what it takes to undo the changes made under them.
type Tx struct {
	generation atomic.Uint64
	ks         *Keyspace
	held       shardSet
	now        int64
	lostTTL    bool // a key may have lost its TTL, and so have left eviction's reach
	steps      []step
	recorder   change.Recorder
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

// A step is one primitive change, with what it replaced.
type step struct {
	kind     stepKind
	hash     uint64
	entry    *store.Header
	old      *store.Header // swapped: the entry before
	was      int64         // retimed: the deadline before; edited: the size before
	inverses int           // edited: where its own begin in the recorder
}

type stepKind uint8

const (
	swapped stepKind = iota
	retimed
	edited
)

func (tx *Tx) record(s step) {
	tx.steps = append(tx.steps, s)
	if s.entry != nil && (s.kind == retimed || s.old != nil && s.old.Deadline() != store.Never) {
		tx.lostTTL = true
	}
}

var errEnded = fmt.Errorf("%w: the transaction has ended", errs.ErrClosed)

func (h Handle) checkKey(key string) error {
	if h.tx.generation.Load() != h.generation {
		return errEnded
	}
	if !h.tx.held.has(h.ks.space.Index(h.ks.hash(key))) {
		return fmt.Errorf("%w: key %.64q was not named when the transaction began", errs.ErrInvalid, key)
	}
	return nil
}

// Atomically runs fn with a Handle that can open these keys, also several at once. Nobody sees its changes before it
// returns, and an error or a panic undoes them. Inside a transaction it undoes only its own.
func (h Handle) Atomically(keys []string, fn func(Handle) error) error {
	var shards shardSet
	if h.tx == nil {
		for _, key := range keys {
			shards.add(h.ks.space.Index(h.ks.hash(key)))
		}
	}
	return h.run(shards, fn)
}

// AtomicallyAll is Atomically for every key.
func (h Handle) AtomicallyAll(fn func(Handle) error) error {
	var shards shardSet
	for i := range h.ks.space.Shards() {
		shards.add(i)
	}
	return h.run(shards, fn)
}

func (h Handle) run(shards shardSet, fn func(Handle) error) error {
	outermost := h.tx == nil
	if outermost {
		tx, err := h.ks.begin(shards)
		if err != nil {
			return err
		}
		defer tx.end()
		h.tx, h.generation = tx, tx.generation.Load()
	} else if h.tx.generation.Load() != h.generation {
		return errEnded
	}
	savepoint, done := len(h.tx.steps), false
	defer func() {
		if !done {
			h.tx.rollBack(savepoint)
		}
	}()
	err := fn(h)
	if err == nil && outermost && h.tx.lostTTL {
		err = h.ks.store.CheckFixed()
	}
	done = err == nil
	return err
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

func (tx *Tx) end() {
	const keptSteps = 1024 // a pooled Tx does not keep a large transaction's buffers
	ks := tx.ks
	tx.generation.Add(1)
	for i := range tx.held.all {
		ks.space.Shard(uint64(i)).Unhold()
	}
	tx.held, tx.lostTTL = shardSet{}, false
	tx.steps = slices.Delete(tx.steps, 0, len(tx.steps))
	tx.recorder.Inverses = slices.Delete(tx.recorder.Inverses, 0, len(tx.recorder.Inverses))
	if cap(tx.steps) <= keptSteps && cap(tx.recorder.Inverses) <= keptSteps {
		ks.txs.Put(tx)
	}
	ks.space.MakeRoom()
}

// rollBack undoes the steps from savepoint on, last first.
func (tx *Tx) rollBack(savepoint int) {
	for _, s := range slices.Backward(tx.steps[savepoint:]) {
		sh := tx.ks.space.Shard(s.hash)
		switch s.kind {
		case swapped:
			exchange(sh, s.hash, s.entry, s.old)
		case retimed:
			sh.SetDeadline(s.hash, s.entry, s.was)
		case edited:
			b, inverses := boxOf(s.entry), tx.recorder.Inverses
			for _, c := range slices.Backward(inverses[s.inverses:]) {
				b.value.Apply(c)
			}
			tx.recorder.Inverses = slices.Delete(inverses, s.inverses, len(inverses))
			b.charge(sh, s.was)
		}
		sh.Publish()
	}
	tx.steps = slices.Delete(tx.steps, savepoint, len(tx.steps))
}
