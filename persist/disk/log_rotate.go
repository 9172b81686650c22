package disk

// The log writes to its active segment, has a spare created in the background, and keeps full ones as retired until
// they are synced or a snapshot replaces them.

// advance takes one step towards a new active segment with room for size bytes. It may release the lock.
func (l *appendLog) advance(size int) error {
	switch {
	case l.spare != nil:
		return l.rotate()
	case l.preparing:
		l.changed.Wait()
		return nil
	}
	l.preparing = true
	return l.prepare(size)
}

// foresee prepares the spare in the background. If that fails, whoever needs it tries again.
func (l *appendLog) foresee() {
	if l.foreseen = true; l.spare != nil || l.preparing {
		return
	}
	l.preparing = true
	l.tasks.Go(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		_ = l.prepare(0)
	})
}

// prepare creates the spare with the lock released, for a caller that has set preparing. Its size follows the use that
// was made of the last segments.
func (l *appendLog) prepare(room int) error {
	const growth = 8
	used, limits := max(l.lastUsed, l.used), l.config.sizes
	size := max(limits.minSegment, growth*min(used, limits.maxSegment/growth), framesOffset+room)
	number, parent, head := l.next, l.parent, l.head
	l.mu.Unlock()
	s, err := l.createSegment(number, parent, size)
	if err == nil {
		if err := l.markHead(number, head); err != nil {
			l.config.Logger.Warn("seawall: cannot mark the log's last segment", "error", err)
			head = 0
		} else {
			head = number
		}
	}
	l.mu.Lock()
	if err == nil {
		l.spare, l.next, l.parent, l.head = s, number+1, s.salt, head
	}
	l.preparing = false
	l.changed.Broadcast()
	return err
}

// maxRetired bounds what stays mapped. Below it, a full segment waits for the policy's next sync, and need never be
// written out if a compaction comes first.
const maxRetired = 8

// rotate makes the spare active.
func (l *appendLog) rotate() error {
	if err := l.spare.begin(l.position, l.durable.Load() == l.position); err != nil {
		return err
	}
	if l.retire(); len(l.retired) == maxRetired {
		l.tasks.Go(func() { l.settle(0) })
	}
	l.active, l.extent, l.spare, l.foreseen = l.spare, l.spare.extent, nil, false
	return nil
}

// retire leaves the log without an active segment.
func (l *appendLog) retire() {
	if l.active != nil {
		l.active.extent = l.extent
		l.retired, l.lastUsed = append(l.retired, l.active), max(l.used, l.lastUsed/2)
		l.active, l.extent = nil, extent{}
	}
}

// makeRoom advances until size bytes fit.
func (l *appendLog) makeRoom(size int) (err error) {
	for err == nil && !l.fits(size) {
		err = l.advance(size)
	}
	return failed("creating a segment of the log", err)
}

// start creates the first segment of this run.
func (l *appendLog) start() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.logging() {
		return nil
	}
	return l.makeRoom(0)
}
