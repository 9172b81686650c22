package guard

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// BatchError is the error of a read of several keys of which some failed. [errors.Is] and [errors.As] look at every cause.
type BatchError[K comparable] struct {
	Failed map[K]error
}

// Error gives the number of keys that failed, and three of them with their causes.
func (e *BatchError[K]) Error() string {
	const named = 3
	parts := []string{fmt.Sprintf("seawall: %d of the keys failed", len(e.Failed))}
	for key, err := range e.Failed {
		if len(parts) > named {
			parts = append(parts, "...")
			break
		}
		parts = append(parts, fmt.Sprintf("%v: %v", key, err))
	}
	return strings.Join(parts, "; ")
}

// Unwrap returns the causes, one for each key.
func (e *BatchError[K]) Unwrap() []error { return slices.Collect(maps.Values(e.Failed)) }

// GetMany is [Loader.Get] for several keys, which may repeat. What it lacks it loads with LoadMany if there is one, and
// it shares the load of each key with all other reads. Keys that the source lacks are left out of the map. So are keys
// that failed; then the error is a [*BatchError] and the map still has the others.
//
// It keeps no more loads under way than the Backend runs at once, so any number of keys fits the queue.
func (l *Loader[K, V]) GetMany(ctx context.Context, keys []K) (map[K]V, error) {
	b := batchRead[K, V]{reading: l.newReading(ctx, l.store.Now()), found: make(map[K]V, len(keys))}
	b.scouting = l.sharing != nil && l.config.LoadMany == nil
	err := b.run(func(yield func(uint64, K) bool) {
		for _, key := range keys {
			if _, ok := b.found[key]; ok || b.seen[key] {
				continue
			}
			hash, e := l.values.Lookup(key)
			now := l.store.Now()
			if hit, err := l.peek(key, e, now); hit {
				b.found[key] = l.answer(ctx, e, now).Value
			} else if b.see(key); err != nil {
				b.record(key, *new(V), err)
			} else if !yield(hash, key) {
				return
			}
		}
	})
	return b.found, err
}

type fetchOptions struct {
	force  bool // reload fresh values and remembered not-founds too
	spread bool // draw each lifetime from a wide range
}

// fetch loads the keys that are missing or due, in batches and at background priority, and waits for them. It counts
// no reads. The error is a *BatchError, for which no backup or fallback stands in.
func (l *Loader[K, V]) fetch(ctx context.Context, keys []K, options fetchOptions) error {
	b := batchRead[K, V]{reading: l.newReading(ctx, l.store.Now())}
	b.fetching, b.uncounted, b.fetchOptions = true, true, options
	return b.run(func(yield func(uint64, K) bool) {
		for _, key := range keys {
			if b.seen[key] || l.malformed(key) {
				continue
			}
			if len(keys) > 1 {
				b.see(key)
			}
			if !yield(l.values.Hash(key), key) {
				return
			}
		}
	})
}

// A batchRead is a reading of many keys.
type batchRead[K comparable, V any] struct {
	reading[K, V]
	found   map[K]V // nil when fetching
	failed  map[K]error
	seen    map[K]bool // the keys that were not hits
	waiting []pending[K, V]
	calls   int // of those in waiting, the ones that count
	again   []K
}

type pending[K comparable, V any] struct {
	ticket[K, V]
	counts bool // it is the first ticket for a call of this read's making
}

func (b *batchRead[K, V]) see(key K) {
	if b.seen == nil {
		b.seen = map[K]bool{}
	}
	b.seen[key] = true
}

func (b *batchRead[K, V]) record(key K, value V, err error) {
	switch {
	case err == nil && !b.fetching:
		b.found[key] = value
	case err == nil, isAbsent(err):
	case b.failed == nil:
		b.failed = map[K]error{key: err}
	default:
		b.failed[key] = err
	}
}

// run claims the keys, given with their hashes, and waits for all answers.
func (b *batchRead[K, V]) run(keys iter.Seq2[uint64, K]) error {
	defer b.flush() // others may have joined the batch, and a user's function may panic
	b.many = true
	window := b.loader.window()
	add := func(hash uint64, key K) bool {
		t := b.claim(hash, key, false)
		if t.flight == nil {
			b.settle(key, t)
			return true
		}
		p := pending[K, V]{t, t.launched && t.flight == &t.flight.call.first}
		if b.waiting = append(b.waiting, p); p.counts {
			b.calls++
		}
		for b.calls > window || b.calls == window && b.batch == nil {
			b.next()
		}
		return true
	}
	for keys(add); len(b.waiting) > 0 || len(b.again) > 0; {
		for len(b.waiting) > 0 {
			b.next()
		}
		again := b.again
		b.again, b.uncounted, b.scouting = nil, true, false
		for _, key := range again {
			add(b.loader.values.Hash(key), key)
		}
	}
	if b.failed == nil {
		return nil
	}
	return &BatchError[K]{b.failed}
}

// next waits for the oldest ticket.
func (b *batchRead[K, V]) next() {
	b.flush()
	p := b.waiting[0]
	if b.waiting = b.waiting[1:]; p.counts {
		b.calls--
	}
	b.settle(p.flight.key, p.ticket)
}

func (b *batchRead[K, V]) settle(key K, t ticket[K, V]) {
	var (
		result Result[V]
		done   bool
		err    error
	)
	if b.fetching {
		done, err = b.outcome(&t)
	} else {
		done, err = b.redeem(&t, &result)
	}
	if t.discard(); done {
		b.record(key, result.Value, err)
	} else {
		b.again = append(b.again, key)
	}
}

// outcome is redeem for a fetch, which wants no value.
func (b *batchRead[K, V]) outcome(t *ticket[K, V]) (done bool, err error) {
	if b.depend(t); t.flight == nil {
		return true, t.err
	}
	if _, err = b.await(t); err != nil {
		return true, err
	}
	switch f, c := t.flight, t.flight.call; {
	case f.uncached:
		err = errUncached
	case f.fate != withCall:
	case c.timedOut && (!c.started || c.late):
		err = errOverload
	default:
		err = c.err
	}
	return t.flight.fate != putOff, err
}

// window is the number of calls that one read has under way. It is half of what the backend can hold, because a call's
// place is freed a moment after its callers have their answer, and few enough to get their turns within Timeout.
func (l *Loader[K, V]) window() int {
	b := &l.backend.config
	window := min(b.Concurrency, max(b.Concurrency, b.Queue)/2)
	if b.Rate > 0 {
		window = min(window, b.Queue/2)
		if l.config.Timeout > 0 {
			window = int(min(float64(window), b.Rate*l.config.Timeout.Seconds()/4))
		}
	}
	return max(1, window)
}
