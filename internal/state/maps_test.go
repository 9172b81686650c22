package state_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// A mapLog is a journal in memory, for one goroutine.
type mapLog struct {
	payloads [][]byte
	waited   uint64
	failure  error
}

func (l *mapLog) Append(payload []byte) (uint64, error) {
	if l.failure == nil {
		l.payloads = append(l.payloads, bytes.Clone(payload))
	}
	return uint64(len(l.payloads)), l.failure
}

func (l *mapLog) Wait(ticket uint64) error {
	l.waited = ticket
	return nil
}

func (l *mapLog) AppendLoss(payload []byte) { _, _ = l.Append(payload) }

func (*mapLog) Flushed() error { return nil }
func (*mapLog) Close() error   { return nil }

// replay returns the state that the log leads to, and goes on logging there.
func (l *mapLog) replay(t *testing.T, limits store.Usage) (*state.State, keyspace.Handle) {
	t.Helper()
	s := store.New(store.Config{Clock: cachetest.Clock(), Logger: slog.Default(), Limits: limits, Policy: evict.AllKeys})
	s.Pause()
	keys := cachetest.Must(keyspace.New(s, keyspace.Config{Label: "db:0"}))
	st := state.New(s, keys)
	for _, payload := range l.payloads {
		require.NoError(t, st.Apply(payload))
	}
	s.Resume(l)
	t.Cleanup(func() {
		assert.NoError(t, s.Check())
		assert.NoError(t, s.Close())
	})
	return st, keys
}

func openStrings(st *state.State, size func(string) int64) *types.Map[int, string] {
	return (*types.Map[int, string])(cachetest.Must(state.OpenMap[int](st, state.MapConfig[string]{Name: "m", Size: size})))
}

func TestAMapChangeThatCannotBeLoggedIsNotMade(t *testing.T) {
	log := &mapLog{}
	st, _ := log.replay(t, store.Usage{Keys: 10})
	m := openStrings(st, nil)
	require.NoError(t, m.Set(1, "old", 0))
	assert.EqualValues(t, 1, log.waited)

	log.failure = errs.ErrPersist
	second := func(_ bool, err error) error { return err }
	compute := func(action types.Action) error {
		_, err := m.Compute(1, 0, func(string, bool) (string, types.Action) { return "new", action })
		return err
	}
	for _, err := range []error{
		m.Set(1, "new", 0), second(m.SetNX(2, "new", 0)), second(m.Delete(1)), second(m.Expire(1, 1)),
		compute(types.Store), compute(types.Delete), m.Clear(),
	} {
		require.ErrorIs(t, err, errs.ErrPersist)
	}
	assert.Equal(t, "old", cachetest.Must(m.Get(1)))
	assert.Zero(t, cachetest.Must(m.TTL(1)))
	assert.EqualValues(t, 1, cachetest.Must(m.Len()))
}

func TestOpeningAMapLogsNothingAndRevivesNothing(t *testing.T) {
	log := &mapLog{}
	st, _ := log.replay(t, store.Usage{})
	require.NoError(t, openStrings(st, nil).Set(1, strings.Repeat("x", 70_000), 0))
	st, _ = log.replay(t, store.Usage{})
	assert.Len(t, cachetest.Must(openStrings(st, nil).Get(1)), 70_000)
	assert.Len(t, log.payloads, 1)

	st, keys := log.replay(t, store.Usage{Keys: 1})
	m := openStrings(st, func(string) int64 { // evicts the entry while it is decoded
		assert.NoError(t, types.Commands(keys).Set("k", "v", 0))
		return 0
	})
	assert.Zero(t, cachetest.Must(m.Len()))
}
