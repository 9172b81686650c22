package disk

import (
	"io"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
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

// Save takes a snapshot while writers go on, and removes the files that it replaces. It waits for one that is already
// running, and ends a failure of the log.
func (d *Dir) Save() error {
	if !d.enter() {
		return errs.ErrClosed
	}
	defer d.tasks.Done()
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	defer d.alert()
	return d.save()
}

// Flushed says that every key was deleted. In snapshot-only mode it saves. With a log it asks for a compaction, unless
// the files are small.
func (d *Dir) Flushed() error {
	if !d.log.logging() {
		return d.Save()
	}
	if !d.flushed.Swap(true) {
		d.alert()
	}
	return nil
}

// saveSnapshot writes the snapshot with the header that cut fills in, and returns the size of its payloads.
func (f folder) saveSnapshot(state State, h *header, cut func() error) (size uint64, err error) {
	err = f.publish(func(w io.Writer) (name string, err error) {
		size, err = writeSnapshot(w, h, func(emit sink) error { return state.Snapshot(cut, emit) })
		return numberedName(h.number, snapshotExt), err
	})
	return size, err
}

// save needs the turn.
func (d *Dir) save() error {
	s := &d.schedule
	d.mu.Lock()
	d.status.Saving = true
	d.mu.Unlock()
	err := failed("saving a snapshot", d.replaceLog())
	if err != nil {
		d.log.abandonCut()
		s.backoff = min(max(2*s.backoff, firstBackoff), maxBackoff)
		s.retryAt = d.config.Clock.Now().Add(s.backoff)
		d.config.Logger.Error("seawall: snapshot failed", "dir", d.path, "error", err)
	} else {
		s.backoff = 0
	}
	s.wanted = err != nil
	d.mu.Lock()
	defer d.mu.Unlock()
	d.saveFailure = err
	d.status.Saving, d.status.SavedAt, d.status.Changes = false, s.savedAt, s.saved.changes
	if err == nil {
		d.status.Saves++
	}
	return err
}

// Status describes the snapshots of a [Dir] since it was opened.
type Status struct {
	Logging bool      // it keeps a log too
	Saving  bool      // a snapshot is being taken
	Saves   int64     // that succeeded
	SavedAt time.Time // the end of the last, or else the time of Open
	Changes int64     // payloads appended since
}

// Status does not wait for a running snapshot.
func (d *Dir) Status() Status {
	d.mu.Lock()
	status := d.status
	d.mu.Unlock()
	current, _, _ := d.log.status()
	status.Changes = current.changes - status.Changes
	return status
}

func (d *Dir) replaceLog() error {
	if err := d.log.beforeCut(); err != nil {
		return err
	}
	var c cut
	size, err := d.saveSnapshot(d.state, &c.header, func() (err error) {
		c, err = d.log.cut()
		return err
	})
	if err != nil {
		return err
	}
	s := &d.schedule
	s.saved, s.savedAt, s.size = progress{c.position, c.changes}, d.config.Clock.Now(), size
	d.log.settle(c.number)
	files, err := d.list()
	if err == nil {
		err = d.remove(files.before(c.number, segmentExt, snapshotExt))
	}
	if err != nil { // the next snapshot tries again
		d.config.Logger.Warn("seawall: cannot remove the files that a snapshot replaced", "dir", d.path, "error", err)
	}
	if !c.mends {
		return nil
	}
	if err = d.log.resume(); err == nil {
		d.config.Logger.Info("seawall: writes resume", "dir", d.path)
	}
	return err
}

// alert has the schedule reviewed in the background. It does not block.
func (d *Dir) alert() {
	if !d.started.Load() || d.alerted.Swap(true) || !d.enter() {
		return
	}
	go func() {
		defer d.tasks.Done()
		d.turn <- struct{}{}
		defer func() { <-d.turn }()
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
