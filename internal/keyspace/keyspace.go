// Package keyspace holds the keys that Redis's commands work on, and the primitive changes those commands are made of.
//
// A command opens a Key, which locks its shard and takes the key out if it has expired, then reads or changes it
// through the Key's methods, and closes it. A command on several keys does the same inside Handle.Atomically. Size
// accounting, eviction and undo happen under those methods.
package keyspace

import (
	"hash/maphash"
	"strings"
	"sync"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Keyspace is the namespace of Redis-style keys.
type Keyspace struct {
	store *store.Store
	space *store.Space
	seed  maphash.Seed
	pins  []string
	txs   sync.Pool
}

// Handle is a way into a keyspace: directly, or through a transaction.
type Handle struct {
	ks         *Keyspace
	tx         *Tx
	generation uint64 // of tx, which is used again after it ends
}

// New opens the keyspace of a store. Keys that begin with one of pins are never evicted.
func New(s *store.Store, pins []string) (Handle, error) {
	ks := &Keyspace{store: s, seed: maphash.MakeSeed(), pins: pins}
	var err error
	ks.space, err = s.NewSpace(store.SpaceConfig{Kind: "keyspace"}, (*layout)(ks))
	return Handle{ks: ks}, err
}

// Store returns the store that the keyspace is in.
func (h Handle) Store() *store.Store { return h.ks.store }

func (ks *Keyspace) hash(key string) uint64 { return maphash.String(ks.seed, key) }

func find(sh *store.Shard, hash uint64, key string) *store.Header {
	if e := sh.Find(hash, nil); e == nil || keyOf(e) == key {
		return e
	}
	return sh.Find(hash, func(e *store.Header) bool { return keyOf(e) == key })
}

// Get returns a string key's value. It takes no lock for a small string or a missing key.
func (h Handle) Get(key string) (string, error) {
	ks := h.ks
	hash := ks.hash(key)
	sh := ks.space.Shard(hash)
	seq := sh.Sequence()
	if h.tx != nil || seq&1 != 0 {
		return h.getLocked(key)
	}
	e := find(sh, hash, key)
	if e == nil {
		if sh.Sequence() != seq || ks.space.Closed() {
			return h.getLocked(key)
		}
		ks.space.Misses.Inc()
		return "", errs.ErrNotFound
	}
	deadline := e.Deadline()
	if isBoxed(e) || sh.Sequence() != seq || deadline != store.Never && deadline <= ks.store.Now() {
		return h.getLocked(key)
	}
	ks.space.Touch(e)
	ks.space.Hits.Inc()
	return inlineValue(e), nil
}

func (h Handle) getLocked(key string) (value string, err error) {
	k, err := h.Open(key, Read)
	if err != nil {
		return "", err
	}
	defer k.Close(&err)
	return k.String()
}

// layout is the keyspace as the store sees it.
type layout Keyspace

func (l *layout) Hash(e *store.Header) uint64 { return (*Keyspace)(l).hash(keyOf(e)) }
func (*layout) Due(e *store.Header) int64     { return e.Deadline() }
func (*layout) Size(e *store.Header) int64    { return sizeOf(e) }

func (l *layout) Pinned(e *store.Header) bool {
	for _, prefix := range l.pins {
		if strings.HasPrefix(keyOf(e), prefix) {
			return true
		}
	}
	return false
}
