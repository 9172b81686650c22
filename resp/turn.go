package resp

import (
	"sync"

	"github.com/seawall/seawall/internal/keyspace"
)

// Pipelines that all write one key take turns, a window each. Left to the key's lock they would alternate command by
// command, and most of each would be a wait for the other processor's cache.
//
// A turn guards nothing. Its holder waits for nothing but the cache's locks: it leaves the turn before it sends replies,
// and before any command that may block. Only keys of one shard share a turn, so a wait for a held key spreads no further.
type turns []sync.Mutex // by database, then by shard

const minTurn = 8 // requests; fewer are not worth a wait

// A turn is a window's place at its key. The zero value is that of a window which needs none.
type turn struct {
	stripe *sync.Mutex
	held   bool
}

// at returns the turn at a key, not yet taken.
func (ts turns) at(db keyspace.Handle, key string) turn {
	return turn{stripe: &ts[db.DB()*db.Shards()+db.ShardOf(key)]}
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
