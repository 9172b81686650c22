package guard

import (
	"context"
	"sync"
	"sync/atomic"
)

// turns runs the Writes of each key one after the other, in the order in which they came.
type turns[K comparable] struct {
	mu   sync.Mutex
	last map[K]*turn[K] // of each key that has a Write
}

// A line names the turns of one key. As the key of a context's value, it finds the turn that the context has.
type line[K comparable] struct {
	turns *turns[K]
	key   K
}

// A turn is a Write's place in its line, where only the first runs. It is also the context of the Write's change, which
// is how a nested Write is recognised.
type turn[K comparable] struct {
	context.Context
	line  line[K]
	first chan struct{} // closed when it becomes the first; nil if it was from the start
	over  atomic.Bool

	prev, next *turn[K] // under the lock of the turns
}

// take waits for the key's turn, which the caller must then leave.
func (t *turns[K]) take(ctx context.Context, key K) (*turn[K], error) {
	own := &turn[K]{Context: ctx, line: line[K]{t, key}}
	own.join()
	if own.first != nil {
		if ctx.Value(own.line) != nil {
			own.leave()
			return nil, errNestedWrite
		}
		select {
		case <-own.first:
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		own.leave()
		return nil, err
	}
	return own, nil
}

func (n *turn[K]) join() {
	t, key := n.line.turns, n.line.key
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.prev = t.last[key]; n.prev != nil {
		n.prev.next, n.first = n, make(chan struct{})
	}
	if t.last == nil {
		t.last = map[K]*turn[K]{}
	}
	t.last[key] = n
}

func (n *turn[K]) leave() {
	n.over.Store(true)
	t, key := n.line.turns, n.line.key
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case n.prev == nil && n.next == nil:
		delete(t.last, key)
	case n.prev == nil:
		n.next.prev = nil
		close(n.next.first)
	case n.next == nil:
		n.prev.next, t.last[key] = nil, n.prev
	default:
		n.prev.next, n.next.prev = n.next, n.prev
	}
	n.prev, n.next = nil, nil // the change may have kept its context
}

func (n *turn[K]) Value(key any) any {
	if asked, ok := key.(line[K]); ok && asked == n.line && !n.over.Load() {
		return n
	}
	return n.Context.Value(key)
}

// String keeps a logger that prints the context from reading fields that are changing.
func (n *turn[K]) String() string { return "guard.Write" }
