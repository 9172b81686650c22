package guard

import (
	"context"
	"sync/atomic"
)

// A line names the Writes of one key, which run one after the other, in the order in which they came. As the key of a
// context's value, it finds the turn that the context has.
type line[K comparable, V any] struct {
	stripe *stripe[K, V]
	key    K
}

// A turn is a Write's place in its line, where only the first runs. It is also the context of the Write's change, which
// is how a nested Write is recognised.
type turn[K comparable, V any] struct {
	context.Context
	line  line[K, V]
	first chan struct{} // closed when it becomes the first; nil if it was from the start
	over  atomic.Bool

	prev, next *turn[K, V] // under the stripe's lock
}

// takeTurn waits for the key's turn, which the caller must then leave.
func (l *Loader[K, V]) takeTurn(ctx context.Context, hash uint64, key K) (*turn[K, V], error) {
	own := &turn[K, V]{Context: ctx, line: line[K, V]{l.stripe(hash), key}}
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

func (n *turn[K, V]) join() {
	s, key := n.line.stripe, n.line.key
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.prev = s.lastTurns.get(key); n.prev != nil {
		n.prev.next, n.first = n, make(chan struct{})
	}
	s.lastTurns.replace(key, n)
}

func (n *turn[K, V]) leave() {
	n.over.Store(true)
	s, key := n.line.stripe, n.line.key
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case n.next == nil:
		s.lastTurns.replace(key, n.prev)
	case n.prev == nil:
		n.next.prev = nil
		close(n.next.first)
	default:
		n.next.prev = n.prev
	}
	if n.prev != nil {
		n.prev.next = n.next
	}
	n.prev, n.next = nil, nil // the change may have kept its context
}

func (n *turn[K, V]) Value(key any) any {
	if asked, ok := key.(line[K, V]); ok && asked == n.line && !n.over.Load() {
		return n
	}
	return n.Context.Value(key)
}

// String keeps a logger that prints the context from reading fields that are changing.
func (n *turn[K, V]) String() string { return "guard.Write" }
