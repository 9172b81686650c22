package types_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// unsyncedJournal takes every payload, and answers each wait for the disk with failure.
type unsyncedJournal struct{ failure error }

func (*unsyncedJournal) Append([]byte) (uint64, error) { return 0, nil }
func (*unsyncedJournal) AppendLoss([]byte)             {}
func (j *unsyncedJournal) Wait(uint64) error           { return j.failure }
func (*unsyncedJournal) Flushed() error                { return nil }
func (*unsyncedJournal) Close() error                  { return nil }

func TestABlockingPopWhoseSyncFailsSaysSoAndPopsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, journal := store.New(store.Config{Clock: cachetest.Clock(), Logger: slog.New(slog.DiscardHandler)}), new(unsyncedJournal)
		defer s.Close()
		s.Pause()
		keys := cachetest.Must(keyspace.New(s, keyspace.Config{Label: "db:0"}))
		s.Resume(journal)
		c, b := types.Commands(keys), types.Blocking(keys)
		cachetest.Must(c.RPush("list", "a", "b"))
		cachetest.Must(c.ZAdd("zset", types.Z{Member: "a"}, types.Z{Member: "b"}))

		journal.failure = errs.ErrPersist
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for _, left := range []int64{1, 0} {
			_, _, err := b.BLPop(ctx, "list")
			assert.ErrorIs(t, err, errs.ErrPersist)
			assert.Equal(t, left, cachetest.Must(c.LLen("list")))
			_, _, err = b.BZPopMin(ctx, "zset")
			assert.ErrorIs(t, err, errs.ErrPersist)
			assert.Equal(t, left, cachetest.Must(c.ZCard("zset")))
		}
	})
}
