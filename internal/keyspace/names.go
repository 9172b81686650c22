package keyspace

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/prefetch"
)

// A shardSet has a bit for each shard.
type shardSet [4]uint64

func (s *shardSet) add(i int)      { s[uint8(i)/64] |= 1 << (i & 63) }
func (s *shardSet) has(i int) bool { return s[uint8(i)/64]&(1<<(i&63)) != 0 }

// A name is a key that a transaction was begun with.
type name struct {
	hash uint64
	key  string
}

const fewNames = 8

// add makes the transaction hold the shards of keys once it begins.
func (tx *Tx) add(keys []string) {
	ks := tx.ks
	for _, key := range keys {
		hash := ks.hash(key)
		tx.held.add(ks.space.Index(hash))
		if tx.limited || len(tx.names) < fewNames {
			tx.names = append(tx.names, name{hash, key})
		}
	}
	if len(tx.names) > fewNames {
		slices.SortFunc(tx.names, compareNames)
	}
}

func compareNames(a, b name) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Compare(a.key, b.key)
}

// fetch lets the waits for the named keys' memory overlap, if there is too much of it for the processor's cache.
func (tx *Tx) fetch() {
	const large = 1024
	if len(tx.names) < 2 || len(tx.names) > MaxPrefetch || tx.shards[0].Len() < large {
		return
	}
	for _, n := range tx.names {
		prefetch.Write(unsafe.Pointer(tx.ks.space.Shard(n.hash).First(n.hash)))
	}
}

// hashOf returns the hash of a key, unless the handle's transaction may not open it. A user's may open only the keys
// that it named: with others in the same shards, a mistake would work by luck until the seed changed.
func (h Handle) hashOf(key string) (uint64, error) {
	tx := h.tx
	if err := h.check(); err != nil {
		return 0, err
	}
	if h.ks != tx.ks {
		return h.ks.hash(key), nil
	}
	for _, n := range tx.names[:min(len(tx.names), fewNames)] {
		if unsafe.StringData(n.key) == unsafe.StringData(key) && len(n.key) == len(key) { // as nearly always
			return n.hash, nil
		}
	}
	n := name{h.ks.hash(key), key}
	var allowed bool
	switch {
	case !tx.limited:
		allowed = tx.held.has(h.ks.space.Index(n.hash))
	case len(tx.names) <= fewNames:
		allowed = slices.Contains(tx.names, n)
	default:
		_, allowed = slices.BinarySearchFunc(tx.names, n, compareNames)
	}
	if !allowed {
		return 0, notNamed(key)
	}
	return n.hash, nil
}

func notNamed(key string) error {
	return fmt.Errorf("%w: key %.64q was not named when the transaction began", errs.ErrInvalid, key)
}
