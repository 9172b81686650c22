package disk

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/vfs"
	"github.com/seawall/seawall/persist"
)

// State is what a directory stores.
type State interface {
	// Apply replays a payload, which is valid during the call. A snapshot's payloads may be applied concurrently and in
	// any order; the log's follow one by one, in order.
	Apply(payload []byte) error
	// Load calls read, which applies the payloads of a snapshot. Their effect may be put off until Load returns.
	Load(read func() error) error
	// Snapshot calls cut at one instant, with every writer stopped, and then emits the state of that instant while
	// writers go on. Payloads are best about 256 KiB, and need be valid only during the call.
	Snapshot(cut func() error, emit func(payload []byte) error) error
}

// A Dir is an open directory. Its methods are safe for concurrent use.
type Dir struct {
	log appendLog // first, so that its fields fall on cache lines as it says
	folder
	config Config
	state  State
	lock   io.Closer

	turn     chan struct{} // see takeTurn; synctest would not count a wait for a mutex as idle
	schedule schedule      // guarded by turn

	started atomic.Bool
	alerted atomic.Bool // whether a review is waiting for its turn
	flushed atomic.Bool // since the last review

	tasks sync.WaitGroup
	close func() error

	mu          sync.Mutex // may be taken under the log's
	closed      bool
	saveFailure error
	status      Status // its Changes are those before the last snapshot
	notes       map[string][][]byte
}

// Open creates the directory if need be, locks it, and recovers it into state. It drops and logs a torn tail. Any other
// damage is a [persist.DamageError], and then nothing on the disk has changed. It returns ErrLocked if another cache
// has the directory open.
func Open(config Config, state State) (_ *Dir, err error) {
	if config.Path != "" { // the working directory may change
		if config.Path, err = filepath.Abs(config.Path); err != nil {
			return nil, failed("finding the directory", err)
		}
	}
	return open(vfs.OS{}, config, state)
}

func open(fs vfs.FS, config Config, state State) (_ *Dir, err error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	d := &Dir{folder: folder{fs, config.Path}, config: config, state: state, turn: make(chan struct{}, 1)}
	d.close = sync.OnceValue(d.shutDown)
	if err := fs.MkdirAll(d.path); err != nil {
		return nil, failed("creating the directory", err)
	}
	if d.lock, err = d.folder.lock(config.Options.LockWait); err != nil {
		return nil, err
	}
	if err := d.recover(); err != nil {
		d.log.close()
		return nil, errors.Join(err, d.lock.Close())
	}
	return d, nil
}

func (d *Dir) recover() error {
	l := &d.log
	l.folder, l.config, l.alert, l.alertAt, l.changed.L = d.folder, &d.config, d.alert, never(), &l.mu
	r := recovery{folder: d.folder, state: d.state, progress: d.config.Options.Progress}
	if err := r.run(); err != nil {
		return err
	}
	d.notes = d.readNotes(r.files.notes, d.config.Logger)
	if err := r.repair(); err != nil {
		return failed("preparing the directory", err)
	}
	if tail := r.report.TornTail; tail != nil {
		d.config.Logger.Warn("seawall: dropped the log's torn tail", "file", tail.File, "offset", tail.Offset, "bytes", tail.Length)
	}
	d.schedule = schedule{
		saved:   progress{position: r.snapshot.position},
		savedAt: d.config.Clock.Now(),
		size:    r.snapshotSize,
		wanted:  len(r.segments) >= maxSegmentsAtOpen,
	}
	d.status = Status{Logging: l.logging(), SavedAt: d.schedule.savedAt}
	l.position, l.next, l.parent, l.head = r.position, r.next(), r.parent, r.files.highest(headExt)
	l.durable.Store(r.position)
	return l.start()
}

// Start lets the directory take snapshots of its own accord: by rule, to compact the log, and to end a failure.
func (d *Dir) Start() {
	d.started.Store(true)
	d.alert()
}

// Append logs a payload, whole or not at all, and returns the ticket for [Dir.Wait]. The payload then survives the
// death of the process. In snapshot-only mode it is only counted.
//
// After a failed write or sync Append returns ErrPersist until a snapshot has succeeded, and the caller must undo the
// change. A payload of about 2 GiB or more is ErrTooLarge.
func (d *Dir) Append(payload []byte) (ticket uint64, err error) { return d.log.append(payload, false) }

// AppendLoss is Append for a change that cannot be undone and that nobody waits for, such as an expiry or an eviction.
// While the log has failed, the snapshot that ends the failure includes the change, or else the payload is kept until
// the log resumes.
func (d *Dir) AppendLoss(payload []byte) { _, _ = d.log.append(payload, true) }

// Wait returns once the payload of a ticket is on the disk, if the policy is [persist.SyncAlways], and otherwise at
// once. After an error it is unknown whether the payload will be recovered.
func (d *Dir) Wait(ticket uint64) error {
	if !d.Waits() {
		return nil
	}
	return d.log.wait(ticket)
}

// WaitAll is Wait for every payload that has been appended.
func (d *Dir) WaitAll() error {
	appended, _, _ := d.log.status()
	return d.Wait(appended.position)
}

// Waits reports whether Wait waits for the disk.
func (d *Dir) Waits() bool { return d.config.Options.Sync == persist.SyncAlways }

// Health returns nil, or the standing failure of the log or of the last snapshot, which matches ErrPersist.
func (d *Dir) Health() error {
	_, _, failure := d.log.status()
	d.mu.Lock()
	defer d.mu.Unlock()
	return errors.Join(failure, d.saveFailure)
}

// Close waits for a running snapshot, syncs the log or, in snapshot-only mode, saves, and unlocks the directory. It
// returns what Health then does, as do later calls. From then on other methods return ErrClosed.
func (d *Dir) Close() error { return d.close() }

func (d *Dir) shutDown() error {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.tasks.Wait()
	if d.schedule.timer != nil {
		d.schedule.timer.Stop()
	}
	d.log.close()
	if appended, _, _ := d.log.status(); !d.log.logging() && (d.started.Load() || appended.changes > 0) {
		_ = d.save() // Health has it
	}
	return cmp.Or(d.Health(), failed("unlocking the directory", d.lock.Close()))
}

// enter adds a task that Close waits for, unless it is too late.
func (d *Dir) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.tasks.Add(1)
	}
	return !d.closed
}
