package guard

import (
	"github.com/seawall/seawall/internal/feed"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// Events reports the changes of the loader's cached values from now on, until it is closed.
//
// A value is set for the reason "load", "set" or, by MarkStale, "stale". It is deleted for the reason "invalidate", or
// "load" if a reload found no row, a permanent error or a value that is not stored. It expires when its backup time is
// over too. Where no value is cached or dropped, as by a failed load or the invalidation of an unknown key, there is no event.
func (l *Loader[K, V]) Events(options types.EventOptions) (*types.Events[K], error) {
	source := feed.Source[K]{Store: l.store, Listeners: &l.values.Listeners, Explain: l.explain}
	events, err := feed.Listen(source, feed.Options[types.EventType, types.Backlog](options))
	if err != nil {
		return nil, err
	}
	if l.closed.Load() { // only now, so that a Close is either seen here or ends the queue
		events.Close()
		return nil, ErrClosed
	}
	return (*types.Events[K])(events), nil
}

// explain tells a load's change from a caller's. Values are stored and deleted only under their stripe's lock, and a
// caller detaches the key's flight first, so a flight that is current is the cause.
func (l *Loader[K, V]) explain(e store.Event[K]) string {
	switch s := l.stripe(l.values.Hash(e.Key)); {
	case e.Type != store.Stored && e.Type != store.Deleted:
		return e.Reason
	case s.joinable.get(e.Key) != nil:
		return "load"
	case e.Type == store.Stored && s.aging:
		return "stale"
	case e.Type == store.Stored:
		return "set"
	}
	return "invalidate"
}
