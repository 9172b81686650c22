package disk

import (
	"runtime"

	"github.com/seawall/seawall/persist"
)

// wait returns once the log is durable up to ticket. The first to wait syncs for all who have appended by then, and the
// next sync serves all who came meanwhile.
func (l *appendLog) wait(ticket uint64) error {
	if l.durable.Load() >= ticket {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.durable.Load() < min(ticket, l.position) {
		switch {
		case l.syncFailure != nil:
			return l.syncFailure
		case l.syncing:
			l.changed.Wait()
		default:
			l.gather()
			l.sync(true)
		}
	}
	return nil
}

// gather lets the writers whom the last sync released append again, so that they share the next.
func (l *appendLog) gather() {
	l.syncing = true
	l.mu.Unlock()
	runtime.Gosched()
	l.mu.Lock()
	l.syncing = false
}

// tick is the sync of SyncEverySecond.
func (l *appendLog) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armed = false
	l.sync(true)
}

// settle unmaps every segment before the active one, having synced those that the numbered snapshot does not replace.
func (l *appendLog) settle(snapshot uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replaced = max(l.replaced, snapshot)
	l.sync(false)
}

// sync finishes the retired segments, and syncs the active one too if all is set. It releases the lock meanwhile.
func (l *appendLog) sync(all bool) {
	for l.syncing {
		l.changed.Wait()
	}
	retired, replaced, active, position, err := l.retired, l.replaced, l.active, l.position, l.syncFailure
	var written extent
	if active != nil && all {
		written = l.extent
	} else if active != nil {
		position = active.position
	}
	l.retired, l.syncing = nil, true
	l.mu.Unlock()
	for _, s := range retired {
		if err == nil && s.number >= replaced {
			err = s.syncFully(s.extent)
		}
		l.release(s)
	}
	switch {
	case err != nil || written.last == 0:
	case l.config.Options.Sync == persist.SyncAlways: // writers are waiting
		err = active.sync(written)
	default:
		err = active.syncFully(written)
	}
	l.mu.Lock()
	l.syncing = false
	l.changed.Broadcast()
	if err == nil {
		l.durable.Store(max(position, l.durable.Load()))
	} else if l.syncFailure == nil {
		l.syncFailure = failed("syncing the log failed, so the outcome of the writes since the last sync is unknown", err)
		l.fail(l.syncFailure)
	}
}

// drain syncs and unmaps every segment of a log that refuses payloads.
func (l *appendLog) drain() {
	for l.preparing {
		l.changed.Wait()
	}
	if l.retire(); l.spare != nil {
		l.retired = append(l.retired, l.spare)
	}
	l.spare, l.lastUsed = nil, 0
	l.sync(false)
}
