package remote_test

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/seawalltest"
)

type rowConfig = guard.Config[int, int]

const defaultLease = 2 * time.Second

var errSourceDown = errors.New("the source is down")

// A sandbox is a server and a source in fake time. Time passes only while everything waits, so a call that takes none has
// waited for no lease, and after synctest.Wait every instance has heard of every invalidation.
type sandbox struct {
	*testing.T
	table
	ctx    context.Context
	server *seawalltest.Cache
	admin  *redis.Client

	delay   atomic.Int64 // of each load, after it has read its rows
	failure atomic.Pointer[error]
	gate    atomic.Pointer[chan struct{}] // holds the next load, after it has read its rows
}

// inSandbox runs a test with version 1 of the ids from 1 to 100. It fails if a goroutine is left.
func inSandbox(t *testing.T, test func(s *sandbox)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Second) }) // for go-redis's retries
		s := &sandbox{T: t, ctx: t.Context(), server: seawalltest.New(t)}
		s.admin = s.client()
		for _, id := range upTo(100) {
			s.put(id, 1)
		}
		test(s)
	})
}

func inSandboxes[C any](t *testing.T, cases map[string]C, test func(s *sandbox, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { inSandbox(t, func(s *sandbox) { test(s, c) }) })
	}
}

func upTo(last int) (ids []int) {
	for id := 1; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

func (s *sandbox) client() *redis.Client { return bubbleLockClient(s.T, s.server) }

func (s *sandbox) newTier() *remote.Tier { return lockTier(s.T, s.client(), 0) }

func (s *sandbox) newCache(options seawall.Options) *seawall.Cache {
	options.Logger = slog.New(slog.DiscardHandler)
	return cachetest.Open(s, options)
}

// fill gives a loader the source, a name, a TTL and exact lifetimes, unless it has its own.
func (s *sandbox) fill(config rowConfig) rowConfig {
	if config.Load == nil && config.LoadMany == nil {
		config.Load = s.loadOne
	}
	if config.Name == "" {
		config.Name = "row"
	}
	if config.TTL == 0 {
		config.TTL = time.Hour
	}
	config.Jitter = guard.Off
	return config
}

func (s *sandbox) join(config rowConfig) instance { return s.joinWith(s.client(), config) }

func (s *sandbox) joinWith(client *redis.Client, config rowConfig) instance {
	defer synctest.Wait()
	return newInstance(s.T, client, remote.Options{}, s.fill(config))
}

func (s *sandbox) joinOn(cache *seawall.Cache, tier *remote.Tier, config rowConfig) instance {
	defer synctest.Wait()
	config.Shared = tier
	return instance{cachetest.Must(guard.New(cache, s.fill(config))), cache, tier}
}

func (s *sandbox) pair(config rowConfig) (a, b instance) { return s.join(config), s.join(config) }

// loadRows counts one load for each id.
func (s *sandbox) loadRows(ctx context.Context, ids []int) (map[int]int, error) {
	rows, _ := s.loadMany(ctx, ids)
	if gate := s.gate.Swap(nil); gate != nil {
		select {
		case <-*gate:
		case <-ctx.Done():
		}
	}
	select {
	case <-time.After(time.Duration(s.delay.Load())):
	case <-ctx.Done():
	}
	if failure := s.failure.Load(); failure != nil {
		return nil, *failure
	}
	return rows, ctx.Err()
}

func (s *sandbox) loadOne(ctx context.Context, id int) (int, error) {
	rows, err := s.loadRows(ctx, []int{id})
	if err == nil && len(rows) == 0 {
		err = guard.ErrNotFound
	}
	return rows[id], err
}

func (s *sandbox) slowBy(d time.Duration) { s.delay.Store(int64(d)) }

func (s *sandbox) failWith(err error) { s.failure.Store(&err) }

// hold starts a read whose load has its row but does not return until finish.
func (s *sandbox) hold(in instance, id int) (finish func() (int, error)) {
	var (
		gate    = make(chan struct{})
		reading sync.WaitGroup
		version int
		err     error
	)
	s.gate.Store(&gate)
	reading.Go(func() { version, err = in.Get(s.ctx, id) })
	synctest.Wait()
	return func() (int, error) {
		defer synctest.Wait()
		close(gate)
		reading.Wait()
		return version, err
	}
}

// reads asserts an answer, and that it takes no time. Version 0 is a not-found.
func (s *sandbox) reads(in instance, id, version int, origin guard.Origin) {
	s.Helper()
	s.readsAfter(0, in, id, version, origin)
}

func (s *sandbox) readsAfter(wait time.Duration, in instance, id, version int, origin guard.Origin) {
	s.Helper()
	synctest.Wait()
	defer synctest.Wait()
	began := time.Now()
	got, err := in.Lookup(s.ctx, id)
	if assert.Equal(s, wait, time.Since(began), "the wait"); version == 0 {
		assert.ErrorIs(s, err, guard.ErrNotFound)
	} else if assert.NoError(s, err) {
		assert.Equal(s, version, got.Value)
		assert.Equal(s, origin, got.Origin)
	}
}

func (s *sandbox) loaded(times int) {
	s.Helper()
	synctest.Wait()
	assert.EqualValues(s, times, s.loads.Load(), "loads")
}

func (s *sandbox) must(err error) {
	s.Helper()
	if !assert.NoError(s, err) {
		s.FailNow()
	}
	synctest.Wait()
}

// rowKey returns where Redis has a row.
func rowKey(id int) string { return "seawall:3:row:i:" + strconv.Itoa(id) }

func tagAll(int, int) []string { return []string{"all"} }

// A pipelineTap is run around each command and pipeline of a client.
type pipelineTap func(commands []redis.Cmder, send func() error) error

func (pipelineTap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (tap pipelineTap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return tap([]redis.Cmder{cmd}, func() error { return next(ctx, cmd) })
	}
}

func (tap pipelineTap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return tap(cmds, func() error { return next(ctx, cmds) })
	}
}

// stalling returns a client, and a way to hold up its next call: before it is sent, or else before its reply is seen.
func (s *sandbox) stalling(unsent bool) (_ *redis.Client, stall func() (resume func())) {
	var next atomic.Pointer[chan struct{}]
	client := s.client()
	client.AddHook(pipelineTap(func(_ []redis.Cmder, send func() error) error {
		gate := next.Swap(nil)
		if gate == nil {
			return send()
		}
		if unsent {
			<-*gate
		}
		defer func() { <-*gate }()
		return send()
	}))
	return client, func() func() {
		gate := make(chan struct{})
		next.Store(&gate)
		return func() {
			close(gate)
			synctest.Wait()
		}
	}
}
