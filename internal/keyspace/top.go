package keyspace

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hot"
	"github.com/seawall/seawall/internal/store"
)

// A hotName is a key in a fixed space, so that a sample allocates nothing and keeps no value alive.
type hotName struct {
	hash   uint64
	db     uint8
	length uint8 // one more than text holds if the key is longer
	text   [118]byte
}

// sample records a use of a key that package hot has picked.
func (ks *Keyspace) sample(hash uint64, key string) {
	if sketch := ks.family.hot; sketch != nil {
		name := hotName{hash: hash, db: uint8(ks.db)}
		name.length = uint8(min(len(key), copy(name.text[:], key)+1))
		sketch.Add(name, ks.store.Now())
	}
}

// HotKeys returns up to n of the most used keys of all databases, the hottest first. It takes no shard's lock.
func (h Handle) HotKeys(n int) (keys []hot.Rate[Place]) {
	f := h.ks.family
	for _, rate := range f.hot.Top(n, h.ks.store.Now()) {
		place := Place{int(rate.Key.db), f.dbs[rate.Key.db].Load().spell(&rate.Key)}
		keys = append(keys, hot.Rate[Place]{Key: place, PerSecond: rate.PerSecond})
	}
	return keys
}

// spell returns the key that a name stands for. Of a long key that does not exist, only the beginning is known.
func (ks *Keyspace) spell(name *hotName) string {
	if int(name.length) <= len(name.text) {
		return string(name.text[:name.length])
	}
	if e := ks.space.Shard(name.hash).Find(name.hash, func(e *store.Header) bool { return ks.hash(keyOf(e)) == name.hash }); e != nil {
		return strings.Clone(keyOf(e))
	}
	return string(name.text[:]) + "..."
}

// A Sized is a key with the bytes charged for it.
type Sized struct {
	Place
	Kind cell.Kind
	Size int64
}

// BigKeys returns the n largest live keys of all databases, the largest first. It holds one shard at a time, for a few keys.
func (h Handle) BigKeys(n int) ([]Sized, error) {
	const keysPerLock, locksPerYield = 128, 16
	if n <= 0 {
		return nil, nil
	}
	var (
		top   []Sized
		floor int64 // once there are n, the size that a key must exceed
	)
	trim := func() {
		slices.SortFunc(top, func(a, b Sized) int {
			return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.DB, b.DB), strings.Compare(a.Key, b.Key))
		})
		if len(top) >= n {
			top, floor = truncate(top, n), top[n-1].Size
		}
	}
	for db := range h.Opened {
		space := h.ks.family.dbs[db].Load().space
		for cursor, step := uint64(0), 0; step == 0 || cursor != 0; step++ {
			var err error
			now := h.ks.store.Now()
			cursor, err = space.Scan(cursor, keysPerLock, false, func(e *store.Header) {
				if size := sizeOf(e); size > floor && e.Deadline() > now {
					top = append(top, Sized{Place{db, keyOf(e)}, kindOf(e), size})
				}
			})
			if err != nil {
				return nil, err
			}
			if len(top)/2 >= n {
				trim()
			}
			if step%locksPerYield == locksPerYield-1 {
				runtime.Gosched()
			}
		}
	}
	trim()
	for i := range top {
		top[i].Key = strings.Clone(top[i].Key) // it points into the entry, with its value
	}
	return top, nil
}
