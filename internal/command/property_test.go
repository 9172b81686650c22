package command_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// A subject is a cache whose clock stands still, with a target on it.
type subject struct {
	*direct
	cache *seawall.Cache
}

func (s subject) state() map[string]value { return stateOf(s, true) }

func (s subject) memory() int64 {
	stats, err := s.cache.Stats()
	require.NoError(s.t, err)
	return stats.Memory - stats.IndexMemory
}

// eachSequence checks a property on sequences that dwell on each family in turn, each time in a new cache.
func eachSequence(t *testing.T, options seawall.Options, property func(subject, []step) (played int, err error)) {
	table, all := command.NewTable(), choices(func(choice) bool { return true })
	for _, f := range families() {
		own := choices(func(c choice) bool { return c.family == f.name })
		if len(own) == 0 {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			for _, seed := range seeds(t, 2) {
				check(t, seed, sequence(table, seed, 300, own, all), func(steps []step) (int, error) {
					options.Clock = expire.NewManual(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
					cache := open(t, options)
					defer cache.Close()
					return property(subject{newDirect(t, cache.Commands, 2), cache}, steps)
				})
			}
		})
	}
}

// eachLimit is eachSequence without a limit, and with one that commands run into.
func eachLimit(t *testing.T, property func(subject, []step) (played int, err error)) {
	t.Run("unlimited", func(t *testing.T) { eachSequence(t, seawall.Options{}, property) })
	t.Run("limited", func(t *testing.T) {
		eachSequence(t, seawall.Options{MaxMemory: 16 << 10, Evict: evict.NoEviction}, property)
	})
}

func TestRollbackLeavesStateAndMemoryAsTheyWere(t *testing.T) {
	errUndo := errors.New("undo")
	eachLimit(t, func(s subject, steps []step) (played int, err error) {
		keys := keyspace.Handle(s.cache.Commands)
		events := 0
		keys.Listeners().Add(func(store.Event[string]) bool {
			events++
			return true
		})
		for batch := range slices.Chunk(steps, 15) {
			played += len(batch)
			run := func(outcome error) error {
				return s.cache.UpdateAll(func(tx *seawall.Tx) error {
					db := newDirect(s.t, tx.Commands, 2)
					for _, step := range batch {
						db.Do(step.args...)
					}
					return outcome
				})
			}
			state, memory := s.state(), s.memory()
			events = 0
			require.ErrorIs(s.t, run(errUndo), errUndo)
			after := s.state()
			switch changed := changedKeys(state, after); {
			case len(changed) > 0:
				return played, fmt.Errorf("undoing the last %d changed %q\nfrom %v\nto   %v", len(batch), changed[0], state[changed[0]], after[changed[0]])
			case s.memory() != memory:
				return played, fmt.Errorf("undoing the last %d changed the memory from %d to %d", len(batch), memory, s.memory())
			case events > 0:
				return played, fmt.Errorf("undoing the last %d emitted events", len(batch))
			}
			if err := keys.Store().Check(); err != nil {
				return played, err
			}
			if err := run(nil); err != nil && !errors.Is(err, seawall.ErrOutOfMemory) {
				return played, err
			}
		}
		return played, keys.Store().Check()
	})
}

// silent are the commands that change what XINFO shows, or a cached figure, with no keyspace event in Redis.
var silent = []string{"xreadgroup", "xack", "xclaim", "xautoclaim", "pfcount"}

func TestAChangeEmitsAnEventAndAnErrorChangesNothing(t *testing.T) {
	eachLimit(t, func(s subject, steps []step) (played int, err error) {
		var told []string
		cleared := false
		keyspace.Handle(s.cache.Commands).Listeners().Add(func(e store.Event[string]) bool {
			told, cleared = append(told, strings.Clone(e.Key)), cleared || e.Type == store.Cleared
			return true
		})
		for i, step := range steps {
			c, err := s.table.Find(step.args)
			if err != nil {
				continue
			}
			state := s.state
			if c.Flags&command.WholeKeyspace == 0 {
				state = func() map[string]value { return stateOfKeys(s, c.KeysOf(step.args), true) }
			}
			before := state()
			told, cleared = nil, false
			reply := s.Do(step.args...)
			changed := changedKeys(before, state())
			if failed(reply) && len(changed)+len(told) > 0 {
				return i + 1, fmt.Errorf("the last call failed with %v, but changed %q and told of %q", reply, changed, told)
			}
			for _, key := range changed {
				if !cleared && !slices.Contains(told, key) && !slices.Contains(silent, c.Name) {
					return i + 1, fmt.Errorf("the last call changed %q without an event", key)
				}
			}
		}
		return len(steps), nil
	})
}

// A server locks only the keys that the table names for MULTI.
func TestACommandNeedsOnlyItsKeys(t *testing.T) {
	eachSequence(t, seawall.Options{}, func(s subject, steps []step) (played int, err error) {
		errUndo := errors.New("undo")
		for i, step := range steps {
			c, err := s.table.Find(step.args)
			if err != nil || c.Flags&command.WholeKeyspace != 0 {
				s.Do(step.args...)
				continue
			}
			var inside value
			require.ErrorIs(s.t, s.cache.Update(c.KeysOf(step.args), func(tx *seawall.Tx) error {
				s.call.DB = tx.Commands
				inside = s.Do(step.args...)
				return errUndo
			}), errUndo)
			s.call.DB = s.cache.Commands
			if outside := s.Do(step.args...); failed(inside) && !failed(outside) {
				return i + 1, fmt.Errorf("in a transaction on %q the last call failed with %v", c.KeysOf(step.args), inside)
			}
		}
		return len(steps), nil
	})
}
