package types

import (
	"context"
	"fmt"
	"iter"

	"github.com/seawall/seawall/internal/feed"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// EventType is what happened to a key.
type EventType uint8

// The types of event.
const (
	EventSet     = EventType(store.Stored)  // it was created, or its value or TTL changed
	EventDeleted = EventType(store.Deleted) // a call removed it
	EventExpired = EventType(store.Expired) // its TTL ended; the reason is "ttl"
	EventEvicted = EventType(store.Evicted) // it made room; the reason is "limit"
	EventCleared = EventType(store.Cleared) // every key was removed; the event has no key, and the reason is "flush"
)

// String returns "set", "deleted", "expired", "evicted" or "cleared".
func (t EventType) String() string {
	if t < EventSet || t > EventCleared {
		return fmt.Sprintf("EventType(%d)", uint8(t))
	}
	return [...]string{"set", "deleted", "expired", "evicted", "cleared"}[t-EventSet]
}

// Event is a committed change of one key.
type Event[K comparable] struct {
	Type EventType
	Key  K
	// Reason is the cause, such as "hset" or "ttl".
	Reason string
}

// EventOptions choose the events to queue. The zero value chooses all.
type EventOptions struct {
	// Types, if not empty, are the only ones wanted.
	Types []EventType
	// Prefix and Match, a pattern as in [Commands.Keys], choose keys of type string. An EventCleared passes both.
	Prefix, Match string
	Backlog       Backlog
}

// Events is a queue of the changes of a cache's keys, a map or a loader. The events of one key come in order. It is safe
// for concurrent use, and its owner must Close it.
type Events[K comparable] feed.Events[K]

func listenTo[K comparable](s *store.Store, listeners *store.Listeners[K], options EventOptions) (*Events[K], error) {
	events, err := feed.Listen(feed.Source[K]{Store: s, Listeners: listeners}, feed.Options[EventType, Backlog](options))
	return (*Events[K])(events), err
}

// Events reports the changes of the cache's keys from now on; those of a transaction, once it commits. The reason for
// a command's change is the name of Redis's keyspace event.
func (f Feeds) Events(options EventOptions) (*Events[string], error) {
	h := keyspace.Handle(f)
	return listenTo(h.Store(), h.Listeners(), options)
}

// Events reports the changes of the map from now on. The reason for a call's change is "set", "expire", "persist" or "del".
func (m *Map[K, V]) Events(options EventOptions) (*Events[K], error) {
	return listenTo(m.table().Store(), &m.table().Listeners, options)
}

// Receive waits for the next event. With ctx's error it has taken nothing. Once the queue has ended and is empty, it
// returns ErrBacklog if events were lost from there on, or else ErrClosed.
func (e *Events[K]) Receive(ctx context.Context) (Event[K], error) {
	event, err := (*feed.Events[K])(e).Queue().Receive(ctx)
	return Event[K]{EventType(event.Type), event.Key, event.Reason}, err
}

// All yields what [Events.Receive] returns, up to and with its first error. The loop's body may use the cache.
func (e *Events[K]) All(ctx context.Context) iter.Seq2[Event[K], error] {
	return feed.All(ctx, e.Receive)
}

// Len returns the number of events that wait to be received.
func (e *Events[K]) Len() int { return (*feed.Events[K])(e).Queue().Len() }

// Close stops listening and drops the events that wait. It returns nil.
func (e *Events[K]) Close() error {
	(*feed.Events[K])(e).Close()
	return nil
}
