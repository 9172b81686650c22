package store

import (
	"slices"
	"sync"
	"sync/atomic"
)

// EventType is what happened to a key.
type EventType uint8

// The types of event.
const (
	Stored EventType = iota + 1
	Deleted
	Expired
	Evicted
	Cleared // every key of the namespace; the event has no key
	Ended   // a typed namespace was closed; the event has no key
)

// Event is a committed change of one key.
type Event[K comparable] struct {
	Type   EventType
	Key    K
	Reason string
}

// Listeners are the functions that hear of a namespace's events. They are called under a shard's lock, in the order
// of each key's changes, so they only queue the event, with a copy of a key that is a string: its bytes may be reused.
// One that returns false is removed.
type Listeners[K comparable] struct {
	mu  sync.Mutex
	all atomic.Pointer[[]*func(Event[K]) bool] // nil if there are none
}

// Any reports whether anybody listens.
func (l *Listeners[K]) Any() bool { return l.all.Load() != nil }

// Emit calls every listener.
func (l *Listeners[K]) Emit(event Event[K]) {
	for _, f := range l.list() {
		if !(*f)(event) {
			l.remove(f)
		}
	}
}

func (l *Listeners[K]) list() []*func(Event[K]) bool {
	if all := l.all.Load(); all != nil {
		return *all
	}
	return nil
}

// Add makes f a listener until remove is called. A call of f that has begun may outlast that.
func (l *Listeners[K]) Add(f func(Event[K]) bool) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all.Store(new(append(slices.Clip(l.list()), &f)))
	return func() { l.remove(&f) }
}

func (l *Listeners[K]) remove(f *func(Event[K]) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if rest := slices.DeleteFunc(slices.Clone(l.list()), func(other *func(Event[K]) bool) bool { return other == f }); len(rest) > 0 {
		l.all.Store(&rest)
	} else {
		l.all.Store(nil)
	}
}
