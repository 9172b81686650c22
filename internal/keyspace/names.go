package keyspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/errs"
)

// A shardSet has a bit for each shard.
type shardSet [4]uint64

func (s *shardSet) add(i int)      { s[i/64%len(s)] |= 1 << (i & 63) }
func (s *shardSet) has(i int) bool { return s[i/64%len(s)]&(1<<(i&63)) != 0 }

// addKeys adds the shards of keys to s.
func (ks *Keyspace) addKeys(s *shardSet, keys []string) {
	for _, key := range keys {
		s.add(ks.space.Index(ks.hash(key)))
	}
}

// A name is a key that a user's transaction named. Other keys in the same shards are refused, or a mistake would work
// by luck until the seed changed.
type name struct {
	hash uint64
	key  string
}

const fewNames = 8

// limit makes keys the only ones that the transaction may open, and their shards those that it will hold.
func (tx *Tx) limit(keys []string) {
	tx.limited = true
	for _, key := range keys {
		hash := tx.ks.hash(key)
		tx.names = append(tx.names, name{hash, key})
		tx.held.add(tx.ks.space.Index(hash))
	}
	if len(keys) > fewNames {
		slices.SortFunc(tx.names, compareNames)
	}
}

func compareNames(a, b name) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Compare(a.key, b.key)
}

// checkKey refuses a key that the handle's transaction may not open.
func (h Handle) checkKey(key string, hash uint64) error {
	var allowed bool
	switch tx := h.tx; {
	case h.check() != nil:
		return errEnded
	case h.ks != tx.ks:
		return nil
	case !tx.limited:
		allowed = tx.held.has(h.ks.space.Index(hash))
	case len(tx.names) <= fewNames:
		allowed = slices.Contains(tx.names, name{hash, key})
	default:
		_, allowed = slices.BinarySearchFunc(tx.names, name{hash, key}, compareNames)
	}
	if !allowed {
		return notNamed(key)
	}
	return nil
}

func notNamed(key string) error {
	return fmt.Errorf("%w: key %.64q was not named when the transaction began", errs.ErrInvalid, key)
}
