// Package fleet is what package guard asks of a shared tier, and package remote provides. It keeps the two apart, so that
// a program without a shared tier compiles no Redis client.
//
// A fleet's invalidations are in one order, and a Position is a place in it. An entry carries the position that its
// instance had applied before the load began, so it is out of date if a later invalidation covers it.
package fleet

import (
	"context"
	"time"
)

// Position is a place in the order of a fleet's invalidations.
type Position = int64

// Key names one entry.
type Key struct {
	Loader string
	Key    string // encoded
}

// Entry is a shared value or not-found. Its times are Unix milliseconds.
type Entry struct {
	Value                      string // encoded
	Absent                     bool
	Born, Due, Stale, Deadline int64
	Left                       int64 // milliseconds until its deadline, for where clocks differ
	Position                   Position
	ID                         string // tells it from other entries of the key
}

// Ask is a request for an entry, or else for the lease to load it.
type Ask struct {
	Key
	Shape    uint64 // of the loader's types and Version; an entry of another is none
	Tagged   bool   // the loader has Tags
	Declined string // the ID of an entry that will not do
	ReadOnly bool   // no lease is wanted
}

// Answer is an entry, or a lease, or word that another instance has the lease. With none of them the tier has no answer.
type Answer struct {
	Entry *Entry
	Other string // the ID of what the tier holds in the place of an entry of the Shape
	Lease *Lease
	Busy  int64 // the milliseconds that another's lease has left
}

// Lease is the right to load one key for the fleet. The tier renews it until it is settled.
type Lease struct {
	Key
	Shape    uint64
	Token    string
	Position Position
}

// Outcome ends a lease.
type Outcome struct {
	Lease *Lease
	Entry *Entry // to be shared, or nil
	Erase bool   // the key's entry is to go, although there is no new one
}

// Kind says what a Change does.
type Kind byte

// The kinds of change.
const (
	Drop  Kind = iota + 1 // of a key
	Age                   // of a key, which keeps its backups
	Clear                 // of a loader
	Tag                   // in Key.Key
)

// Change is one invalidation.
type Change struct {
	Kind Kind
	Key
}

// Member is one cache in a fleet. The tier calls it from one goroutine at a time.
type Member interface {
	// Apply makes the changes of another member, in their order.
	Apply(changes []Change)
	// Isolate says that changes may not arrive. Until Resume nothing may stay fresh for over limit milliseconds.
	Isolate(limit int64)
	// Resume says that changes arrive. If missed, some never will, and nothing that was cached before can be trusted.
	Resume(missed bool)
}

// Tier is a shared tier. None of its calls waits long for Redis.
type Tier interface {
	// Join tells m of every change but those announced under id, until leave.
	Join(id uint64, m Member) (leave func(), err error)
	// Fetch returns an answer for each ask, within limit.
	Fetch(ctx context.Context, asks []Ask, limit time.Duration) []Answer
	// Current reports whether no invalidation known here covers an entry. If untagged, any tag's does.
	Current(key Key, at Position, tags []string, untagged bool) bool
	// Settle ends leases in the background.
	Settle(outcomes []Outcome)
	// Announce makes Current deny what the changes cover, and sends them to the fleet until that succeeds. wait returns
	// when they have been sent or have failed to be.
	Announce(id uint64, changes []Change) (wait func() error)
	// Replace announces a Drop of key. After wait has returned nil, share puts an entry with the tags in its place.
	// The entry counts as later than every change that the member was told of before wait returned.
	Replace(id uint64, key Key, shape uint64, tags []string) (wait func() error, share func(*Entry))
}

// Carrier has a Tier without showing it among its exported methods.
type Carrier interface{ carried() Tier }

// Handle makes a Carrier of the type that embeds it.
type Handle struct{ tier Tier }

// NewHandle returns a handle on t.
func NewHandle(t Tier) Handle { return Handle{t} }

func (h Handle) carried() Tier { return h.tier }

// Of returns what c carries.
func Of(c Carrier) Tier { return c.carried() }
