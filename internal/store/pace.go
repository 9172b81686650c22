package store

import (
	"runtime"
	"time"
)

// A pacer lets long background work give way between its steps. A writer that waited for a step's lock is woken on the
// worker's own processor, and would otherwise wait for the scheduler to take that away.
type pacer struct{ busyUntil time.Time }

// yield gives way, but on a saturated machine for no more than half of the time.
func (p *pacer) yield() {
	if start := time.Now(); !start.Before(p.busyUntil) {
		runtime.Gosched()
		end := time.Now()
		p.busyUntil = end.Add(end.Sub(start))
	}
}
