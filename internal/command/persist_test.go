package command_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/persist"
)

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
