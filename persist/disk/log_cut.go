package disk

import "fmt"

// A snapshot of a working log is cut between two segments. A log that has failed is incomplete, since expiries and
// evictions go on without it, so it is abandoned: the snapshot is given the number of a segment that does not exist
// yet. That segment is created once the snapshot is durable, and begins with the losses since the cut.

// A cut is the place in the log that a snapshot stands for.
type cut struct {
	header
	changes int64
	mends   bool // whether the log had failed
}

// fail makes the log refuse payloads until resume.
func (l *appendLog) fail(err error) {
	l.dropHeld()
	if l.failure != nil {
		return
	}
	l.failure, l.failedAt = fmt.Errorf("%w; writes are refused until a snapshot succeeds", err), l.config.Clock.Now()
	if l.refusal == nil {
		l.refusal = l.failure
	}
	l.alert()
}

func (l *appendLog) dropHeld() { l.holding, l.held, l.heldBytes = false, nil, 0 }

// beforeCut does the I/O that cut would otherwise need.
func (l *appendLog) beforeCut() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.needSpare()
	if l.failure != nil {
		l.drain()
		return nil
	}
	return err
}

// needSpare provides the segment that a cut would begin, unless the active one is still empty and can serve.
func (l *appendLog) needSpare() (err error) {
	for err == nil && l.failure == nil && l.spare == nil && l.last != 0 {
		err = l.advance(0)
	}
	return err
}

// cut is called with every writer stopped. It waits for the disk only if they have taken the spare since beforeCut.
func (l *appendLog) cut() (cut, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.needSpare(); err != nil {
		return cut{}, err
	}
	c := cut{header{number: l.next, parent: l.parent, position: l.position}, l.changes, l.failure != nil}
	switch {
	case l.active == nil:
		l.holding = c.mends
		return c, nil
	case l.failure != nil:
		return c, l.failure
	case l.last != 0:
		if err := l.rotate(); err != nil {
			l.fail(failed("extending the log", err))
			return c, err
		}
	}
	c.number, c.parent = l.active.number, l.active.parent
	return c, nil
}

// abandonCut follows a snapshot that failed.
func (l *appendLog) abandonCut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropHeld()
}

// resume ends a failure, once a snapshot that mends it is durable.
func (l *appendLog) resume() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.dropHeld()
	l.syncFailure = nil
	l.durable.Store(l.position)
	for !l.fits(l.heldBytes) { // more may be held while the lock is released
		if err := l.makeRoom(l.heldBytes + l.heldBytes/2); err != nil {
			return err
		}
	}
	if !l.holding {
		return l.failure
	}
	l.failure, l.refusal = nil, nil
	for _, payload := range l.held {
		if err := l.put(describe(payload), payload); err != nil {
			return err
		}
	}
	return nil
}
