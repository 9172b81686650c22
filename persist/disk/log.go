package disk

import (
	"bytes"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/spin"
	"github.com/seawall/seawall/persist"
)

// appendLog is the writing end of the log. In snapshot-only mode it has no segments, and only counts.
//
// Its lock is never held during a system call: whoever makes one sets preparing or syncing, and others wait on changed.
// Segments are synced in order, so durable only ever covers a prefix.
type appendLog struct {
	// These need no lock. They fill the first cache line, which every nil check loads.
	folder
	config *Config
	alert  func() // starts a review of whether a snapshot is due; called under the lock
	tasks  sync.WaitGroup

	// The second has all that an append changes, so that writers pass one line between them.
	mu       sync.Mutex
	progress // position is also the ticket of the last payload
	extent   // of active

	refusal  error // failure, or ErrClosed
	active   *segment
	alertAt  progress
	armed    bool // whether timer is
	foreseen bool // whether a successor of active was asked for

	changed            sync.Cond
	preparing, syncing bool
	spare              *segment
	retired            []*segment // full, and not yet synced
	replaced           uint64     // the number of the last durable snapshot of this run
	lastUsed           int        // of the segments before active, so that one that was cut short does not make the next small
	next, parent       uint64     // of the next segment to be created
	head               uint64     // the number of the head mark, or 0
	timer              expire.Timer

	failure     error
	failedAt    time.Time
	syncFailure error    // once a sync has failed, no later one proves anything
	holding     bool     // whether a snapshot that can end the failure has been cut
	held        [][]byte // the losses since that cut
	heldBytes   int

	durable atomic.Uint64 // the position up to which the log is synced; read without the lock
}

// progress measures how much has been appended.
type progress struct {
	position uint64
	changes  int64
}

// never is a progress that no log reaches.
func never() progress { return progress{math.MaxUint64, math.MaxInt64} }

func (l *appendLog) logging() bool { return !l.config.Options.SnapshotOnly }

// fits reports whether the active segment has room for n bytes.
func (l *appendLog) fits(n int) bool { return l.active != nil && n <= len(l.active.bytes)-l.used }

// append adds a payload. A loss is one that has happened even if it is refused.
func (l *appendLog) append(payload []byte, loss bool) (ticket uint64, err error) {
	prefetch.Write(unsafe.Pointer(&l.mu)) // it comes from another processor while the checksum is computed
	var f frame
	if l.logging() {
		if len(payload) > maxPayload {
			return 0, fmt.Errorf("%w: a transaction of %d bytes exceeds the log's limit of %d", errs.ErrTooLarge, len(payload), maxPayload)
		}
		f = describe(payload)
	}
	spin.Lock(&l.mu)
	if err = l.put(f, payload); err == nil {
		ticket = l.position
	} else if loss && l.holding {
		l.held = append(l.held, bytes.Clone(payload))
		l.heldBytes += frameHeaderSize + len(payload)
	}
	l.mu.Unlock()
	return ticket, err
}

// put needs the lock, and may release it to wait for a segment.
func (l *appendLog) put(f frame, payload []byte) error {
	size := frameHeaderSize + len(payload)
	for l.refusal == nil && l.logging() && !l.fits(size) {
		if err := l.advance(size); err != nil {
			l.fail(failed("extending the log", err))
		}
	}
	if l.refusal != nil {
		return l.refusal
	}
	if l.logging() {
		if err := l.active.append(&l.extent, f, payload); err != nil {
			l.fail(failed("appending to the log", err))
			return l.refusal
		}
		l.position += uint64(size)
		if !l.armed && l.config.Options.Sync == persist.SyncEverySecond {
			l.armed, l.timer = true, l.config.Clock.AfterFunc(time.Second, l.tick)
		}
		if !l.foreseen && l.used > l.config.sizes.minSegment/2 {
			l.foresee()
		}
	}
	if l.changes++; l.changes >= l.alertAt.changes || l.position >= l.alertAt.position {
		l.alertAt = never()
		l.alert()
	}
	return nil
}

// watch asks for an alert when either measure is reached, and reports false if one already is.
func (l *appendLog) watch(at progress) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changes >= at.changes || l.position >= at.position {
		return false
	}
	l.alertAt = at
	return true
}

func (l *appendLog) status() (p progress, failedAt time.Time, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.progress, l.failedAt, l.failure
}

// close refuses further payloads, and syncs and unmaps the rest.
func (l *appendLog) close() {
	l.mu.Lock()
	l.refusal = errs.ErrClosed
	if l.armed {
		l.timer.Stop()
	}
	l.drain()
	l.mu.Unlock()
	l.tasks.Wait()
}
