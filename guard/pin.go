package guard

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// Pin loads the keys as [Loader.Warm] does, and keeps them loaded until [Loader.Unpin]: each is reloaded before its
// lifetime ends and after an invalidation, whether or not it is read, and a failed load is retried with a back-off.
// Their values are never evicted. They count towards the cache's limits but not towards MaxEntries, and still expire
// while the source is down.
//
// If Valid rejects a key, none is pinned. After any other error the keys are pinned all the same.
func (l *Loader[K, V]) Pin(ctx context.Context, keys ...K) error {
	if slices.ContainsFunc(keys, l.malformed) {
		return invalid("keys", "Valid rejects one")
	}
	added, err := l.pins.add(keys)
	defer l.pins.begin(added)
	if err != nil {
		return err
	}
	return l.Warm(ctx, func(yield func(K, error) bool) {
		slices.Values(keys)(func(key K) bool { return yield(key, nil) })
	}, WarmOptions{})
}

// Unpin makes the keys ordinary again, and keeps their values. Pins are not counted: one Unpin undoes any number of Pins.
func (l *Loader[K, V]) Unpin(keys ...K) {
	p := &l.pins
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range keys {
		if k := p.keys[key]; k != nil {
			p.unschedule(k)
			delete(p.keys, key)
			_ = l.values.SetPinned(key, false) // fails only when the table is closed
		}
	}
	p.some.Store(len(p.keys) > 0)
}

// A pin waits in an appointment, or else is busy: ready, or being loaded.
type pin[K comparable] struct {
	key      K
	waits    *appointment[K]
	changed  bool // it was invalidated or set while busy
	failures int
}

// An appointment is the pins that are due at one time, so that they share a timer and a batch.
type appointment[K comparable] struct {
	at    int64
	timer expire.Timer
	pins  map[*pin[K]]struct{}
}

// pins keeps a loader's pinned keys loaded. It has goroutines only while loads are under way.
type pins[K comparable, V any] struct {
	loader *Loader[K, V]
	some   atomic.Bool

	mu       sync.Mutex // is taken with no stripe locked, and comes before the store's locks
	keys     map[K]*pin[K]
	calendar map[int64]*appointment[K]
	ready    []*pin[K]
	keepers  int
	kept     sync.WaitGroup
}

// add returns the pins that are new. They are busy until begin.
func (p *pins[K, V]) add(keys []K) (added []*pin[K], _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loader.closed.Load() {
		return nil, ErrClosed
	}
	if p.keys == nil {
		p.keys, p.calendar = map[K]*pin[K]{}, map[int64]*appointment[K]{}
	}
	for _, key := range keys {
		if p.keys[key] != nil {
			continue
		}
		if err := p.loader.values.SetPinned(key, true); err != nil {
			return added, err
		}
		p.keys[key] = &pin[K]{key: key}
		p.some.Store(true)
		added = append(added, p.keys[key])
	}
	return added, nil
}

func (p *pins[K, V]) begin(added []*pin[K]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan(added)
	p.hire()
}

// dueAt returns when the key should be loaded, which is no later than now if nothing is cached for it.
func (p *pins[K, V]) dueAt(key K, now int64) int64 {
	l := p.loader
	if e := l.values.Find(l.values.Hash(key), key); e != nil {
		it := &e.Value
		life := it.due - it.born
		if l.config.Refresh == 0 {
			life -= life / 5
		}
		// Early by up to an eighth, to a time that other pins have too.
		return (it.born + life) &^ (1<<bits.Len64(uint64(max(0, life)/16)) - 1)
	}
	if m := l.marker(key, now); m != nil {
		return m.Deadline()
	}
	return now
}

// plan decides what follows the loads of busy pins.
func (p *pins[K, V]) plan(loaded []*pin[K]) {
	const grain = 128 // milliseconds, so that retries share batches too
	now := p.loader.store.Now()
	for _, k := range loaded {
		switch at := p.dueAt(k.key, now); {
		case p.keys[k.key] != k:
		case at > now:
			k.failures = 0
			p.schedule(k, at, now)
		case k.changed:
			p.ready = append(p.ready, k)
		default:
			p.schedule(k, (now+backOff(k.failures).Milliseconds())&^(grain-1), now)
			k.failures++
		}
	}
}

func (p *pins[K, V]) schedule(k *pin[K], at, now int64) {
	a := p.calendar[at]
	if a == nil {
		a = &appointment[K]{at: at, pins: map[*pin[K]]struct{}{}}
		a.timer = p.loader.store.Clock().AfterFunc(store.TimeLeft(now, at), func() { p.ring(a) })
		p.calendar[at] = a
	}
	k.waits, a.pins[k] = a, struct{}{}
}

// unschedule reports whether the pin was waiting.
func (p *pins[K, V]) unschedule(k *pin[K]) bool {
	a := k.waits
	if a == nil {
		return false
	}
	k.waits = nil
	if delete(a.pins, k); len(a.pins) == 0 {
		a.timer.Stop()
		delete(p.calendar, a.at)
	}
	return true
}

func (p *pins[K, V]) ring(a *appointment[K]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k := range a.pins {
		p.rouse(k)
	}
	p.hire()
}

// review is told, after the change, of a key that was invalidated or set.
func (p *pins[K, V]) review(key K) {
	if !p.some.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if k := p.keys[key]; k != nil {
		p.rouse(k)
		p.hire()
	}
}

func (p *pins[K, V]) reviewAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.keys {
		p.rouse(k)
	}
	p.hire()
}

func (p *pins[K, V]) rouse(k *pin[K]) {
	if k.changed = !p.unschedule(k); !k.changed {
		p.ready = append(p.ready, k)
	}
}

// hire starts loads for the ready pins, as far as the limit allows.
func (p *pins[K, V]) hire() {
	l := p.loader
	for len(p.ready) > 0 && p.keepers < l.backgroundLoads() && !l.closed.Load() {
		batch, keys := p.take()
		if len(batch) == 0 {
			return
		}
		p.keepers++
		l.store.Work().Go(&p.kept, func() {
			_ = l.fetch(context.Background(), keys, fetchOptions{force: true}) // plan sees what came of it
			p.mu.Lock()
			defer p.mu.Unlock()
			p.keepers--
			p.plan(batch)
			p.hire()
		})
	}
}

// take returns ready pins for one load, with their keys. It puts off those that a Set or a read has renewed.
func (p *pins[K, V]) take() (batch []*pin[K], keys []K) {
	now := p.loader.store.Now()
	for len(p.ready) > 0 && len(batch) < p.loader.keysPerLoad() {
		k := p.ready[0]
		p.ready[0], p.ready, k.changed = nil, p.ready[1:], false
		switch at := p.dueAt(k.key, now); {
		case p.keys[k.key] != k:
		case at > now:
			p.schedule(k, at, now)
		default:
			batch, keys = append(batch, k), append(keys, k.key)
		}
	}
	return batch, keys
}

// close follows the end of the loader's flights.
func (p *pins[K, V]) close() {
	defer p.kept.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.keys {
		p.unschedule(k)
	}
	p.keys, p.ready = nil, nil
}
