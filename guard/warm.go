package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync"
	"time"
)

// WarmOptions are the settings of one [Loader.Warm].
type WarmOptions struct {
	// Concurrency is the number of loads under way at once. Default half of what the Backend allows, and at most 32.
	Concurrency int
	// Progress is told the totals after each load, on the goroutine that called Warm.
	Progress func(WarmProgress)
}

// WarmProgress is how far a [Loader.Warm] has come.
type WarmProgress struct {
	Done   int64 // keys that are cached, or that the source does not have
	Failed int64
}

const (
	namedFailures = 100
	// roomPause is the wait before a load that found the queue full is tried again.
	roomPause = 100 * time.Millisecond
)

// Warm loads the keys that have no fresh value, with LoadMany if there is one, and returns when all are done. Its loads
// yield to callers' and wait for room in the Backend. Their lifetimes are shortened by up to half, so that the values do
// not expire together. It holds only the keys that are under way, and counts no reads.
//
// A failed load does not stop it; the error then holds a [*BatchError] of the first 100 failed keys. It stops early
// when keys yields an error, ctx ends, the loader closes, or the Backend is degraded or its breaker open.
func (l *Loader[K, V]) Warm(ctx context.Context, keys iter.Seq2[K, error], options WarmOptions) error {
	switch {
	case keys == nil:
		return invalid("keys", "is nil")
	case options.Concurrency < 0:
		return invalid("Concurrency", "must be positive, or zero for the default, not %d", options.Concurrency)
	case l.closed.Load():
		return ErrClosed
	}
	options.Concurrency = min(cmp.Or(options.Concurrency, l.backgroundLoads()), l.window())
	w := warming[K, V]{loader: l, WarmOptions: options, failed: map[K]error{}}
	w.batches, w.results = make(chan []K, l.backgroundLoads()), make(chan warmed[K], l.backgroundLoads())
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.loads.Wait()
	defer close(w.batches)
	defer w.stop(nil)

	unlisted := w.feed(keys)
	for w.underWay > 0 && w.ctx.Err() == nil {
		w.collect()
	}
	if w.ctx.Err() != nil {
		unlisted = cmp.Or(ctx.Err(), context.Cause(w.ctx))
	}
	if w.total.Failed == 0 {
		return unlisted
	}
	return errors.Join(unlisted, fmt.Errorf("seawall: %d keys were not loaded: %w", w.total.Failed, &BatchError[K]{w.failed}))
}

// backgroundLoads is the number of loads that Warm or the pins have under way. It leaves places free for callers.
func (l *Loader[K, V]) backgroundLoads() int { return min(max(1, l.window()/2), 32) }

// keysPerLoad is the most keys that one call of the source takes.
func (l *Loader[K, V]) keysPerLoad() int {
	const unlimited = 10_000
	if l.config.LoadMany == nil {
		return 1
	}
	return cmp.Or(l.config.MaxBatch, unlimited)
}

// A warming is one run of Warm. Only the caller's goroutine changes it.
type warming[K comparable, V any] struct {
	WarmOptions
	loader  *Loader[K, V]
	ctx     context.Context
	stop    context.CancelCauseFunc
	loads   sync.WaitGroup
	batches chan []K
	results chan warmed[K]

	underWay int
	fetchers int
	total    WarmProgress
	failed   map[K]error
}

type warmed[K comparable] struct {
	keys   int
	failed map[K]error
}

// feed starts the loads, and returns the error that keys yielded.
func (w *warming[K, V]) feed(keys iter.Seq2[K, error]) (unlisted error) {
	var batch []K
	for key, err := range keys {
		if err != nil {
			unlisted = fmt.Errorf("seawall: listing the keys to warm: %w", err)
			break
		}
		if batch = append(batch, key); len(batch) == w.loader.keysPerLoad() {
			w.start(batch)
			batch = nil
		}
		if w.ctx.Err() != nil {
			return nil
		}
	}
	if len(batch) > 0 {
		w.start(batch)
	}
	return unlisted
}

func (w *warming[K, V]) start(keys []K) {
	if w.underWay == w.Concurrency && !w.collect() {
		return
	}
	if w.underWay++; w.underWay > w.fetchers {
		w.fetchers++
		w.loads.Go(w.fetch)
	}
	select {
	case w.batches <- keys:
	case <-w.ctx.Done():
	}
}

// fetch loads one batch after another, which spares each the growth of a new goroutine's stack.
func (w *warming[K, V]) fetch() {
	for keys := range w.batches {
		if failed := w.load(keys); w.ctx.Err() == nil {
			select {
			case w.results <- warmed[K]{len(keys), failed}:
			case <-w.ctx.Done():
			}
		}
	}
}

// collect waits for one load, and reports false if the run has stopped instead.
func (w *warming[K, V]) collect() bool {
	select {
	case <-w.ctx.Done():
		return false
	case r := <-w.results:
		w.underWay--
		w.total.Done += int64(r.keys - len(r.failed))
		w.total.Failed += int64(len(r.failed))
		for key, err := range r.failed {
			if len(w.failed) < namedFailures {
				w.failed[key] = err
			}
		}
		if w.Progress != nil {
			w.Progress(w.total)
		}
		return true
	}
}

// load fetches keys until none is left that only lacked room, and returns the failures.
func (w *warming[K, V]) load(keys []K) (failed map[K]error) {
	for {
		batch, ok := errors.AsType[*BatchError[K]](w.loader.fetch(w.ctx, keys, fetchOptions{spread: true}))
		if !ok {
			return failed
		}
		maps.Copy(batch.Failed, failed)
		keys, failed = nil, batch.Failed
		for key, err := range failed {
			switch {
			case errors.Is(err, errOverload):
				keys = append(keys, key)
				delete(failed, key)
			case errors.Is(err, errOpen), errors.Is(err, errDegraded), errors.Is(err, ErrClosed):
				w.stop(err)
			}
		}
		if len(keys) == 0 || !w.pause() {
			return failed
		}
	}
}

func (w *warming[K, V]) pause() bool {
	over, timer := w.loader.after(roomPause)
	defer timer.Stop()
	select {
	case <-over:
		return true
	case <-w.loader.backend.closing:
		w.stop(ErrClosed)
	case <-w.ctx.Done():
	}
	return false
}
