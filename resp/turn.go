package resp

import (
	"hash/maphash"
	"sync"
)

// Pipelines that all write one key take turns, a window each. Left to the key's lock they would alternate command by
// command, and most of each would be a wait for the other processor's cache.
//
// A turn guards nothing. Its holder waits for nothing but the cache's locks: it leaves the turn before it sends replies,
// and before any command that may block.
type turns struct {
	seed    maphash.Seed
	stripes [256]sync.Mutex
}

const minTurn = 8 // requests; fewer are not worth a wait

// A turn is a window's place at its key. The zero value is that of a window which needs none.
type turn struct {
	stripe *sync.Mutex
	held   bool
}

// at returns the turn at a key, not yet taken.
func (ts *turns) at(db int, key string) turn {
	return turn{stripe: &ts.stripes[uint8(maphash.String(ts.seed, key))+uint8(db)]}
}

func (t *turn) take() {
	if t.stripe != nil && !t.held {
		t.stripe.Lock()
		t.held = true
	}
}

func (t *turn) leave() {
	if t.held {
		t.held = false
		t.stripe.Unlock()
	}
}
