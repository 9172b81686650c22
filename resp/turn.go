package resp

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

// Pipelines that all write one key take turns, a window each. Left to the key's lock they would alternate command by
// command, and most of each would be a wait for the other processor's cache.
//
// A turn is only advice, and guards nothing. Its holder may block for any time, so the next in line waits briefly and
// then takes it over.
type turns struct {
	seed    maphash.Seed
	stripes [16]turn
}

type turn struct {
	line sync.Mutex    // held by the one who spins; the others sleep
	key  atomic.Uint64 // the hash of the holder's key, or 0
}

const (
	minTurn   = 8       // requests; fewer are not worth a wait
	turnLooks = 200_000 // about as long as a window of slow writes takes
)

// A heldTurn is a turn that was taken. The zero value is none.
type heldTurn struct {
	*turn
	hash uint64
}

func (ts *turns) take(db int, key string) heldTurn {
	hash := maphash.String(ts.seed, key) + uint64(db)
	t := &ts.stripes[hash%uint64(len(ts.stripes))]
	t.line.Lock()
	defer t.line.Unlock()
	for range turnLooks {
		if t.key.Load() != hash {
			break
		}
	}
	t.key.Store(hash)
	return heldTurn{t, hash}
}

func (h heldTurn) end() {
	if h.turn != nil {
		h.key.CompareAndSwap(h.hash, 0)
	}
}
