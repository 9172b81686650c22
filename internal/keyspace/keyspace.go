// Package keyspace holds the keys that Redis's commands work on, and the primitive changes those commands are made of.
//
// A command opens a Key, which locks its shard and takes the key out if it has expired, then reads or changes it
// through the Key's methods, and closes it. A command on several keys does the same inside Handle.Atomically. Size
// accounting, eviction and undo happen under those methods.
package keyspace

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/pubsub"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/table"
)

// Keyspace is the namespace of Redis-style keys.
type Keyspace struct {
	store *store.Store
	space *store.Space
	seed  table.Seed
	pins  []string
	txs   sync.Pool

	limited bool // the store is

	broker *pubsub.Broker
	family *family
	db     int

	allShards shardSet
	lines     []lines // by shard, under its lock
	listeners store.Listeners[string]
	closing   chan struct{}

	_        [64]byte
	arrivals atomic.Uint64 // of waiters
	unread   atomic.Bool   // Set has lately found drafts, so looking for one is worth the wait
	_        [56]byte
}

// Handle is a way into a keyspace: directly, or through a transaction.
type Handle struct {
	ks         *Keyspace
	tx         *Tx
	generation uint64 // of tx, which is used again after it ends; without a tx, 0 or unawaited
}

// Config describes a keyspace.
type Config struct {
	Label  string   // its name in logs and snapshots, which differs from that of the store's other keyspaces
	Pins   []string // keys that begin with one of these are never evicted
	Broker *pubsub.Broker
	// Internal is for the cache's own state: every key is pinned, and there is one shard.
	Internal bool
}

// New opens a keyspace in a store.
func New(s *store.Store, config Config) (Handle, error) {
	f := &family{seed: table.NewSeed()}
	if config.Label == LabelOf(0) {
		f.hot = hot.New[hotName](s.Now())
	}
	ks, err := newKeyspace(s, config, f, 0)
	f.dbs[0].Store(ks)
	return Handle{ks: ks}, err
}

func newKeyspace(s *store.Store, config Config, f *family, db int) (*Keyspace, error) {
	ks := &Keyspace{store: s, family: f, db: db, seed: f.seed, pins: config.Pins, broker: config.Broker, closing: make(chan struct{})}
	ks.limited = s.Limited()
	space := store.SpaceConfig{Kind: store.KeyspaceKind, Name: config.Label, Label: config.Label, Tallied: true}
	if config.Internal {
		ks.pins, space.OneShard = []string{""}, true
	}
	var err error
	if ks.space, err = s.NewSpace(space, (*layout)(ks)); err != nil {
		return nil, err
	}
	ks.lines = make([]lines, ks.space.Shards())
	for i := range ks.lines {
		ks.allShards.add(i)
	}
	_, err = s.OnClose(func() { close(ks.closing) })
	return ks, err
}

// Store returns the store that the keyspace is in.
func (h Handle) Store() *store.Store { return h.ks.store }

// Label returns the keyspace's name in logs and snapshots.
func (h Handle) Label() string { return h.ks.space.Config().Label }

// Shards returns how many shards each database has.
func (h Handle) Shards() int { return h.ks.space.Shards() }

// ShardOf returns the number of a key's shard.
func (h Handle) ShardOf(key string) int { return h.ks.space.Index(h.ks.hash(key)) }

// InTx reports whether the handle is a transaction's.
func (h Handle) InTx() bool { return h.tx != nil }

// Broker returns the cache's channels, unless the cache is closed or the handle's transaction has ended.
func (h Handle) Broker() (*pubsub.Broker, error) {
	if h.tx != nil {
		return h.ks.broker, h.check()
	}
	if h.ks.space.Closed() {
		return nil, errs.ErrClosed
	}
	return h.ks.broker, nil
}

func (ks *Keyspace) hash(key string) uint64 { return ks.seed.String(key) }

func find(sh *store.Shard, hash uint64, key string) *store.Header {
	if e := sh.First(hash); e == nil || hasUsualKey(e, key) {
		return e
	}
	return search(sh, hash, key)
}

// search is find for a hash whose first entry may be another key's.
func search(sh *store.Shard, hash uint64, key string) *store.Header {
	return sh.Find(hash, func(e *store.Header) bool { return keyOf(e) == key })
}

// layout is the keyspace as the store sees it.
type layout Keyspace

func (l *layout) Hash(e *store.Header) uint64 { return (*Keyspace)(l).hash(keyOf(e)) }
func (*layout) Due(e *store.Header) int64     { return dueOf(e) }
func (*layout) Size(e *store.Header) int64    { return sizeOf(e) }
func (l *layout) Pinned(e *store.Header) bool { return (*Keyspace)(l).pinned(keyOf(e)) }

func (l *layout) Tend(sh *store.Shard, hash uint64, e *store.Header, now int64) {
	if (*Keyspace)(l).expireParts(sh, hash, e, now) {
		sh.Hasten(hash, e, l.Due(e)) // the sweep has forgotten the key's own deadline too
	}
}

func (l *layout) Lost(sh *store.Shard, e *store.Header, how store.EventType, reason string) {
	tally(sh, e, -1)
	if (*Keyspace)(l).journaled() {
		sh.LogLoss(record.Record{Op: record.Delete, Key: keyOf(e)})
	}
	// A victim's full hash is not at hand, and is computed only for those who care.
	if ks := (*Keyspace)(l); ks.family.observed.Load() {
		ks.announce(l.Hash(e), store.Event[string]{Type: how, Key: keyOf(e), Reason: reason})
	}
}

func (ks *Keyspace) pinned(key string) bool {
	for _, prefix := range ks.pins {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}
