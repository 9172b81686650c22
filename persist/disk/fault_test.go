package disk

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/vfs/simfs"
	"github.com/seawall/seawall/persist"
)

var errDevice = errors.New("input/output error")

// The directory has a history, so recovery's operations fail too.
func TestEachOperationFailsInTurn(t *testing.T) {
	files, entries := closedDirectory(t)
	inEachMode(t, func(t *testing.T, options persist.Options) {
		for _, fault := range []struct {
			err   error
			lasts bool
		}{{errDevice, false}, {simfs.ErrShort, true}} {
			for n, reached := 0, true; reached; n++ {
				var struck, mended atomic.Bool
				l := &life{t: t, fs: simfs.With(files), options: options, promise: promise{len(entries), len(entries)}}
				l.name = fmt.Sprintf("%v at %d", fault.err, n)
				l.fault = func(op simfs.Op) error {
					if mended.Load() || op.N < n || op.N > n && !fault.lasts {
						return nil
					}
					if !struck.Swap(true) {
						l.crash(fmt.Sprint("at ", op))
					}
					return fault.err
				}
				if l.open() {
					l.work()
					l.crash("after the work")
				} else {
					mended.Store(true)
					require.True(t, l.open(), l.name)
				}
				if reached = struck.Load(); reached {
					mended.Store(true)
					l.rest(time.Minute)
					require.NoError(t, l.dir.Health(), l.name)
					refused := l.refused.Load()
					l.step(10)
					require.Equal(t, refused, l.refused.Load(), "%s: writes do not resume", l.name)
				}
				l.secure(l.dir.Close)
				reached = struck.Load()
				l.verify(l.ledger.entries, 1)
			}
		}
	})
}

// failing returns a started directory whose operations of one name fail while broken is set.
func failing(t *testing.T, options persist.Options, name string, err error) (l *life, broken *atomic.Bool) {
	broken = new(atomic.Bool)
	l = &life{t: t, name: name, fs: simfs.New(), options: options, fault: func(op simfs.Op) error {
		if op.Name == name && broken.Load() {
			return err
		}
		return nil
	}}
	require.True(t, l.open())
	l.step(10)
	broken.Store(true)
	return l, broken
}

func TestAFullDiskRefusesWritesUntilASnapshotSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, broken := failing(t, persist.Options{}, "CreateSegment", simfs.ErrShort)
		for _, size := range []int{5000, 1} {
			_, _, err := l.ledger.commit(l.dir, entryOf("refused", 0, size))
			require.ErrorIs(t, err, errs.ErrPersist)
			require.ErrorIs(t, err, simfs.ErrShort)
			l.rest(time.Hour)
			require.ErrorIs(t, l.dir.Health(), errs.ErrPersist)
		}
		broken.Store(false)
		require.NoError(t, l.dir.Save())
		require.NoError(t, l.dir.Health())
		l.step(5000)
		l.secure(l.dir.Close)
		assert.Zero(t, l.refused.Load())
		l.verify(l.ledger.entries, 4)
	})
}

func TestWaitAllSyncsWhatNobodyHasWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _ := failing(t, persist.Options{Sync: persist.SyncAlways}, "Sync", errDevice)
		require.NoError(t, l.dir.WaitAll())
		_, _, err := l.ledger.commit(l.dir, "Lunknown")
		require.NoError(t, err)
		require.ErrorIs(t, l.dir.WaitAll(), errDevice)
		require.Error(t, l.dir.Close())
	})
}

func TestAFailedSyncHasAnUnknownOutcomeAndCloseReportsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, broken := failing(t, persist.Options{Sync: persist.SyncAlways}, "Sync", errDevice)
		_, ticket, err := l.ledger.commit(l.dir, "Lunknown")
		require.NoError(t, err)
		require.ErrorContains(t, l.dir.Wait(ticket), "unknown")
		broken.Store(false)
		require.ErrorIs(t, l.dir.Wait(ticket), errs.ErrPersist, "a second sync proves nothing")
		_, err = l.dir.Append([]byte("Lrefused"))
		require.ErrorIs(t, err, errs.ErrPersist)
		require.ErrorIs(t, l.dir.Health(), errDevice)
		require.ErrorIs(t, l.dir.Close(), errs.ErrPersist)
		l.crash("after Close")
		l.verify(l.ledger.entries, 4)
	})
}

func TestAShortWriteFailsTheSnapshotAndLeavesNothingBehind(t *testing.T) {
	inEachMode(t, func(t *testing.T, options persist.Options) {
		l, _ := failing(t, options, "Write", simfs.ErrShort)
		require.ErrorIs(t, l.dir.Save(), errs.ErrPersist)
		require.ErrorIs(t, l.dir.Health(), simfs.ErrShort)
		l.step(10)
		assert.Zero(t, l.refused.Load(), "the log still works")
		require.ErrorIs(t, l.dir.Close(), errs.ErrPersist)
		for path := range l.fs.Contents() {
			assert.NotContains(t, path, tempExt)
		}
		l.crash("after Close")
		l.verify(l.ledger.entries, 4)
	})
}
