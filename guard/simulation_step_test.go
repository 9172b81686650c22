package guard_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall/guard"
)

// step is one call by one client.
func (s *simulation) step(r *rand.Rand) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(simPick[int](r, 0, 1, 4, 1e6, 1e6, 1e6, 1e6, 1e6))*time.Millisecond)
	defer cancel()
	key := r.IntN(len(s.rows))
	l := s.loaders[key%simLoaders]
	some := []int{key}
	for range r.IntN(5) {
		some = append(some, (key+simLoaders*r.IntN(len(s.rows)))%len(s.rows))
	}
	switch choice := r.IntN(34); {
	case choice < 6:
		read := s.beginRead()
		value, err := l.Get(ctx, key)
		read.check(key, guard.Result[simValue]{Value: value}, err, time.Now())
	case choice < 12:
		read := s.beginRead()
		result, err := l.Lookup(ctx, key)
		read.check(key, result, err, time.Now())
	case choice < 20:
		read := s.beginRead()
		found, err := l.GetMany(ctx, some)
		for _, key := range some {
			value, err := outcomeOf(key, found, err)
			read.check(key, guard.Result[simValue]{Value: value}, err, read.began) // a hit may wait for the batch's misses
		}
	case choice < 23:
		s.write(ctx, r, key)
	case choice < 24:
		s.set(ctx, key)
	case choice < 30:
		s.rows[key].writers.RLock()
		s.commit(key, r.IntN(5) > 0)
		s.rows[key].writers.RUnlock()
		s.invalidate(ctx, r, some)
	case choice < 31:
		s.locked(func() { s.down = r.IntN(2) == 0 })
	case choice < 32:
		s.backend.Degrade(r.IntN(3) == 0)
	case choice < 33:
		_ = l.Pin(ctx, some...) // it warms them; what that loads is judged by the reads
	default:
		l.Unpin(some...)
	}
}

func (s *simulation) write(ctx context.Context, r *rand.Rand, key int) {
	s.rows[key].writers.RLock()
	defer s.rows[key].writers.RUnlock()
	pause, exists, end := simPick(r, 0, 2*time.Millisecond), r.IntN(5) > 0, r.IntN(6)
	version := 0
	defer func() {
		if recovered := recover(); recovered != nil && end != 0 {
			s.failf("Write panicked: %v", recovered)
		}
		s.raise(key, simFloor{version, version, version})
	}()
	_ = s.loaders[key%simLoaders].Write(ctx, key, func(context.Context) error { // whatever it returns, a commit counts
		time.Sleep(pause)
		version = s.commit(key, exists)
		switch time.Sleep(pause); end {
		case 0:
			panic(errDown)
		case 1:
			return errDown
		}
		return nil
	})
}

func (s *simulation) set(ctx context.Context, key int) {
	if !s.rows[key].writers.TryLock() {
		return
	}
	defer s.rows[key].writers.Unlock()
	version := s.commit(key, true)
	_ = s.loaders[key%simLoaders].Set(ctx, key, simValue{key, version, time.Now()}) // a Set that fails invalidates
	s.raise(key, simFloor{version, version, version})
}

// invalidate tells the guard that some[0] has changed, in one of the ways there are, or not at all.
func (s *simulation) invalidate(ctx context.Context, r *rand.Rand, some []int) {
	latest := make([]int, len(s.rows))
	s.locked(func() {
		for key := range latest {
			latest[key] = len(s.rows[key].versions) - 1
		}
	})
	l, kind := s.loaders[some[0]%simLoaders], r.IntN(5)
	var err error
	switch kind {
	case 0:
		err = l.Invalidate(ctx, some...)
	case 1:
		err = l.Clear(ctx)
	case 2:
		err = guard.InvalidateTags(ctx, s.cache, simTag(some[0]))
	case 3:
		err = l.MarkStale(ctx, some...)
	}
	if err != nil {
		s.failf("invalidation %d failed: %v", kind, err)
	}
	for key, version := range latest {
		switch named := slices.Contains(some, key); {
		case kind == 0 && named, kind == 1 && s.loaders[key%simLoaders] == l:
			s.raise(key, simFloor{version, version, version})
		case kind == 2 && simTag(key) == simTag(some[0]) && s.config.Bloom.Keys == nil:
			s.raise(key, simFloor{version, version, version})
		case kind == 2 && simTag(key) == simTag(some[0]):
			s.raise(key, simFloor{value: version, fresh: version})
		case kind == 3 && named:
			s.raise(key, simFloor{fresh: version})
		}
	}
}

// raise records a completed write. A replica may give the old row for one lag, and if the key is invalidated again
// meanwhile, that answer may be cached for another.
func (s *simulation) raise(key int, to simFloor) {
	bind := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		f := &s.rows[key].floor
		*f = simFloor{max(f.absent, to.absent), max(f.value, to.value), max(f.fresh, to.fresh)}
	}
	if s.lag == 0 {
		bind()
	} else {
		time.AfterFunc(2*s.lag, bind)
	}
}

// A simRead is what was promised when a read began.
type simRead struct {
	*simulation
	began  time.Time
	floors []simFloor
}

func (s *simulation) beginRead() simRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	read := simRead{s, time.Now(), make([]simFloor, len(s.rows))}
	for key := range s.rows {
		read.floors[key] = s.rows[key].floor
	}
	return read
}

func simAbsent(err error) bool { return errors.Is(err, guard.ErrNotFound) }

// check judges one key's answer. A value must have been within its lifetime at the time alive.
func (r simRead) check(key int, got guard.Result[simValue], err error, alive time.Time) {
	if took := time.Since(r.began); took > 10*time.Second { // longer than all of a schedule's loads together
		r.failf("a read of key %d took %v", key, took)
	}
	floor := r.floors[key]
	switch {
	case simAbsent(err):
		r.mu.Lock()
		defer r.mu.Unlock()
		if !slices.ContainsFunc(r.rows[key].versions[floor.absent:], func(v simVersion) bool { return !v.exists }) {
			r.failf("key %d is not found, but has existed since version %d was written", key, floor.absent)
		}
	case err != nil:
		if !errors.Is(err, errDown) && !errors.Is(err, guard.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) &&
			!strings.Contains(err.Error(), "panicked: "+errDown.Error()) && !strings.Contains(err.Error(), "Goexit") {
			r.failf("key %d has an error with no cause: %v", key, err)
		}
	case got.Value.key != key:
		r.failf("key %d has the value of key %d", key, got.Value.key)
	case got.Value.version == simFallback:
		if got.Origin != "" && got.Origin != guard.FromFallback {
			r.failf("key %d has a fallback from %s", key, got.Origin)
		}
	default:
		oldest, life := floor.fresh, r.config.TTL
		if r.config.Backup > 0 && (got.Origin == "" || got.Origin == guard.FromBackup) {
			oldest, life = floor.value, life+r.config.Backup
		}
		if got.Value.version < oldest {
			r.failf("key %d has version %d from %q, after version %d was written", key, got.Value.version, got.Origin, oldest)
		}
		if age := alive.Sub(got.Value.given); age >= life {
			r.failf("key %d has a value from %q that is %v old", key, got.Origin, age)
		}
	}
}
