package guard

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// turns runs the Writes of each key one after the other, in the order in which they came.
type turns[K comparable] struct {
	mu    sync.Mutex
	lines map[K]*line // of the keys that have a Write
}

type line struct {
	gate    *semaphore.Weighted
	members int // under the lock of the turns
}

// A turnKey is the key of a context value: an *atomic.Bool that is true while the context has the line's turn.
type turnKey struct{ line *line }

// take waits for the key's turn. The context that it returns is how a nested Write is recognised.
func (t *turns[K]) take(ctx context.Context, key K) (_ context.Context, done func(), err error) {
	ln := t.enter(key)
	if held, ok := ctx.Value(turnKey{ln}).(*atomic.Bool); ok && held.Load() {
		err = errNestedWrite
	} else {
		err = ln.gate.Acquire(ctx, 1)
	}
	if err != nil {
		t.exit(key, ln)
		return nil, nil, err
	}
	held := new(atomic.Bool)
	held.Store(true)
	return context.WithValue(ctx, turnKey{ln}, held), func() {
		held.Store(false)
		ln.gate.Release(1)
		t.exit(key, ln)
	}, nil
}

func (t *turns[K]) enter(key K) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	ln := t.lines[key]
	if ln == nil {
		if t.lines == nil {
			t.lines = map[K]*line{}
		}
		ln = &line{gate: semaphore.NewWeighted(1)}
		t.lines[key] = ln
	}
	ln.members++
	return ln
}

func (t *turns[K]) exit(key K, ln *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ln.members--; ln.members == 0 {
		delete(t.lines, key)
	}
}
