package disk

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/racetest"
	"github.com/seawall/seawall/internal/vfs/simfs"
	"github.com/seawall/seawall/persist"
)

func inEachMode(t *testing.T, test func(t *testing.T, options persist.Options)) {
	for name, options := range map[string]persist.Options{
		"always":        {Sync: persist.SyncAlways},
		"every second":  {},
		"never":         {Sync: persist.SyncNever},
		"snapshot only": {SnapshotOnly: true, Rules: []persist.Rule{{Changes: 9}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { test(t, options) })
		})
	}
}

// A promise is how many entries must survive.
type promise struct{ kill, powerLoss int }

// A wreck is the file system at a moment when the process or the machine died.
type wreck struct {
	fs *simfs.FS
	promise
	when string
}

// A life is one run of a program. It notes what it was promised, and what a crash at any moment would have left.
type life struct {
	t       *testing.T
	name    string
	fs      *simfs.FS
	options persist.Options
	dir     *Dir
	ledger  *ledger
	fault   func(simfs.Op) error // if set, it replaces the crashes before each operation
	refused atomic.Int32

	mu sync.Mutex
	promise
	wrecks []wreck
}

func (l *life) crash(when string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wrecks = append(l.wrecks, wreck{l.fs.AfterKill(), l.promise, when})
}

func (l *life) promised(p promise) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.promise = promise{max(l.kill, p.kill, p.powerLoss), max(l.powerLoss, p.powerLoss)}
}

// ok reports whether a call succeeded, as it must unless the life has faults.
func (l *life) ok(err error) bool {
	if err != nil {
		l.refused.Add(1)
		assert.NotNil(l.t, l.fault, "%s: %v", l.name, err)
		assert.ErrorIs(l.t, err, errs.ErrPersist, l.name)
	}
	return err == nil
}

func (l *life) open() bool {
	l.fs.Hook = func(op simfs.Op) error {
		if l.fault != nil {
			return l.fault(op)
		}
		if !slices.Contains([]string{"List", "Open", "ReadAt", "Close"}, op.Name) { // nothing has changed when the next begins
			l.crash(fmt.Sprint("before ", op))
		}
		return nil
	}
	var err error
	if l.dir, l.ledger, err = openLedger(l.fs, l.options); !l.ok(err) {
		return false
	}
	l.promised(promise{kill: len(l.ledger.list())})
	l.dir.Start()
	return true
}

func (l *life) write(sizes ...int) {
	for _, size := range sizes {
		n, ticket, err := l.ledger.commit(l.dir, entryOf(l.name, len(l.ledger.list()), size))
		if l.ok(err) && l.ok(l.dir.Wait(ticket)) && !l.options.SnapshotOnly {
			if l.promised(promise{kill: n}); l.options.Sync == persist.SyncAlways {
				l.promised(promise{powerLoss: n})
			}
		}
	}
}

// step writes, and lets the background catch up, so that operations come in much the same order in each life.
func (l *life) step(sizes ...int) {
	for _, size := range sizes {
		l.write(size)
		synctest.Wait()
		if l.fault == nil {
			l.crash("after a write")
		}
	}
}

func (l *life) rest(d time.Duration) {
	n := len(l.ledger.list())
	time.Sleep(d)
	synctest.Wait()
	if l.options.Sync == persist.SyncEverySecond && !l.options.SnapshotOnly && l.dir.Health() == nil {
		l.promised(promise{powerLoss: n})
	}
	l.crash("after a rest")
}

// secure calls Save or Close.
func (l *life) secure(call func() error) {
	if n := len(l.ledger.list()); l.ok(call()) {
		l.promised(promise{powerLoss: n})
	}
	synctest.Wait()
	l.crash("after Save or Close")
}

func (l *life) duringSnapshots(f func()) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	l.ledger.during = f
}

// work goes through changes of segment, a payload larger than a segment, a save and a compaction, with writes in both.
func (l *life) work() {
	l.step(10, 600)
	l.rest(time.Second)
	l.duringSnapshots(func() {
		l.write(20)
		l.ledger.lose(l.dir, l.name)
		l.write(300)
	})
	l.step(500)
	l.ledger.lose(l.dir, l.name)
	l.secure(l.dir.Save)
	l.step(0, 450, 2000, 700)
	l.rest(time.Second)
	l.step(30, 700, 5, 400)
	l.duringSnapshots(nil)
}

// recoverFrom checks that a directory opens with a prefix of what was committed, and then keeps a further entry.
func recoverFrom(t *testing.T, fs *simfs.FS, options persist.Options, committed []string, promised int, when string) {
	t.Helper()
	d, l, err := openLedger(fs, options)
	require.NoError(t, err, when)
	requirePrefix(t, committed, l.entries, promised, when)
	n, _, err := l.commit(d, "Lafterwards")
	require.NoError(t, err, when)
	require.NoError(t, d.Close(), when)
	var again ledger
	_, err = check(fs.AfterPowerLoss(0), simDir, &again)
	require.NoError(t, err, when)
	requirePrefix(t, l.entries, again.entries, n, when+", and another run")
}

// verify recovers from each wreck, after a kill and after so many kinds of power loss.
func (l *life) verify(committed []string, losses int) {
	for i := len(l.wrecks) - 1; i >= 0; i -= racetest.Thinning {
		w := l.wrecks[i]
		for seed := i * losses; seed < (i+1)*losses; seed++ {
			when := fmt.Sprintf("%s: power loss %d %s", l.name, seed, w.when)
			recoverFrom(l.t, w.fs.AfterPowerLoss(uint64(seed)), l.options, committed, w.powerLoss, when)
		}
		recoverFrom(l.t, w.fs.AfterKill(), l.options, committed, w.kill, l.name+": killed "+w.when)
	}
}

func firstLife(t *testing.T, options persist.Options) *life {
	l := &life{t: t, name: "first", fs: simfs.New(), options: options}
	require.True(t, l.open())
	l.work()
	l.secure(l.dir.Close)
	return l
}

func TestACrashAtAnyOperationLeavesAllThatWasPromised(t *testing.T) {
	inEachMode(t, func(t *testing.T, options persist.Options) {
		l := firstLife(t, options)
		snapshots := map[string]bool{}
		for _, w := range l.wrecks {
			report, err := check(w.fs.AfterKill(), simDir, new(ledger))
			if err == nil && report.Snapshot != "" {
				snapshots[report.Snapshot] = true
			}
		}
		require.Greater(t, len(snapshots)+len(options.Rules), 1, "the log was never compacted")
		l.verify(l.ledger.entries, 12)
	})
}

func TestACrashInTheRunAfterACrashLeavesAllThatWasPromised(t *testing.T) {
	inEachMode(t, func(t *testing.T, options persist.Options) {
		for i, w := range firstLife(t, options).wrecks {
			l := &life{t: t, name: "after a kill " + w.when, fs: w.fs, options: options, promise: w.promise}
			if i%2 == 1 {
				l.name, l.fs, l.kill = "after a power loss "+w.when, w.fs.AfterPowerLoss(uint64(i/2)), w.powerLoss
			}
			require.True(t, l.open())
			l.step(40)
			l.rest(time.Second)
			l.secure(l.dir.Close)
			l.verify(l.ledger.entries, 1)
		}
	})
}

func TestCrashesAmongConcurrentWritersLeaveAllThatWasPromised(t *testing.T) {
	inEachMode(t, func(t *testing.T, options persist.Options) {
		l := &life{t: t, name: "concurrent", fs: simfs.New(), options: options}
		require.True(t, l.open())
		var all sync.WaitGroup
		for g := range 4 {
			all.Go(func() { l.write(g, 100+g, 520+g, 10+g, 300+g, 40+g) })
		}
		all.Go(func() { assert.NoError(t, l.dir.Save()) })
		all.Wait()
		l.secure(l.dir.Close)
		l.verify(l.ledger.entries, 4)
	})
}
