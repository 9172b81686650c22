package feed

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/glob"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/store"
)

// backlog is Backlog under any name.
type backlog interface {
	~struct {
		Count int
		Bytes int64
	}
}

// Options is the shape of types.EventOptions, which converts to it. T numbers the types as store.EventType does.
type Options[T ~uint8, B backlog] struct {
	Types         []T
	Prefix, Match string
	Backlog       B
}

func (o Options[T, B]) wanted() (types [store.Cleared + 1]bool, err error) {
	for i := range types {
		types[i] = len(o.Types) == 0
	}
	for _, t := range o.Types {
		if t < T(store.Stored) || t > T(store.Cleared) {
			return types, fmt.Errorf("%w: Types has %d, which is not an event type", errs.ErrInvalid, uint8(t))
		}
		types[t] = true
	}
	return types, nil
}

func (o Options[T, B]) matches(key string) bool {
	return strings.HasPrefix(key, o.Prefix) && (o.Match == "" || glob.Match(o.Match, key))
}

// Source is a namespace that can be listened to.
type Source[K comparable] struct {
	Store     *store.Store
	Listeners *store.Listeners[K]
	// Explain, if set, gives the reason to report for an event. It runs where the event happens.
	Explain func(store.Event[K]) string
}

// Events is a queue of one namespace's events.
type Events[K comparable] struct {
	queue  *Queue[store.Event[K]]
	remove func()
}

// Listen queues the events that options choose, from now on.
func Listen[K comparable, T ~uint8, B backlog](source Source[K], options Options[T, B]) (*Events[K], error) {
	wanted, err := options.wanted()
	if err != nil {
		return nil, err
	}
	matches, stringKeys := any(options.matches).(func(K) bool)
	if !stringKeys && options.Prefix+options.Match != "" {
		return nil, fmt.Errorf("%w: Prefix and Match need keys of type string", errs.ErrInvalid)
	}
	queue, err := New[store.Event[K]](source.Store, Backlog(options.Backlog))
	if err != nil {
		return nil, err
	}
	own := owner[K]()
	return &Events[K]{queue, source.Listeners.Add(func(e store.Event[K]) bool {
		if e.Type == store.Ended {
			queue.End(errs.ErrClosed)
			return false
		}
		if !wanted[e.Type] || stringKeys && e.Type != store.Cleared && !matches(e.Key) {
			return true
		}
		if source.Explain != nil {
			e.Reason = source.Explain(e)
		}
		var size int64
		e.Key, size = own(e.Key)
		return queue.Push(e, size+int64(unsafe.Sizeof(e)))
	})}, nil
}

// owner returns a function that makes a key fit to be queued, and gives the bytes that it points to.
func owner[K comparable]() func(K) (K, int64) {
	// A string may point into its entry, and would keep the value alive.
	if own, ok := any(func(key string) (string, int64) { return strings.Clone(key), int64(len(key)) }).(func(K) (K, int64)); ok {
		return own
	}
	if size := heap.Sizer[K](); size != nil {
		return func(key K) (K, int64) { return key, size(&key) }
	}
	return func(key K) (K, int64) { return key, 0 }
}

// Queue returns where the events wait.
func (e *Events[K]) Queue() *Queue[store.Event[K]] { return e.queue }

// Close stops listening and drops what is queued.
func (e *Events[K]) Close() {
	e.remove()
	e.queue.Close()
}
