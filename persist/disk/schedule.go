package disk

import (
	"time"

	"github.com/seawall/seawall/expire"
)

const (
	// The log is compacted when it is this many times the size of the last snapshot's payloads.
	compactionRatio = 2
	// Each run adds a segment, however little it writes.
	maxSegmentsAtOpen = 32

	firstBackoff, maxBackoff = time.Second, 30 * time.Second
)

// A schedule is what decides when the next snapshot is due.
type schedule struct {
	saved   progress // at the last snapshot's cut
	savedAt time.Time
	size    uint64 // of its payloads
	wanted  bool   // whatever has changed
	backoff time.Duration
	retryAt time.Time // after a snapshot has failed
	timer   expire.Timer

	reported error // the last failure of the log that was logged
}

// alert has the schedule reviewed in the background. It does not block.
func (d *Dir) alert() {
	if !d.started.Load() || d.alerted.Swap(true) || !d.enter() {
		return
	}
	go func() {
		defer d.tasks.Done()
		defer d.takeTurn()()
		d.alerted.Store(false)
		if d.review() {
			_ = d.save() // Health has it
			d.alert()
		}
	}()
}

// review reports whether a snapshot is due, and otherwise arranges for an alert when one may be.
func (d *Dir) review() (due bool) {
	s, clock := &d.schedule, d.config.Clock
	for {
		if s.timer != nil {
			s.timer.Stop()
		}
		now := clock.Now()
		at, timed, watch := d.plan(now)
		if timed && !at.After(now) {
			return true
		}
		if timed {
			s.timer = clock.AfterFunc(at.Sub(now), d.alert)
		}
		// Either may have been passed meanwhile.
		if d.log.watch(watch) && (!timed || at.After(clock.Now())) {
			return false
		}
	}
}

// plan returns when a snapshot is due if nothing more changes, if ever, and the progress that would alter that.
func (d *Dir) plan(now time.Time) (at time.Time, timed bool, watch progress) {
	s, floor := &d.schedule, d.config.sizes.compactionFloor
	current, failedAt, failure := d.log.status()
	if failure != nil && failure != s.reported { //nolint:errorlint // each failure is one value
		s.reported = failure
		d.config.Logger.Error("seawall: the log has failed", "dir", d.path, "error", failure)
	}
	if d.flushed.Swap(false) && s.size+current.position-s.saved.position >= floor {
		s.wanted = true
	}
	watch = never()
	limit := s.saved.position + max(floor, compactionRatio*s.size)
	switch {
	case s.backoff > 0:
		return s.retryAt, true, watch
	case failure != nil:
		return failedAt.Add(firstBackoff), true, watch
	case s.wanted || current.position >= limit:
		return now, true, watch
	}
	watch.position = limit
	for _, rule := range d.config.Options.Rules {
		if lacking := max(rule.Changes, 1) - (current.changes - s.saved.changes); lacking > 0 {
			watch.changes = current.changes + min(lacking, watch.changes-current.changes)
		} else if due := s.savedAt.Add(rule.After); !timed || due.Before(at) {
			at, timed = due, true
		}
	}
	return at, timed, watch
}
