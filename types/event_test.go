package types_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

func eventLines[K comparable](events *types.Events[K]) (lines []string) {
	for _, e := range queued(events) {
		lines = append(lines, fmt.Sprintf("%v %v %v", e.Type, e.Key, e.Reason))
	}
	return lines
}

func TestKeyEventsHaveTheirTypeAndReason(t *testing.T) {
	clock := cachetest.Clock()
	c := cachetest.Open(t, seawall.Options{Clock: clock, MaxKeys: 1})
	events := cachetest.Must(c.Events(types.EventOptions{}))
	cachetest.Must(c.Incr("a"))
	cachetest.Must(c.Del("a", "missing"))
	require.NoError(t, errors.Join(c.Set("b", "", time.Second), c.Set("c", "", time.Second)))
	clock.Advance(time.Second)
	require.NoError(t, c.FlushAll())
	assert.Equal(t, []string{
		"set a incrby", "deleted a del", "set b set", "set c set", "evicted b limit", "expired c ttl", "cleared  flush",
	}, eventLines(events))
}

func TestMapEventsHaveTheirTypeAndReason(t *testing.T) {
	clock := cachetest.Clock()
	m := openMap(t, seawall.Options{Clock: clock, MaxKeys: 1}, types.MapConfig[int, int]{})
	events := cachetest.Must(m.Events(types.EventOptions{}))
	require.NoError(t, m.Set(1, 0, 0))
	cachetest.Must(m.Persist(1))
	cachetest.Must(m.Expire(1, time.Hour))
	cachetest.Must(m.Persist(1))
	cachetest.Must(m.Delete(1))
	require.NoError(t, m.Set(2, 0, time.Millisecond))
	clock.Advance(time.Millisecond) // too soon for the sweep
	require.NoError(t, errors.Join(m.Set(2, 0, time.Hour), m.Set(3, 0, 0), m.Clear()))
	assert.Equal(t, []string{
		"set 1 set", "set 1 expire", "set 1 persist", "deleted 1 del", "set 2 set", "expired 2 ttl", "set 2 set",
		"set 3 set", "evicted 2 limit", "cleared 0 flush",
	}, eventLines(events))
}

func TestEventsAreFilteredBeforeTheyAreQueued(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	events := cachetest.Must(c.Events(types.EventOptions{
		Types: []types.EventType{types.EventDeleted, types.EventCleared}, Prefix: "user:", Match: "*7", Backlog: types.Backlog{Count: 2},
	}))
	for _, key := range []string{"user:1", "user:7", "order:7"} {
		require.NoError(t, c.Set(key, "", 0))
		cachetest.Must(c.Del(key))
	}
	require.NoError(t, c.FlushAll())
	assert.Equal(t, []string{"deleted user:7 del", "cleared  flush"}, eventLines(events))
}

func TestBadEventOptionsAreNamed(t *testing.T) {
	m := openMap(t, seawall.Options{}, types.MapConfig[int, int]{})
	for field, options := range map[string]types.EventOptions{
		"Types": {Types: []types.EventType{types.EventCleared + 1}}, "Prefix": {Prefix: "1"}, "Backlog": {Backlog: types.Backlog{Count: -1}},
	} {
		_, err := m.Events(options)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
		assert.ErrorContains(t, err, field)
	}
}

func TestOnlyACommittedTransactionHasEvents(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	events := cachetest.Must(c.Events(types.EventOptions{}))
	for _, outcome := range []error{assert.AnError, nil} {
		assert.Equal(t, outcome, c.UpdateAll(func(tx *seawall.Tx) error {
			require.NoError(t, errors.Join(tx.Set("a", "", 0), tx.FlushAll(), tx.Set("b", "", 0)))
			assert.Zero(t, events.Len())
			return outcome
		}))
	}
	assert.Equal(t, []string{"set a set", "cleared  flush", "set b set"}, eventLines(events))
}

func TestAnExpiryListenerMayScanAndDeleteOtherKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cachetest.Open(t, seawall.Options{})
		events := cachetest.Must(c.Events(types.EventOptions{Types: []types.EventType{types.EventExpired}}))
		for i := range 200 {
			session := "session" + strconv.Itoa(i)
			require.NoError(t, errors.Join(c.Set(session, "", time.Second), c.Set(session+":cart", "", 0)))
		}
		left := 200
		for e, err := range events.All(t.Context()) {
			require.NoError(t, err)
			cachetest.Must(c.Del(cachetest.Must(c.Keys(e.Key + ":*"))...))
			if left--; left == 0 {
				break
			}
		}
		assert.Zero(t, cachetest.Must(c.DBSize()))
	})
}

func TestAQueueOfEventsThatHasEndedStopsListening(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	slow := cachetest.Must(c.Events(types.EventOptions{Backlog: types.Backlog{Count: 1}}))
	closed := cachetest.Must(c.Events(types.EventOptions{}))
	require.NoError(t, errors.Join(c.Set("a", "", 0), c.Set("b", "", 0), closed.Close()))
	assert.False(t, keyspace.Handle(c.Commands).Listeners().Any())
	assert.Equal(t, []string{"set a set"}, eventLines(slow))
	_, err := slow.Receive(t.Context())
	assert.ErrorIs(t, err, seawall.ErrBacklog)
	_, err = closed.Receive(t.Context())
	assert.ErrorIs(t, err, seawall.ErrClosed)
}
