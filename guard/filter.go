package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/seawall/seawall/bloom"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

const (
	// probesPerSecond rejected keys are loaded all the same, to find rows that were inserted behind the filter's back.
	probesPerSecond = 10
	// clearPause keeps a run of Clears from scanning the source without a break.
	clearPause = time.Second
)

// A filter keeps a loader's bloom filter built. A nil *filter lets every key through.
type filter[K comparable] struct {
	store     *store.Store
	name      string
	config    Bloom[K]
	keys      *bloom.Filter[K]
	probes    *rate.Limiter
	spentAt   atomic.Int64 // when probes last had no token; a flood need not ask it again within that millisecond
	trusted   atomic.Bool  // a build that began after the last Clear has ended well
	suspended atomic.Bool  // other instances' additions may not arrive

	scans  context.Context
	cancel context.CancelFunc
	builds sync.WaitGroup
	tried  chan struct{} // closed when the first build has ended

	mu       sync.Mutex
	writing  map[K]int // keys inside Write, whose rows a scan may not see yet
	timer    expire.Timer
	building bool
	outdated bool // there was a Clear since the last build began
	failures int
	built    bool
	err      error // of the last build
}

// Ready waits for the bloom filter's first build. Until a build has succeeded it returns the last one's error; the
// loader works meanwhile, with an open filter, and keeps trying. Without a filter it returns at once.
func (l *Loader[K, V]) Ready(ctx context.Context) error {
	var err error
	if l.filter != nil {
		err = l.filter.ready(ctx)
	}
	if l.closed.Load() {
		return ErrClosed
	}
	return err
}

func newFilter[K comparable](s *store.Store, name string, config Bloom[K]) (*filter[K], error) {
	keys, err := bloom.New[K](bloom.Options{})
	if err != nil {
		return nil, err
	}
	f := &filter[K]{
		store:   s,
		name:    name,
		config:  config,
		keys:    keys,
		probes:  rate.NewLimiter(probesPerSecond, probesPerSecond),
		tried:   make(chan struct{}),
		writing: map[K]int{},
	}
	f.spentAt.Store(store.Never)
	f.scans, f.cancel = context.WithCancel(context.Background())
	return f, nil
}

func (f *filter[K]) ready(ctx context.Context) error {
	select {
	case <-f.tried:
	case <-f.scans.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.built {
		return nil
	}
	return f.err
}

func (f *filter[K]) rejects(key K, now int64) bool {
	return f != nil && f.trusted.Load() && !f.suspended.Load() && !f.keys.MayContain(key) && !f.probe(now)
}

// probe reports whether a rejected key is loaded all the same.
func (f *filter[K]) probe(now int64) bool {
	if f.spentAt.Load() == now {
		return false
	}
	allowed := f.probes.AllowN(time.UnixMilli(now), 1)
	if !allowed {
		f.spentAt.Store(now)
	}
	return allowed
}

// add lets a key through from now on, also after a build that is under way.
func (f *filter[K]) add(key K) {
	if f != nil {
		f.keys.Add(key)
	}
}

// learn adds a key that a load has found.
func (f *filter[K]) learn(key K) {
	if f != nil && !f.keys.MayContain(key) {
		f.keys.Add(key)
	}
}

// hold adds a key whose row may not be committed yet, and keeps it in every build that begins before drop.
func (f *filter[K]) hold(key K) {
	if f == nil {
		return
	}
	f.mu.Lock()
	f.writing[key]++
	f.mu.Unlock()
	f.keys.Add(key)
}

func (f *filter[K]) drop(key K) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.writing[key]--; f.writing[key] == 0 {
		delete(f.writing, key)
	}
}

func (f *filter[K]) suspend(on bool) {
	if f != nil {
		f.suspended.Store(on)
	}
}

// distrust opens the filter until a new build has ended.
func (f *filter[K]) distrust() {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outdated = true
	if f.trusted.Swap(false) && !f.building {
		f.schedule(clearPause)
	}
}

// build starts a build, unless one is under way.
func (f *filter[K]) build() {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.building || f.scans.Err() != nil {
		return
	}
	f.building, f.outdated = true, false
	f.store.Work().Go(&f.builds, func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = crashError("Bloom.Keys", recover())
			}
			f.finish(err)
		}()
		err = f.keys.Rebuild(f.scans, f.scan)
		returned = true
	})
}

// scan calls Keys only once the rebuild records additions, so a row that the query misses is added or held.
func (f *filter[K]) scan(yield func(K, error) bool) {
	f.mu.Lock()
	held := slices.Collect(maps.Keys(f.writing))
	f.mu.Unlock()
	for _, key := range held {
		if !yield(key, nil) {
			return
		}
	}
	f.config.Keys(f.scans)(yield)
}

func (f *filter[K]) finish(err error) {
	if err != nil && f.scans.Err() == nil {
		err = fmt.Errorf("seawall: building the bloom filter: %w", err)
		f.store.Logger().Warn("seawall: a bloom filter was not built", "loader", f.name, "error", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.built && f.err == nil {
		close(f.tried)
	}
	f.building, f.err = false, err
	if err != nil {
		f.schedule(backOff(f.failures))
		f.failures++
		return
	}
	f.built, f.failures = true, 0
	f.trusted.Store(!f.outdated)
	if f.outdated {
		f.schedule(clearPause)
	} else {
		f.schedule(expire.Jitter(f.config.Rebuild, 0.1))
	}
}

// schedule replaces the next build by one after wait, or by none if that is zero. The filter is locked.
func (f *filter[K]) schedule(wait time.Duration) {
	if f.timer != nil {
		f.timer.Stop()
	}
	if wait > 0 && f.scans.Err() == nil {
		f.timer = f.store.Clock().AfterFunc(wait, f.build)
	}
}

func (f *filter[K]) close() {
	if f == nil {
		return
	}
	f.mu.Lock()
	f.cancel()
	f.schedule(0)
	f.mu.Unlock()
	f.builds.Wait()
}
