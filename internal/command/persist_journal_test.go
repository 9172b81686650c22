package command_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// A memoryJournal keeps payloads, or refuses them.
type memoryJournal struct {
	mu       sync.Mutex
	payloads [][]byte
	refusing bool
	refused  int
	waits    atomic.Int64
}

func (j *memoryJournal) Append(payload []byte) (uint64, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.refusing {
		j.refused++
		return 0, errs.ErrPersist
	}
	j.payloads = append(j.payloads, slices.Clone(payload))
	return 0, nil
}

func (j *memoryJournal) Wait(uint64) error {
	j.waits.Add(1)
	return nil
}

func (j *memoryJournal) AppendLoss(payload []byte) { _, _ = j.Append(payload) }

func (*memoryJournal) Flushed() error { return nil }
func (*memoryJournal) Close() error   { return nil }

func (s subject) store() *store.Store { return keyspace.Handle(s.cache.Commands).Store() }

func (s subject) stored() *state.State {
	return state.New(s.store(), keyspace.Handle(s.cache.Commands))
}

func newSubject(t *testing.T, options seawall.Options) subject {
	cache := open(t, options)
	return subject{newDirect(t, cache.Commands, 2), cache}
}

func (s subject) journal() *memoryJournal {
	j := new(memoryJournal)
	s.store().Resume(j)
	return j
}

// snapshot returns a snapshot's payloads in random order, and calls between after each.
func (s subject) snapshot(cut, between func()) (payloads [][]byte) {
	require.NoError(s.t, s.stored().Snapshot(func() error { cut(); return nil }, func(payload []byte) error {
		payloads = append(payloads, slices.Clone(payload))
		between()
		return nil
	}))
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(payloads), func(i, j int) { payloads[i], payloads[j] = payloads[j], payloads[i] })
	return payloads
}

// replaysTo returns an error unless payloads give the wanted state at a time.
func replaysTo(t *testing.T, want map[string]value, at time.Time, payloads ...[][]byte) error {
	s := newSubject(t, seawall.Options{Clock: expire.NewManual(at)})
	defer s.cache.Close()
	s.store().Pause()
	stored := s.stored()
	for _, payload := range slices.Concat(payloads...) {
		if err := stored.Apply(payload); err != nil {
			return err
		}
	}
	s.store().Resume(nil)
	return errors.Join(sameState(want, s.state()), s.store().Check())
}

func sameState(want, got map[string]value) error {
	if changed := changedKeys(want, got); len(changed) > 0 {
		key := changed[0]
		return fmt.Errorf("%d keys differ, such as %q\nwant %s\ngot  %s", len(changed), key, abridged(want[key].String()), abridged(got[key].String()))
	}
	return nil
}

// enlarge gives a key of each type its large form, from the first step on.
func (s subject) enlarge() {
	for i := range 140 {
		n := strconv.Itoa(i)
		s.Do("HSET", "hash2", "f"+n, n)
		s.Do("SADD", "set2", "m"+n)
		s.Do("RPUSH", "list2", strings.Repeat(n, 40))
		s.Do("ZADD", "zset2", n, "m"+n)
		s.Do("XADD", "stream2", "0-"+n, "f", n)
		s.Do("APPEND", "string2", n)
	}
	s.Do("HEXPIRE", "hash2", "7200", "FIELDS", "2", "f1", "f2")
}

// playMixed runs a few steps on their own, or in a transaction that commits or rolls back. Now and then time passes.
func (s subject) playMixed(random *rand.Rand, steps []step) {
	run := func(db target) {
		for _, step := range steps {
			db.Do(step.args...)
		}
	}
	if way := random.IntN(4); way < 2 {
		run(s)
	} else {
		_ = s.cache.UpdateAll(func(tx *seawall.Tx) error {
			run(&direct{t: s.t, table: s.table, call: command.Call{DB: tx.Commands}})
			return []error{nil, errors.ErrUnsupported}[way-2]
		})
	}
	if random.IntN(8) == 0 {
		s.store().Clock().(*expire.Manual).Advance(time.Duration(random.IntN(100)) * time.Minute)
	}
}

func (s subject) now() time.Time { return s.store().Clock().Now() }

func TestSnapshotsAmongConcurrentWritersAgreeWithTheLog(t *testing.T) {
	s := newSubject(t, seawall.Options{MaxKeys: 25, Evict: evict.AllKeysLRU, Clock: expire.NewManual(time.Now())})
	j, all := s.journal(), choices(func(choice) bool { return true })
	s.enlarge()
	var writers sync.WaitGroup
	for seed := range uint64(4) {
		writers.Go(func() {
			own, random := subject{newDirect(t, s.cache.Commands, 2), s.cache}, rand.New(rand.NewPCG(seed, 0))
			for batch := range slices.Chunk(sequence(own.table, seed, 2000, all, all), 3) {
				own.playMixed(random, batch)
			}
		})
	}
	snapshots := map[int][][]byte{} // by the length of the log at the cut
	for range 20 {
		cut := 0
		snapshot := s.snapshot(func() { cut = len(j.payloads) }, func() {})
		snapshots[cut] = snapshot
		s.state()
	}
	writers.Wait()
	final := s.state()
	for cut, snapshot := range snapshots {
		require.NoError(t, replaysTo(t, final, s.now(), snapshot, j.payloads[cut:]))
	}
}

// refuseAfter is a journal that fails once it has taken so many payloads.
type refuseAfter struct {
	memoryJournal
	room int
}

func (j *refuseAfter) Append(payload []byte) (uint64, error) {
	j.refusing = len(j.payloads) >= j.room
	return j.memoryJournal.Append(payload)
}

func TestABlockedCallThatIsRefusedTakesNothing(t *testing.T) {
	for _, test := range []struct{ wait, feed string }{
		{"BLPOP k 0", "RPUSH k a"},
		{"BLMOVE k other LEFT LEFT 0", "RPUSH k a"},
		{"BLMPOP 0 1 k LEFT", "RPUSH k a"},
		{"BZPOPMIN k 0", "ZADD k 1 a"},
		{"BZMPOP 0 1 k MIN", "ZADD k 1 a"},
		{"XREADGROUP GROUP g c BLOCK 0 STREAMS s >", "XADD s 1-1 f v"},
	} {
		t.Run(test.wait, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, j := newSubject(t, seawall.Options{}), &refuseAfter{room: 10}
				s.store().Resume(j)
				s.Do("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
				outcome := make(chan error, 1)
				go func() {
					waiter := &command.Waiter{Context: t.Context(), Blocking: s.cache.Blocking, BeforeWait: func() {}}
					outcome <- s.table.Do(&command.Call{DB: s.cache.Commands, Waiter: waiter}, strings.Fields(test.wait))
				}()
				synctest.Wait()
				j.room = len(j.payloads) + 1
				require.False(t, failed(s.Do(strings.Fields(test.feed)...)))
				require.ErrorIs(t, <-outcome, errs.ErrPersist)
				assert.NoError(t, replaysTo(t, s.state(), s.now(), j.payloads))
			})
		})
	}
}

func TestALogThatEndsWithinAnExpiryLeavesNoEmptyHash(t *testing.T) {
	clock := expire.NewManual(time.Now())
	s := newSubject(t, seawall.Options{Clock: clock})
	j := s.journal()
	s.Do("HSET", "h", "f", "v")
	s.Do("HEXPIRE", "h", "1", "FIELDS", "1", "f")
	written := len(j.payloads)
	clock.Advance(time.Second)
	require.Empty(t, s.state())
	for n := written; n <= len(j.payloads); n++ {
		require.NoError(t, replaysTo(t, nil, s.now(), j.payloads[:n]))
	}
}

func TestOnlyAnUnawaitedHandleLeavesTheWaitToItsCaller(t *testing.T) {
	s := newSubject(t, seawall.Options{})
	j, hasty := s.journal(), newDirect(t, types.Commands(keyspace.Handle(s.cache.Commands).Unawaited()), 2)
	for _, text := range []string{"SET a 1", "INCR a", "HSET h f v", "MSET a 1 b 2", "LPUSH l x", "LMOVE l l LEFT RIGHT"} {
		payloads := len(j.payloads)
		hasty.Do(strings.Fields(text)...)
		assert.Zero(t, j.waits.Load(), text)
		assert.Len(t, j.payloads, payloads+1, text)
		require.NoError(t, s.cache.Update([]string{"k"}, func(tx *seawall.Tx) error { return tx.Set("k", text, 0) }))
		s.Do("DEL", "k")
		assert.Equal(t, int64(2), j.waits.Swap(0), text)
	}
}
