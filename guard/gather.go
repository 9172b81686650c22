package guard

import (
	"sync"

	"github.com/seawall/seawall/expire"
)

// A gatherer collects the flights of single reads for BatchWait. It has a hold on the batch that it is filling.
type gatherer[K comparable, V any] struct {
	mu    sync.Mutex // comes after a stripe's lock
	batch *call[K, V]
	timer expire.Timer
}

// gather launches a flight in the batch that is being gathered, with the key's stripe locked.
func (r *reading[K, V]) gather(hash uint64, key K, now int64, in interest) *flight[K, V] {
	l, g := r.loader, &r.loader.gatherer
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.batch == nil {
		c := l.newCall(now, true)
		c.holds++
		g.batch, r.ready = c, c
		g.timer = l.store.Clock().AfterFunc(l.config.BatchWait, func() { g.flush(c) })
	}
	f := g.batch.launch(hash, key, in)
	if g.batch.size == l.config.MaxBatch {
		r.full = g.take()
	}
	return f
}

func (g *gatherer[K, V]) take() *call[K, V] {
	c := g.batch
	g.timer.Stop()
	g.batch, g.timer = nil, nil
	return c
}

// flush sends off the batch that is being filled, if it is only or if only is nil.
func (g *gatherer[K, V]) flush(only *call[K, V]) {
	var c *call[K, V]
	g.mu.Lock()
	if g.batch != nil && (only == nil || only == g.batch) {
		c = g.take()
	}
	g.mu.Unlock()
	if c != nil {
		c.release()
	}
}
