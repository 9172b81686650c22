// Package feed carries what happens under a cache's locks to a user's goroutine: a bounded queue whose sender never
// waits, and the listener that fills one with a namespace's events. It starts no goroutine.
package feed

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Backlog is how much a queue may hold. A zero field is the default.
type Backlog struct {
	Count int
	Bytes int64
}

const (
	defaultCount = 1 << 20
	defaultBytes = 64 << 20
	chunkLen     = 64
)

var errWaitsInTx = fmt.Errorf("%w: a transaction's function must not wait for a message or an event", errs.ErrReentrant)

// A chunk is a link of the queue, which so grows without copying and shrinks as it is read.
type chunk[T any] struct {
	items [chunkLen]T
	sizes [chunkLen]int64
	next  *chunk[T]
}

// Queue keeps items in order for any number of senders and receivers. Its lock is taken after any other.
type Queue[T any] struct {
	store *store.Store
	limit Backlog
	ready chan struct{} // has a token if a waiting receiver should look again

	mu         sync.Mutex
	head, tail *chunk[T]
	first      int // the oldest item's place in head
	held       Backlog
	err        error // why it takes no more
	unregister func()
}

// New returns a queue that ends with ErrClosed when s closes.
func New[T any](s *store.Store, limit Backlog) (*Queue[T], error) {
	if limit.Count < 0 || limit.Bytes < 0 {
		return nil, fmt.Errorf("%w: Backlog %+v is negative; use 0 for the default", errs.ErrInvalid, limit)
	}
	q := &Queue[T]{
		store: s,
		limit: Backlog{cmp.Or(limit.Count, defaultCount), cmp.Or(limit.Bytes, defaultBytes)},
		ready: make(chan struct{}, 1),
	}
	q.mu.Lock() // the store may close at once
	defer q.mu.Unlock()
	var err error
	if q.unregister, err = s.OnClose(func() { q.End(errs.ErrClosed) }); err != nil {
		return nil, err
	}
	return q, nil
}

// Push adds an item that takes size bytes, and reports whether the queue is still open. An item past the backlog ends
// it with ErrBacklog. An empty queue takes any size, since its receiver is not behind.
func (q *Queue[T]) Push(item T, size int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err == nil && q.held.Count > 0 && (q.held.Count == q.limit.Count || size > q.limit.Bytes-q.held.Bytes) {
		q.end(fmt.Errorf("%w: its Backlog is %d items or %d bytes; receive sooner or raise it", errs.ErrBacklog, q.limit.Count, q.limit.Bytes))
	}
	if q.err != nil {
		return false
	}
	at := (q.first + q.held.Count) % chunkLen
	if q.head == nil {
		q.head = new(chunk[T])
		q.tail = q.head
	} else if at == 0 && q.held.Count > 0 {
		q.tail.next = new(chunk[T])
		q.tail = q.tail.next
	}
	q.tail.items[at], q.tail.sizes[at] = item, size
	q.held = Backlog{q.held.Count + 1, q.held.Bytes + size}
	q.signal()
	return true
}

func (q *Queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// End makes err the answer once what is queued has been received. Only the first cause counts.
func (q *Queue[T]) End(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.end(err)
}

func (q *Queue[T]) end(err error) {
	if q.err == nil {
		q.err = err
		q.unregister()
		q.signal()
	}
}

// Close drops what is queued and ends the queue with ErrClosed.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.head, q.tail, q.first, q.held = nil, nil, 0, Backlog{}
	q.end(errs.ErrClosed)
}

// Err returns why the queue has ended, or nil.
func (q *Queue[T]) Err() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.err
}

// Len returns the number of items queued.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.held.Count
}

// Receive waits for the oldest item. With an error it has taken nothing.
func (q *Queue[T]) Receive(ctx context.Context) (item T, err error) {
	if err := ctx.Err(); err != nil {
		return item, err
	}
	for {
		item, ok, err := q.pop()
		if ok || err != nil {
			return item, err
		}
		if q.store.InHolding() {
			return item, errWaitsInTx
		}
		select {
		case <-q.ready:
		case <-ctx.Done():
			return item, ctx.Err()
		}
	}
}

func (q *Queue[T]) pop() (item T, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if ok = q.held.Count > 0; ok {
		item, q.head.items[q.first] = q.head.items[q.first], item
		q.held = Backlog{q.held.Count - 1, q.held.Bytes - q.head.sizes[q.first]}
		if q.first++; q.held.Count == 0 {
			q.first = 0
		} else if q.first == chunkLen {
			q.head, q.first = q.head.next, 0
		}
	} else {
		err = q.err
	}
	if q.held.Count > 0 || q.err != nil {
		q.signal() // this receiver may have used up the token that another needs
	}
	return item, ok, err
}

// All yields what receive returns, up to and with its first error.
func All[T any](ctx context.Context, receive func(context.Context) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			if item, err := receive(ctx); !yield(item, err) || err != nil {
				return
			}
		}
	}
}
