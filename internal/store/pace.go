package store

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/spin"
)

// The sweep and the snapshot work in steps of some ten microseconds, each under one shard's lock. Nobody goes to sleep
// for a step. A sleeper is woken on the processor of whoever unlocks, by Go and often by the system too, and there it
// waits for milliseconds behind the rest of the work, or behind the collector.

// background is what writers need to know of the sweep and the snapshot.
type background struct {
	saving   atomic.Pointer[Shard] // that the snapshot's step has, or waits for
	sweeping atomic.Pointer[Shard] // that the sweep's step has

	sweepMu sync.Mutex // held during a sweep
	swept   []byte     // the step's losses, which are logged as one payload
}

// spin is spin.Try, but goes on during a step. It still gives up on one that is long, or was descheduled.
func (sh *Shard) spin() bool {
	const tries = 1000
	for range tries {
		inStep := sh.inStep()
		if locked := spin.Try(&sh.mu); locked || !inStep {
			return locked
		}
	}
	return false
}

// inStep reports whether a step that has the shard, or waits for it, can end while the caller spins. It cannot with
// one processor, nor behind a user's transaction.
func (sh *Shard) inStep() bool {
	s := sh.space.store
	if s.background.saving.Load() != sh && s.background.sweeping.Load() != sh {
		return false
	}
	return s.procs > 1 && (sh.seq.Load()&1 == 0 || s.holders.Load() == 0)
}

// A pacer lets background work give way between its steps, so that the collector and other goroutines take their turns
// from it rather than from a writer.
type pacer struct {
	busyUntil time.Time
	lastWait  time.Duration
}

// yield gives way, but on a saturated machine for only about half of the time. One long wait does not show saturation:
// it is the collector's turn, and a writer that was preempted for the next must find this processor willing.
func (p *pacer) yield() {
	if start := time.Now(); !start.Before(p.busyUntil) {
		runtime.Gosched()
		wait := time.Since(start)
		p.busyUntil, p.lastWait = start.Add(wait+min(wait, p.lastWait)), wait
	}
}
