package guard

import (
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// A watchdog times out all of a loader's flights with one timer. They have the same Timeout, so a new call is never
// due before the one that the timer is set for.
type watchdog struct {
	store  *store.Store
	patrol func() (next int64)
	armed  atomic.Bool

	mu         sync.Mutex
	timer      expire.Timer
	at         int64 // when the timer rings, if armed
	stopped    bool
	patrolling sync.WaitGroup
}

// watch makes sure of a patrol by a new flight's deadline. The flight's stripe is locked, so a patrol that has just
// disarmed the timer will still see the flight.
func (w *watchdog) watch(deadline int64) {
	if !w.armed.Load() {
		w.arm(deadline)
	}
}

func (w *watchdog) arm(deadline int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || deadline == store.Never || w.armed.Load() && w.at <= deadline {
		return
	}
	w.at = deadline
	w.armed.Store(true)
	now := w.store.Now()
	if wait := store.TimeLeft(now, max(now, deadline)); w.timer == nil {
		w.timer = w.store.Clock().AfterFunc(wait, w.ring)
	} else {
		w.timer.Reset(wait)
	}
}

func (w *watchdog) ring() {
	if w.disarm() {
		defer w.patrolling.Done()
		w.arm(w.patrol())
	}
}

// disarm reports whether a patrol may begin, and counts it.
func (w *watchdog) disarm() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armed.Store(false)
	if !w.stopped {
		w.patrolling.Add(1)
	}
	return !w.stopped
}

func (w *watchdog) stop() {
	defer w.patrolling.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped = true; w.timer != nil {
		w.timer.Stop()
	}
}
