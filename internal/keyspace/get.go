package keyspace

import (
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/store"
)

// Get returns a string key's value. It takes no lock for a small string or a missing key.
func (h Handle) Get(key string) (string, error) {
	ks := h.ks
	hash := ks.hash(key)
	sh := ks.space.Shard(hash)
	seq := sh.Sequence()
	if h.tx != nil || seq&1 != 0 {
		return h.getLocked(key)
	}
	e := sh.First(hash)
	if e != nil && !hasUsualKey(e, key) {
		e = search(sh, hash, key)
	}
	if e == nil {
		if sh.Sequence() != seq || ks.space.Closed() || ks.family.notified.Any() {
			return h.getLocked(key)
		}
		if hot.Sampled(ks.space.Misses.Inc()) {
			ks.sample(hash, key)
		}
		return "", errs.ErrNotFound
	}
	if !finalize(e) {
		return h.getLocked(key)
	}
	if deadline := e.Deadline(); sh.Sequence() != seq || deadline != store.Never && deadline <= ks.store.Now() {
		return h.getLocked(key)
	}
	ks.space.Touch(e)
	if hot.Sampled(ks.space.Hits.Inc()) {
		ks.sample(hash, key)
	}
	return stringOf(e, key), nil
}

func (h Handle) getLocked(key string) (value string, err error) {
	var k Key
	if err := k.Open(h, key, Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	return k.String()
}
