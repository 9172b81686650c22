//go:build !race

package command_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/persist"
)

// Each cache here has one writer, so the race detector would only slow these tests down.

func TestTheLogReplaysToTheSameState(t *testing.T) {
	for name, options := range map[string]seawall.Options{
		"unlimited": {},
		"evicting":  {MaxKeys: 8, Evict: evict.AllKeysLRU},
		"full":      {MaxMemory: 64 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			eachSequence(t, options, func(s subject, steps []step) (int, error) {
				j, random := s.journal(), rand.New(rand.NewPCG(uint64(len(steps)), 0))
				s.enlarge()
				for batch := range slices.Chunk(steps, 5) {
					s.playMixed(random, batch)
				}
				want := s.state()
				return len(steps), replaysTo(t, want, s.now(), j.payloads)
			})
		})
	}
}

func TestASnapshotIsOfItsCutWhateverIsWrittenMeanwhile(t *testing.T) {
	ballast := strings.Repeat("x", 24<<10) // so that the walk stops often enough
	eachSequence(t, seawall.Options{MaxKeys: 70, Evict: evict.AllKeysRandom}, func(s subject, steps []step) (int, error) {
		j, random := s.journal(), rand.New(rand.NewPCG(uint64(len(steps)), 0))
		for i := range 55 {
			s.Do("SET", "ballast"+strconv.Itoa(i), ballast)
		}
		s.enlarge()
		batches := slices.Collect(slices.Chunk(steps, 5))
		play := func(n int) {
			for ; n > 0 && len(batches) > 0; n, batches = n-1, batches[1:] {
				s.playMixed(random, batches[0])
			}
		}
		play(len(batches) / 3)
		atCut, cutTime := s.state(), s.now()
		snapshot := s.snapshot(func() { j.payloads = nil }, func() { play(10) })
		play(len(batches))
		final := s.state()
		return len(steps), errors.Join(replaysTo(t, atCut, cutTime, snapshot), replaysTo(t, final, s.now(), snapshot, j.payloads))
	})
}

func TestASnapshotIsOfItsCutAcrossChangesOfTheWholeTable(t *testing.T) {
	const keys = 6000
	each := func(db target, from, to int, args func(key string) []string) {
		for i := from; i < to; i++ {
			db.Do(args(strconv.Itoa(i))...)
		}
	}
	set := func(key string) []string { return []string{"SET", key, strings.Repeat(key, 40)} }
	for name, change := range map[string]func(s subject){
		"growing":   func(s subject) { each(s, keys, 3*keys, func(k string) []string { return []string{"SET", k, ""} }) },
		"shrinking": func(s subject) { each(s, 50, keys, func(k string) []string { return []string{"DEL", k} }) },
		"renaming":  func(s subject) { each(s, 0, keys, func(k string) []string { return []string{"RENAME", k, k + "'"} }) },
		"expiring":  func(s subject) { s.store().Clock().(*expire.Manual).Advance(3 * time.Hour) },
		"flushing": func(s subject) {
			s.Do("FLUSHALL")
			each(s, 0, 500, func(k string) []string { return []string{"SADD", k, "new"} })
		},
		"undoing a flush": func(s subject) {
			require.Error(s.t, s.cache.UpdateAll(func(tx *seawall.Tx) error { return errors.Join(tx.FlushAll(), errors.ErrUnsupported) }))
			s.enlarge()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSubject(t, seawall.Options{MaxKeys: 100 * keys, Clock: expire.NewManual(time.Now())})
			j := s.journal()
			each(s, 0, keys, set)
			each(s, 0, keys/2, func(k string) []string { return []string{"EXPIRE", k, "3600"} })
			s.enlarge()
			atCut, cutTime := s.state(), s.now()
			snapshot := s.snapshot(func() { j.payloads = nil }, sync.OnceFunc(func() { change(s) }))
			require.Greater(t, len(snapshot), 1)
			require.NoError(t, replaysTo(t, atCut, cutTime, snapshot))
			require.NoError(t, replaysTo(t, s.state(), s.now(), snapshot, j.payloads))
		})
	}
}

func TestARefusedAppendFailsTheWriteAndChangesNothing(t *testing.T) {
	eachSequence(t, seawall.Options{}, func(s subject, steps []step) (int, error) {
		j, events := s.journal(), 0
		s.enlarge()
		keyspace.Handle(s.cache.Commands).Listeners().Add(func(store.Event[string]) bool {
			events++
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
			j.refusing, j.refused, events = true, 0, 0
			reply := s.Do(step.args...)
			switch j.refusing = false; {
			case c.Flags&command.Write == 0 && strings.Contains(reply.Text, errs.ErrPersist.Error()):
				err = errors.New("a read failed")
			case c.Flags&command.Write != 0 && j.refused > 0 && !failed(reply):
				err = fmt.Errorf("the write was refused, but replied %v", reply)
			case events > 0 && j.refused > 0: // as in Redis, LTRIM has its event even if there was nothing to log
				err = errors.New("the write was refused, but emitted events")
			default:
				err = errors.Join(sameState(before, state()), s.store().Check())
			}
			if err != nil {
				return i + 1, err
			}
			s.Do(step.args...)
		}
		want := s.state()
		return len(steps), replaysTo(t, want, s.now(), j.payloads)
	})
}

func TestAnySequenceComesBackFromTheDirectory(t *testing.T) {
	for name, options := range map[string]seawall.Options{
		"log":            {},
		"evicting":       {MaxKeys: 8, Evict: evict.AllKeysLRU},
		"snapshots only": {Persist: persist.Options{SnapshotOnly: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSequence(t, seawall.Options{}, func(s subject, steps []step) (played int, err error) {
				options.Dir, options.Clock = t.TempDir(), s.store().Clock()
				random := rand.New(rand.NewPCG(uint64(len(steps)), 0))
				s = newSubject(t, options)
				defer func() { require.NoError(t, s.cache.Close()) }()
				s.enlarge()
				for run := range slices.Chunk(steps, 100) {
					for batch := range slices.Chunk(run, 5) {
						if s.playMixed(random, batch); random.IntN(30) == 0 {
							require.NoError(t, s.cache.Save())
						}
					}
					played += len(run)
					want := s.state()
					require.NoError(t, s.cache.Close())
					s = newSubject(t, options)
					if err := sameState(want, s.state()); err != nil {
						return played, err
					}
				}
				return played, s.store().Check()
			})
		})
	}
}
