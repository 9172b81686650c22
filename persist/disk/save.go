package disk

import (
	"io"
	"time"

	"github.com/seawall/seawall/internal/errs"
)

// Save takes a snapshot while writers go on, and removes the files that it replaces. It waits for one that is already
// running, and ends a failure of the log.
func (d *Dir) Save() error {
	if !d.enter() {
		return errs.ErrClosed
	}
	defer d.tasks.Done()
	defer d.takeTurn()()
	defer d.alert()
	return d.save()
}

// takeTurn waits until no other snapshot is being taken or planned, and returns the function that ends the turn.
func (d *Dir) takeTurn() func() {
	d.turn <- struct{}{}
	return func() { <-d.turn }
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

// replaceLog takes a snapshot, removes the files before its cut, and lets a log that had failed resume.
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
