// Package store is what the keyspace, the maps and the loaders of one cache have in common: sharded tables, their
// locks, the limits on keys and memory, eviction and the expiry sweep.
//
// A Store has one Space per namespace, and a Space has Shards. Every change happens under a shard's lock through
// Insert, Replace, Remove, Resize or SetDeadline, which keep the table, the eviction queue, the expiry index and the
// accounts in step. A write is admitted first and makes room after: see Shard.Admit and Shard.Release.
package store

import (
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/evict/queue"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/tick"
)

const (
	// Never is the deadline of an entry without a TTL.
	Never = due.Never
	// MaxSize is the most bytes that a key or a value can have.
	MaxSize = 512 << 20
)

// Millis returns a positive TTL in whole milliseconds, at least one.
func Millis(d time.Duration) int64 { return max(1, d.Milliseconds()) }

// TimeLeft returns the time from now to a later deadline: 0 for Never, and at most what a Duration can hold.
func TimeLeft(now, deadline int64) time.Duration {
	if deadline == Never {
		return 0
	}
	return time.Duration(min(uint64(deadline-now), uint64(Never/int64(time.Millisecond)))) * time.Millisecond
}

// CheckSize refuses a key or value, as what says, of more than MaxSize bytes.
func CheckSize(what string, size int64) error {
	if size > MaxSize {
		return tooLarge(what, size)
	}
	return nil
}

func tooLarge(what string, size int64) error {
	return fmt.Errorf("%w: the %s has %d bytes, and the limit is 512 MiB", errs.ErrTooLarge, what, size)
}

// Config is a store's settings, already checked.
type Config struct {
	Limits Usage // a zero field is no limit
	Policy evict.Policy
	Clock  expire.Clock
	Logger *slog.Logger
}

// Store is the shared part of one cache.
type Store struct {
	tick.Source
	config  Config
	limited bool
	procs   int // GOMAXPROCS at the start, so that spaces that are alike have as many shards
	tracker *queue.Tracker
	alarm   *due.Alarm
	journal Journal
	work    *Work
	paused  atomic.Bool              // a log is being replayed
	spaces  atomic.Pointer[[]*Space] // replaced under mu, never changed

	// The accounts are kept only for what is limited.
	_     [64]byte
	used  account // entries and indexes
	index atomic.Int64
	_     [64]byte
	fixed account // entries that eviction may not take
	_     [64]byte

	holders atomic.Int32 // calls of RunHolding under way

	attached sync.Map // by the type of the value
	payloads sync.Pool

	background background

	mu       sync.Mutex
	closing  bool
	retired  Stats // the counters of the spaces that were closed
	closers  map[*func()]struct{}
	closed   sync.Once
	closeErr error
}

// New returns an empty store.
func New(config Config) *Store {
	s := &Store{
		config:  config,
		limited: config.Limits != Usage{},
		procs:   runtime.GOMAXPROCS(0),
		tracker: queue.NewTracker(config.Policy),
		closers: map[*func()]struct{}{},
	}
	s.Init(config.Clock)
	s.alarm = due.NewAlarm(config.Clock, s.Now, s.sweep)
	s.spaces.Store(new([]*Space))
	return s
}

// Clock returns the clock that the store follows.
func (s *Store) Clock() expire.Clock { return s.config.Clock }

// Logger returns the user's logger.
func (s *Store) Logger() *slog.Logger { return s.config.Logger }

// Policy returns the cache's eviction policy.
func (s *Store) Policy() evict.Policy { return s.config.Policy }

// Limits returns the cache's limits; a zero field is no limit.
func (s *Store) Limits() Usage { return s.config.Limits }

// Spaces returns the open namespaces. The caller must not change the slice.
func (s *Store) Spaces() []*Space { return *s.spaces.Load() }

// Attached returns the store's one T, which build makes. It is how a package above keeps state for each cache.
func Attached[T any](s *Store, build func() *T) *T {
	value, ok := s.attached.Load((*T)(nil))
	if !ok {
		value, _ = s.attached.LoadOrStore((*T)(nil), build())
	}
	return value.(*T)
}

// Closing reports whether Close has begun.
func (s *Store) Closing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}

// OnClose makes Close run f before it drops the data, unless cancel is called first.
func (s *Store) OnClose(f func()) (cancel func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return nil, errs.ErrClosed
	}
	s.closers[&f] = struct{}{}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.closers, &f)
	}, nil
}

// Close stops all background work and drops the data. Every caller returns once that is done.
func (s *Store) Close() error {
	if err := s.CheckNotHolding(); err != nil {
		return err
	}
	s.closed.Do(func() {
		s.mu.Lock()
		s.closing = true
		closers := slices.Collect(maps.Keys(s.closers))
		s.mu.Unlock()
		for _, f := range closers {
			(*f)()
		}
		if s.journal != nil {
			s.closeErr = s.journal.Close()
		}
		for _, sp := range s.Spaces() {
			sp.Close()
		}
		s.alarm.Stop()
	})
	return s.closeErr
}
